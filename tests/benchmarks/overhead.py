#!/usr/bin/env python3
"""What gprof-collect costs, as ratios against its peers in the same run. Needs a GPU.

Each round runs the program alone, under us and under each peer, in an order that rotates.
Exits 1 if a target is missed.
"""

import argparse
import csv
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
from profiling import SOURCE, Profiler, python  # noqa: E402

NCU_SECTIONS = ["SourceCounters", "Occupancy", "LaunchStats"]
LEAST_NSYS_BYTES_A_KERNEL = 20


def find_nsys():
    bundled = sorted(Path("/opt/nvidia/nsight-compute").glob("*/host/target-linux-x64/nsys"))
    return shutil.which("nsys") or (bundled[-1] if bundled else sys.exit("nsys was not found"))


class Contest:
    """One program, and the ways to run it. Each checks that its capture holds all the kernels."""

    def __init__(self, gprof, command, kernels=None):
        self.gprof, self.command = gprof, command
        self.kernels = kernels or self.run_floor().figures("kernels")[0]
        self.report = None

    def run(self, *prefix):
        start = time.perf_counter()
        ending = self.gprof.run(*prefix, *self.command)
        ending.wall = time.perf_counter() - start
        assert ending.status == 0, ending.stderr
        return ending

    def run_floor(self):
        client = self.gprof.test_bin / "gpu/libdiscarding_client.so"
        return self.run("env", f"CUDA_INJECTION64_PATH={client}")

    def alone(self):
        return self.run()

    def floor(self):
        ending = self.run_floor()
        assert ending.figures("kernels") == [self.kernels]
        return ending

    def auto(self, *options):
        ending = self.run(*self.gprof.collector("--force", *options))
        self.report = self.gprof.report()
        assert self.report["complete"], self.report["losses"]
        assert sum(each["launches"] for each in self.report["kernels"]) == self.kernels
        return ending

    def trace(self):
        return self.auto("--mode", "trace")

    def nsys(self):
        options = ["-t", "cuda,nvtx", "--sample=none", "--cpuctxsw=none", "-o", "peer"]
        ending = self.run(find_nsys(), "profile", *options)
        # The copy that comes with Nsight Compute writes no report to count kernels in.
        (capture,) = self.gprof.folder.glob("peer.*")
        assert capture.stat().st_size >= LEAST_NSYS_BYTES_A_KERNEL * self.kernels
        capture.unlink()
        return ending

    def ncu(self):
        sections = [word for name in NCU_SECTIONS for word in ("--section", name)]
        first_launches = ["--kernel-id", ":::1"]
        ending = self.run("ncu", "--clock-control", "none", "--csv", *sections, *first_launches)
        rows = csv.DictReader(line for line in ending.stdout.splitlines() if line.startswith('"'))
        self.peer_kernels = len({row["ID"] for row in rows})
        assert self.peer_kernels > 0
        return ending

    def medians(self, ways, rounds, figure):
        values = {way: [] for way in ways}
        for number in range(rounds):
            first = number % len(ways)
            for way in ways[first:] + ways[:first]:
                values[way].append(figure(getattr(self, way)()))
        for way, each in values.items():
            print(
                f"  {way:6} median {statistics.median(each):.6f} s of", *(f"{v:.6f}" for v in each)
            )
        return {way: statistics.median(each) for way, each in values.items()}


def own_timing(ending):
    return ending.figures("seconds")[0]


def added(seconds, ours, peer):
    return (seconds[ours] - seconds["alone"]) / (seconds[peer] - seconds["alone"])


def pytorch_step(gprof, rounds):
    contest = Contest(gprof, python("torch_training.py", "--steps", 400, "--time"))
    seconds = contest.medians(["alone", "trace", "auto", "nsys"], rounds, own_timing)
    yield "added time, over Nsight Systems'", added(seconds, "trace", "nsys"), 0.33
    yield "after measuring, over --mode trace", seconds["auto"] / seconds["trace"], 1.03


def empty_launches(gprof, rounds):
    contest = Contest(gprof, gprof.program("floods 1 200000"), 200_001)
    seconds = contest.medians(["alone", "trace", "auto", "nsys", "floor"], rounds, own_timing)
    yield "added time, over Nsight Systems'", added(seconds, "trace", "nsys"), 1.1
    yield "added time, over the discarding client's", added(seconds, "trace", "floor"), 1.1


def long_kernels(gprof, rounds):
    for blocks in ("few", "many"):
        contest = Contest(gprof, gprof.program(f"long_kernels 2000 {blocks}"), 2001)
        seconds = contest.medians(["alone", "trace", "floor"], rounds, own_timing)
        (shape,) = contest.report["kernels"][0]["shapes"]
        kernel = f"{shape['median_ns'] / 1000:.0f} us in {shape['grid'][0]} blocks"
        yield f"{kernel}, over the time alone", seconds["trace"] / seconds["alone"], 1.02


def findings(contest, rounds):
    seconds = contest.medians(["alone", "auto", "ncu"], rounds, lambda ending: ending.wall)
    kernels = contest.report["kernels"]
    measured = sum(any(shape["active_lanes"] for shape in each["shapes"]) for each in kernels)
    print(f"  we measured {measured} of {len(kernels)} kernels; the peer {contest.peer_kernels}")
    yield "added wall time, over Nsight Compute's", added(seconds, "auto", "ncu"), 0.2
    yield "kernels without findings", len(kernels) - measured, 0


def tour_findings(gprof, rounds):
    return findings(Contest(gprof, [gprof.bin / "tour"], 6), rounds)


def pytorch_findings(gprof, rounds):
    return findings(Contest(gprof, python("torch_training.py", "--steps", 4)), rounds)


def ten_million_launches(gprof, _rounds):
    def peak_kb(launches, way):
        contest = Contest(gprof, gprof.program(f"floods 1 {launches}"), launches + 1)
        return getattr(contest, way)().figures("peak_kb")[0]

    alone = peak_kb(100_000, "alone")
    at_one, at_ten = (peak_kb(launches, "auto") - alone for launches in (10**6, 10**7))
    print(f"  no record dropped; added memory {at_one / 1024:.1f} and {at_ten / 1024:.1f} MiB")
    yield "bytes a launch on disk", gprof.trace.stat().st_size / 10**7, 16
    yield "added memory, over that at one million", at_ten / at_one, 1.1


WORKS = {
    work.__name__: work
    for work in (
        pytorch_step,
        empty_launches,
        long_kernels,
        tour_findings,
        pytorch_findings,
        ten_million_launches,
    )
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=SOURCE / "build")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", nargs="+", choices=WORKS, default=WORKS)
    arguments = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)

    missed = False
    with tempfile.TemporaryDirectory() as folder:
        gprof = Profiler(arguments.build.resolve(), Path(folder), on_gpu=True)
        print(gprof.run("nvidia-smi", "--query-gpu=name,driver_version", "--format=csv").stdout)
        for name in arguments.only:
            print(name)
            for what, value, target in WORKS[name](gprof, arguments.rounds):
                missed |= value > target
                verdict = "MISSED" if value > target else "met"
                print(f"  {what}: {value:.3f} (at most {target}: {verdict})")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
