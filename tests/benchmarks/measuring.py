#!/usr/bin/env python3
"""How much of each program a default run measures, and what that costs. Needs a GPU.

Each program runs alone, with --mode trace, by default, and under Nsight Compute with --set full.
Times are wall seconds. `ratio` is the time that we add over the time that Nsight Compute adds;
`running` is what capturing adds to the program's own run; `captures` is their peak, in MiB.
Exits 1 if a program fails or a target is missed.
"""

import argparse
import contextlib
import json
import os
import shlex
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
from gallery import read_variants  # noqa: E402
from profiling import SOURCE  # noqa: E402

LEAST_SHARE = 0.95
MOST_RATIO = 0.1
NCU_OPTIONS = ["--set", "full", "--clock-control", "none"]
COLUMNS = ["source", "counters", "alone", "trace", "default", "ncu", "ratio", "running", "captures"]


class Failure(Exception):
    pass


@dataclass
class Program:
    name: str
    command: list
    folder: Path


@dataclass
class Timing:
    seconds: float
    status: int | None  # None if it ran past its limit
    capture_bytes: int
    last_words: str


def gallery(build):
    names = sorted({each.program for each in read_variants()})
    paths = ["tour", "known_answers", *(f"gallery/{name}" for name in names)]
    return [Program(Path(path).name, [build / "bin" / path], build) for path in paths]


def listed_in(file):
    programs = []
    for number, line in enumerate(file.read_text().splitlines(), 1):
        if not line.strip() or line.startswith("#"):
            continue
        name, _, command = line.partition("\t")
        if not command.strip():
            sys.exit(f"{file}:{number}: expected a name, a tab and a command")
        programs.append(Program(name, shlex.split(command), file.resolve().parent))
    return programs


def capture_bytes(launcher):
    """The launcher holds the captures in files of memory."""
    sizes = {}
    with contextlib.suppress(OSError):
        for link in Path(f"/proc/{launcher}/fd").iterdir():
            with contextlib.suppress(OSError):
                if "memfd:gprof-captures" in os.readlink(link):
                    status = link.stat()
                    sizes[status.st_ino] = status.st_blocks * 512
    return sum(sizes.values())


