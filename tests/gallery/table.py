#!/usr/bin/env python3
"""Prints the table of docs/slow-kernel.md from the recordings."""

import csv
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
from gallery import RECORDINGS, read_variants  # noqa: E402
from profiling import SOURCE, Profiler, short_name  # noqa: E402


def duration(microseconds):
    if microseconds is None:
        return "-"
    return f"{microseconds / 1000:.3g} ms" if microseconds >= 1000 else f"{microseconds:.3g} us"


def in_microseconds(report, variant, key):
    """For what the program times: one launch of its kernels, or its whole loop."""
    found = [each for each in report.warnings() if each["rule"] == variant.warnings[0]]
    if found[0][key] is None:
        return None
    if found[0]["scope"] == "run":
        repeats = 11 if variant.program == "peer_copy" else 1
        return found[0][key] / repeats / 1000
    kernels = [report.kernel(name) for name in {short_name(each["kernel"]) for each in found}]
    at_stake = min(sum(each[key] for each in found), sum(each["total_ns"] for each in kernels))
    return at_stake / sum(each["launches"] for each in kernels) / 1000


def main():
    with (RECORDINGS / "microseconds.tsv").open() as file:
        alone = {(row[0], row[1]): float(row[2]) for row in csv.reader(file, delimiter="\t")}
    gprof = Profiler(SOURCE / "build", RECORDINGS, on_gpu=False)
    print("| program | variant | top finding | fixed by ", end="")
    print("| time | bound | likely gain | measured gain |")
    print("|---|---|---|---|---|---|---|---|")
    for variant in read_variants():
        if (variant.program, variant.fixed_by) not in alone:
            continue
        gprof.trace = variant.recording()
        slow = alone[variant.program, variant.name]
        gain = slow - alone[variant.program, variant.fixed_by]
        report = gprof.report()
        bound = in_microseconds(report, variant, "time_at_stake_ns")
        likely = in_microseconds(report, variant, "likely_gain_ns")
        times = map(duration, (slow, bound, likely, gain))
        names = (variant.program, variant.name, variant.warnings[0], variant.fixed_by)
        print("|", " | ".join([*(f"`{name}`" for name in names), *times]), "|")


if __name__ == "__main__":
    main()
