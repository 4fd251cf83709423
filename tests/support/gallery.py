"""The gallery's variants, and what each is expected to show."""

import csv
from dataclasses import dataclass

from profiling import SOURCE

RECORDINGS = SOURCE / "tests/recordings/gallery"


@dataclass
class Variant:
    program: str
    name: str
    fixed_by: str  # empty for a fixed variant
    warnings: list  # the first is the one whose fix gains most
    justified: list  # further warnings that its source deserves
    strides: list  # in bytes, those that its wasteful lines have

    def __str__(self):
        return f"{self.program}-{self.name}"

    def recording(self, mode="auto"):
        return (RECORDINGS if mode == "auto" else RECORDINGS.parent / mode) / f"{self}.gprof"


def read_variants():
    with (SOURCE / "kernels-under-test/expected.tsv").open() as table:
        _header, *rows = csv.reader(table, delimiter="\t")
    return [
        Variant(*row[:3], row[3].split(), row[4].split(), [*map(int, row[5].split())])
        for row in rows
    ]
