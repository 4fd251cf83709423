"""Runs programs alone and under gprof-collect, and reads the reports."""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import zlib
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
RECORDINGS = SOURCE / "tests/recordings"
PROGRAMS = SOURCE / "tests/gpu/programs"
PYTHONS = [sys.executable, *filter(None, os.environ.get("GPROF_TEST_PYTHONS", "").split(":"))]
HANG_SECONDS = 120
TRAFFIC = [
    *(
        f"global_{access}_{kind}sectors"
        for access in ("load", "store", "atomic")
        for kind in ("", "ideal_")
    ),
    "shared_wavefronts",
    "shared_ideal_wavefronts",
]


@dataclass
class Ending:
    status: int  # minus the signal, if one ended it
    stdout: str
    stderr: str

    def figures(self, name):
        """The numbers of the lines `name NUMBER` on stderr."""
        return [float(text) for text in re.findall(rf"^{name} (\S+)$", self.stderr, re.MULTILINE)]


class Report(dict):
    def kernel(self, name):
        """By its name without parameters and return type."""
        (found,) = (each for each in self["kernels"] if short_name(each["name"]) == name)
        return found

    def launches(self):
        return {short_name(each["name"]): each["launches"] for each in self["kernels"]}

    def timed_launches(self):
        return {short_name(each["name"]): each["timed_launches"] for each in self["kernels"]}

    def skips(self, name):
        """The code of the reason for each thing that is missing."""
        entries = (each for each in self["not_measured"] if short_name(each["kernel"]) == name)
        return {each["what"]: each["code"] for each in entries}

    def reasons(self):
        return " ".join(each["reason"] for each in self["not_measured"])

    def notices(self):
        return [each["code"] for each in self["notices"]]

    def line_warnings(self):
        return [each for each in self.warnings() if each["scope"] == "line"]

    def warnings(self):
        return [each for each in self["findings"] if each["severity"] == "warning"]

    def traffic(self):
        """The sectors and wavefronts of each kernel and shape that has them."""
        return {
            (kernel["name"], *shape["grid"], *shape["block"]): [shape[key] for key in TRAFFIC]
            for kernel in self["kernels"]
            for shape in kernel["shapes"]
            if shape[TRAFFIC[0]] is not None
        }

    def totals(self, table, field="count"):
        """Of a table such as copies or api_calls, by name or kind."""
        return {each.get("name", each.get("kind")): each[field] for each in self[table]}


@dataclass
class Run(Ending):
    report: Report


def short_name(demangled):
    return demangled.removeprefix("void ").split("(")[0]


def sums(*launches):
    """What a scenario prints for arrays of 1,024 integers, each raised by one in each launch."""
    return "".join(f"sum {1024 * count}\n" for count in launches)


def planted_faults(source):
    """The rule and line of each `fault: RULE` comment."""
    lines = enumerate(Path(source).read_text().splitlines(), 1)
    return {(m[1], number) for number, line in lines if (m := re.search(r"fault: (\S+)$", line))}


def python(program, *arguments):
    return [sys.executable, PROGRAMS / program, *arguments]


def finish(process):
    try:
        stdout, stderr = process.communicate(timeout=HANG_SECONDS)
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    return Ending(process.returncode, stdout, stderr)


class Profiler:
    def __init__(self, build, folder, on_gpu):
        self.bin = build / "bin"
        self.test_bin = build / "test-bin"
        self.folder = folder
        self.on_gpu = on_gpu
        self.trace = folder / "run.gprof"
        self.options = []  # for every run
        self.environment = dict(os.environ)
        if not on_gpu:
            self.environment["LD_LIBRARY_PATH"] = str(self.test_bin / "stand-in")
            self.environment["STAND_IN_GPU"] = str(zlib.crc32(bytes(folder)))

    def start(self, command, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
        return subprocess.Popen(
            [str(word) for word in command],
            cwd=self.folder,
            env=self.environment,
            start_new_session=True,
            text=True,
            errors="backslashreplace",
            **(pipes | options),
        )

    def run(self, *command, **options):
        return finish(self.start(command, **options))

    def collector(self, *options):
        return [self.bin / "gprof-collect", "-o", self.trace, *self.options, *options, "--"]

    def program(self, words):
        """A scenario's name and arguments."""
        return [self.test_bin / "scenarios", *words.split()]

    def report(self):
        ending = self.run(self.bin / "gprof-analyze", "report", "--json", self.trace)
        assert ending.status == 0, ending.stderr
        return Report(json.loads(ending.stdout))

    def profile(self, command, *options, **popen_options):
        ending = self.run(*self.collector("--force", *options), *command, **popen_options)
        print(ending.stderr)  # shown if the test fails
        return Run(ending.status, ending.stdout, ending.stderr, self.report())

    def scenario(self, words, *options):
        return self.profile(self.program(words), *options)

    def profile_unchanged(self, command, *options):
        """Also checks that the program succeeds and prints just what it does alone."""
        alone = self.start(command)
        run = self.profile(command, *options)
        expected = finish(alone)
        assert (expected.status, bool(expected.stdout)) == (0, True), expected.stderr
        assert (run.status, run.stdout) == (0, expected.stdout)
        return run
