#!/usr/bin/env python3
"""What gprof-collect costs, as ratios against its peers in the same run. Needs a GPU.

Each round runs the program alone, under us and under each peer, in an order that rotates.
measuring.py has the cost of measuring whole programs. Exits 1 if a target is missed.
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
from contestant import Contestant  # noqa: E402

from profiling import SOURCE, Profiler, python  # noqa: E402


def rotated(items, number):
    return items[number % len(items) :] + items[: number % len(items)]


def medians(results):
    """Of (way, seconds) pairs, which it prints as they come."""
    values = {}
    for way, seconds in results:
        print(f"    {way} {seconds:.6f}")
        values.setdefault(way, []).append(seconds)
    middle = {way: statistics.median(each) for way, each in values.items()}
    print("  median seconds:", ", ".join(f"{way} {value:.6f}" for way, value in middle.items()))
    return middle


def added(seconds, ours, peer):
    return (seconds[ours] - seconds["alone"]) / (seconds[peer] - seconds["alone"])


def in_turn(gprof, ways, rounds, command, kernels):
    for number in range(rounds):
        for way in rotated(ways, number):
            contestant = Contestant(gprof, way, command).finish()
            contestant.check_holds(kernels)
            yield contestant


def own_timings(contestants):
    return medians((each.way, each.ending.figures("seconds")[0]) for each in contestants)


def ready(gprof, ways, rounds, command):
    """Each round's contestants, waiting for their first turn."""
    everyone = [
        [Contestant(gprof, way, command, paced=True) for way in rotated(ways, number)]
        for number in range(rounds)
    ]
    for each in sum(everyone, []):
        each.wait_until_ready()
    return everyone


def taking_turns(everyone, warming, timed, summary=statistics.median):
    """A round's processes take short turns, so that all meet the same machine."""
    for contestants in everyone:
        for each in contestants:
            each.release()
        for each in contestants:
            each.answer()
            each.pin()
        turns = [[each.take_turn() for each in contestants] for _ in range(warming + timed)]
        for each, seconds in zip(contestants, zip(*turns[warming:], strict=True), strict=True):
            yield each.way, summary(seconds)


def finish_all(everyone):
    """Checks that every capture holds as many kernels as the discarding client counts."""
    contestants = sum(everyone, [])
    for each in contestants:
        each.program.close()
    for each in contestants:
        each.finish()
    kernels = next(each for each in contestants if each.way == "floor").count_kernels()
    for each in contestants:
        each.check_holds(kernels)
    print(f"  every capture holds {kernels:.0f} kernels")


def training(steps):
    return python("torch_training.py", "--steps", steps)


def pytorch_step(gprof, rounds):
    ways = ["alone", "floor", "no-stacks", "trace", "auto", "nsys", "torch.profiler"]
    everyone = ready(gprof, ways, rounds, training(6))
    seconds = medians(taking_turns(everyone, warming=8, timed=16))
    print(f"  the discarding client adds {added(seconds, 'floor', 'nsys'):.3f} of that peer's time")
    yield "added time, over Nsight Systems'", added(seconds, "no-stacks", "nsys"), 0.33
    yield "stacks and sampling, over --no-stacks", seconds["trace"] / seconds["no-stacks"], 1.03
    yield "added time, over torch.profiler's", added(seconds, "auto", "torch.profiler"), 0.25
    yield "later steps, over --mode trace", seconds["auto"] / seconds["trace"], 1.02
    finish_all(everyone)
    for each in everyone[0]:
        if each.way in ("no-stacks", "trace"):
            size = each.gprof.trace.stat().st_size / each.count_kernels()
            print(f"  bytes a launch on disk, {each.way}: {size:.1f}")


def empty_launches(gprof, rounds, variant=""):
    command = gprof.program(f"paced_flood 10000 {variant}")
    everyone = ready(gprof, ["alone", "no-stacks", "trace", "nsys", "floor"], rounds, command)
    seconds = medians(taking_turns(everyone, warming=0, timed=20, summary=sum))
    print(f"  with stacks, they take {seconds['trace'] / seconds['no-stacks']:.3f} times as long")
    yield "added time, over Nsight Systems'", added(seconds, "no-stacks", "nsys"), 1.1
    yield "added time, over the discarding client's", added(seconds, "no-stacks", "floor"), 1.1
    finish_all(everyone)


def launches_after_graph(gprof, rounds):
    return empty_launches(gprof, rounds, "after_graph")


def long_kernels(gprof, rounds):
    for blocks in ("few", "many"):
        command = gprof.program(f"long_kernels 1000 {blocks}")
        runs = list(in_turn(gprof, ["trace", "alone"], rounds, command, 1001))
        seconds = own_timings(runs)
        (shape,) = runs[0].report["kernels"][0]["shapes"]
        kernel = f"{shape['median_ns'] / 1000:.0f} us in {shape['grid'][0]} blocks"
        yield f"{kernel}, over the time alone", seconds["trace"] / seconds["alone"], 1.02


def own_events(gprof, rounds):
    command = [gprof.test_bin / "gpu/kinds", "short_blocks"]
    seconds = own_timings(in_turn(gprof, ["trace", "auto"], rounds, command, 21))
    yield "a program's own events, over --mode trace", seconds["auto"] / seconds["trace"], 1.05


def pytorch_findings(gprof, rounds):
    counter = Contestant(gprof, "floor", training(4))
    everyone = ready(gprof, ["alone", "trace", "auto", "ncu"], rounds, training(4))
    kernels = counter.finish().count_kernels()
    contestants = sum(everyone, [])
    stepping = []
    for each in contestants:
        each.take_turn()
        stepping.append((each.way, time.perf_counter() - each.start))
        each.program.close()
        each.finish().check_holds(kernels)

    print("  until the last step:")
    running = medians(stepping)
    print("  until the end:")
    whole = medians((each.way, each.wall) for each in contestants)
    times = [each.report["time"] for each in contestants if each.way == "auto"]
    least_share = min(min(each["source_share"], each["counters_share"]) for each in times)
    yield "seconds added while it runs, beyond --mode trace", running["auto"] - running["trace"], 2
    yield "added wall time, over Nsight Compute's", added(whole, "auto", "ncu"), 0.1
    yield "share of kernel time that is not measured", 1 - least_share, 0.05


def ten_million_launches(gprof, _rounds):
    def run(way, launches):
        command = gprof.program(f"floods 1 {launches}")
        (contestant,) = in_turn(gprof, [way], 1, command, launches + 1)
        return contestant

    runs = run("alone", 100_000), run("auto", 10**6), run("auto", 10**7)
    alone, at_one, at_ten = (each.ending.figures("peak_kb")[0] / 1024 for each in runs)
    print(f"  no record dropped; added memory {at_one - alone:.1f} and {at_ten - alone:.1f} MiB")
    yield "bytes a launch on disk, with stacks", runs[2].gprof.trace.stat().st_size / 10**7, 8
    yield "added memory, over that at one million", (at_ten - alone) / (at_one - alone), 1.1


WORKS = {
    work.__name__: work
    for work in (
        pytorch_step,
        empty_launches,
        launches_after_graph,
        long_kernels,
        own_events,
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