def run(prefix, program, limit):
    with tempfile.TemporaryFile() as output, ThreadPoolExecutor(1) as waiter:
        start = time.perf_counter()
        process = subprocess.Popen(
            [*prefix, *program.command],
            cwd=program.folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        # A thread of its own sees the end at once, however long a look at the captures takes.
        ending = waiter.submit(lambda: (process.wait(), time.perf_counter()))
        peak = 0
        try:
            while not ending.done() and time.perf_counter() < start + limit:
                peak = max(peak, capture_bytes(process.pid))
                time.sleep(0.02)
            status, end = ending.result() if ending.done() else (None, time.perf_counter())
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        output.seek(max(0, output.seek(0, os.SEEK_END) - 200))
        last_words = " ".join(output.read().decode(errors="replace").split())
    return Timing(end - start, status, peak, last_words)


class Benchmark:
    def __init__(self, arguments, trace):
        self.arguments = arguments
        self.bin = arguments.build.resolve() / "bin"
        self.trace = trace

    def time(self, way, prefix, program):
        """The round of median length."""
        timings = []
        for _ in range(self.arguments.rounds):
            timings.append(timing := run(prefix, program, self.arguments.limit))
            if timing.status is None:
                raise Failure(f"{way}: it ran past --limit")
            if timing.status != 0:
                raise Failure(f"{way}: exit status {timing.status}: {timing.last_words}")
        middle = statistics.median_low(each.seconds for each in timings)
        return next(each for each in timings if each.seconds == middle)

    def collect(self, mode, program):
        """Also returns the last round's report."""
        options = ["--quiet", "--force", "-o", self.trace, "--mode", mode, "--"]
        timing = self.time(f"--mode {mode}", [self.bin / "gprof-collect", *options], program)
        analyze = [self.bin / "gprof-analyze", "report", "--json", self.trace]
        return timing, json.loads(subprocess.check_output(analyze))

    def against_ncu(self, program, alone, ours):
        """Its two cells, and what is amiss."""
        if self.arguments.no_ncu or program.name in self.arguments.no_ncu_for:
            return ["-", "-"], []
        ncu = run([self.arguments.ncu, *NCU_OPTIONS], program, self.arguments.ncu_limit)
        if ncu.status not in (0, None):
            return ["failed", "-"], [f"ncu: {ncu.last_words}"]
        if ncu.seconds <= alone.seconds:
            return [f"{ncu.seconds:.2f}", "-"], ["ncu added no time; raise --ncu-limit"]
        ratio = (ours.seconds - alone.seconds) / (ncu.seconds - alone.seconds)
        is_bound = ncu.status is None
        cells = [f"{'>' * is_bound}{ncu.seconds:.2f}", f"{'<' * is_bound}{ratio:.3f}"]
        verdict = "ratio not shown; raise --ncu-limit" if is_bound else "ratio missed"
        return cells, [verdict] * (ratio > MOST_RATIO)

    def row(self, program):
        """Its cells, and what is amiss."""
        # The first run of a program also fills the caches of files and of compiled code.
        run([], program, self.arguments.limit)
        alone = self.time("alone", [], program)
        traced, traced_report = self.collect("trace", program)
        ours, report = self.collect("auto", program)
        shares = [report["time"][key] for key in ("source_share", "counters_share")]
        ncu_cells, problems = self.against_ncu(program, alone, ours)
        if any(share is not None and share < LEAST_SHARE for share in shares):
            codes = sorted({each["code"] for each in report["not_measured"]})
            problems.insert(0, f"share missed ({', '.join(codes)})")
        running_ns = report["time"]["wall_ns"] - traced_report["time"]["wall_ns"]
        cells = [
            *("-" if share is None else f"{share:.1%}" for share in shares),
            *(f"{each.seconds:.2f}" for each in (alone, traced, ours)),
            *ncu_cells,
            f"{running_ns / 1e9:+.2f}",
            f"{ours.capture_bytes / 2**20:.0f}" if ours.capture_bytes else "-",
        ]
        return cells, problems


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "list",
        nargs="?",
        type=Path,
        help="a file of lines NAME TAB COMMAND, run from its folder without a shell; "
        "by default, the gallery",
    )
    add("--build", type=Path, default=SOURCE / "build")
    add("--only", nargs="+", metavar="NAME", help="run only these programs")
    add("--rounds", type=int, default=1, help="of each way but Nsight Compute")
    add("--limit", type=float, default=600, metavar="SECONDS", help="for each of those runs")
    add("--ncu", default=shutil.which("ncu"), metavar="PATH", help="by default, the one on PATH")
    add("--ncu-limit", type=float, default=60, metavar="SECONDS", help="past it, ratio is a bound")
    add("--no-ncu", action="store_true", help="skip Nsight Compute")
    add("--no-ncu-for", nargs="+", default=[], metavar="NAME", help="skip it for these programs")
    arguments = parser.parse_args()
    if not arguments.ncu and not arguments.no_ncu:
        parser.error("ncu is not on PATH: give --ncu PATH, or --no-ncu")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    return arguments


def main():
    arguments = parse_arguments()
    programs = listed_in(arguments.list) if arguments.list else gallery(arguments.build.resolve())
    if unknown := set(arguments.only or []) - {each.name for each in programs}:
        sys.exit(f"no such program: {', '.join(sorted(unknown))}")
    programs = [each for each in programs if not arguments.only or each.name in arguments.only]
    width = max(len(name) for name in ["program", *(each.name for each in programs)])

    def show(name, cells, problems=()):
        line = " ".join([name.ljust(width), *(cell.rjust(8) for cell in cells)])
        print(f"{line}  {'; '.join(problems)}".rstrip(), flush=True)

    show("program", COLUMNS)
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        benchmark = Benchmark(arguments, Path(folder) / "run.gprof")
        for program in programs:
            try:
                cells, problems = benchmark.row(program)
            except (Failure, OSError, subprocess.CalledProcessError) as error:
                cells, problems = [], [str(error)]
            show(program.name, cells, problems)
            missed |= bool(problems)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
