#!/usr/bin/env python3
"""What gprof-collect costs, as ratios against its peers in the same run. Needs a GPU.

Each round runs the program alone, under us and under each peer. Where those processes take turns,
a ratio is of turns side by side, and comes with its 95% interval over the rounds.
measuring.py has the cost of measuring whole programs. Exits 1 if a target is missed.
"""

import argparse
import math
import statistics
import sys
import tempfile
import time
from collections import namedtuple
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
from contestant import Contestant  # noqa: E402

from profiling import SOURCE, Profiler, python  # noqa: E402

# Student's t for 95%, by degrees of freedom from 1. The last serves for more.
T_VALUES = [12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26]
WATCHED_SHARE = 2 / 127  # by default
Estimate = namedtuple("Estimate", "value margin", defaults=[None])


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


def taking_turns(everyone, warming, timed):
    """For each round, the seconds by way in each of its turns.

    A round's processes take short turns, so that all meet the same machine. The order turns round
    each time, so that none always follows the same one.
    """
    for each in sum(everyone, []):
        each.release()
    for each in sum(everyone, []):
        each.answer()
        each.pin()
    rounds = []
    for contestants in everyone:
        orders = (rotated(contestants, n // 2)[:: (-1) ** n] for n in range(warming + timed))
        rounds.append(
            [{each.way: each.take_turn() for each in order} for order in orders][warming:]
        )
    medians(
        (way, statistics.median(turn[way] for turn in turns))
        for turns in rounds
        for way in sorted(turns[0])
    )
    return rounds


def paired(rounds, figure):
    """Two processes of one kind differ for good, so only whole rounds are independent."""
    values = [statistics.median(map(figure, turns)) for turns in rounds]
    if len(values) == 1:
        return Estimate(values[0])
    t = T_VALUES[min(len(values) - 1, len(T_VALUES)) - 1]
    return Estimate(statistics.mean(values), t * statistics.stdev(values) / math.sqrt(len(values)))


def paired_ratio(rounds, ours, peer):
    return paired(rounds, lambda turn: turn[ours] / turn[peer])


def paired_added(rounds, ours, peer):
    return paired(rounds, lambda turn: added(turn, ours, peer))


def in_words(estimate):
    return f"{estimate.value:.3f}" + (f" +- {estimate.margin:.3f}" if estimate.margin else "")


def finish_all(everyone):
    """Checks that every capture holds as many kernels as the discarding client counts."""
    contestants = sum(everyone, [])
    for each in contestants:
        each.program.close()
    for each in contestants:
        each.skip_replays()
    for each in contestants:
        each.finish()
    counter = next((each for each in contestants if each.way == "floor"), contestants[0])
    kernels = counter.count_kernels()
    for each in contestants:
        each.check_holds(kernels)
    print(f"  every capture holds {kernels:.0f} kernels")
    return kernels


def training(steps):
    return python("torch_training.py", "--steps", steps)


def pytorch_step(gprof, rounds, peers=("alone", "floor", "nsys", "torch.profiler")):
    everyone = ready(gprof, ["no-stacks", "trace", "auto", *peers], rounds, training(5))
    turns = taking_turns(everyone, warming=5, timed=24)
    if peers:
        floor = in_words(paired_added(turns, "floor", "nsys"))
        print(f"  the discarding client adds {floor} of Nsight Systems' time")
        yield "added time, over Nsight Systems'", paired_added(turns, "no-stacks", "nsys"), 0.33
        yield (
            "added time, over torch.profiler's",
            paired_added(turns, "auto", "torch.profiler"),
            0.25,
        )
    yield "stacks and sampling, over --no-stacks", paired_ratio(turns, "trace", "no-stacks"), 1.03
    yield "later steps, over --mode trace", paired_ratio(turns, "auto", "trace"), 1.02
    kernels = finish_all(everyone)
    size = {
        way: statistics.mean(
            each.gprof.trace.stat().st_size / kernels
            for each in sum(everyone, [])
            if each.way == way
        )
        for way in ("no-stacks", "trace")
    }
    print(f"  bytes a launch on disk, with --no-stacks: {size['no-stacks']:.2f}")
    yield "bytes a launch on disk, with stacks", size["trace"], 8


def pytorch_modes(gprof, rounds):
    """Without the peers, so that more rounds take the same time."""
    return pytorch_step(gprof, rounds, peers=())


def watching(gprof, rounds, command):
    """A watched job is traced for WATCHED_SHARE of its time, and sleeps for the rest."""
    everyone = ready(gprof, ["all-nodes", "alone", "asleep", "nsys"], rounds, command)
    turns = taking_turns(everyone, warming=10, timed=40)
    for turn in sum(turns, []):
        rate = WATCHED_SHARE / turn["all-nodes"] + (1 - WATCHED_SHARE) / turn["asleep"]
        turn["watch"] = 1 / rate
    asleep = in_words(paired_ratio(turns, "asleep", "alone"))
    print(f"  between windows, it takes {asleep} times as long")
    finish_all(everyone)
    yield "--mode watch, over the time alone", paired_ratio(turns, "watch", "alone"), 1.01
    yield "its added time, over Nsight Systems'", paired_added(turns, "watch", "nsys"), 0.05


def watched_step(gprof, rounds):
    yield from watching(gprof, rounds, training(5))


def large_graph(steps):
    """Some 700 brief kernels in one graph, as for a token of decoding."""
    return [*training(steps), "--style", "graph", "--layers", 10]


def watched_graph(gprof, rounds):
    yield from watching(gprof, rounds, large_graph(10))


def traced_graph(gprof, rounds):
    """Each turn is the mean of 128 launches, so that it has one whose nodes are timed."""
    ways = ["trace", "alone", "whole-graphs", "all-nodes"]
    everyone = ready(gprof, ways, rounds, [*large_graph(128), "--mean"])
    turns = taking_turns(everyone, warming=2, timed=5)
    all_nodes = in_words(paired_ratio(turns, "all-nodes", "alone"))
    print(f"  with --time-all-nodes, it takes {all_nodes} times as long")
    finish_all(everyone)
    yield "--mode trace, over the time alone", paired_ratio(turns, "trace", "alone"), 1.03
    yield "with --whole-graphs", paired_ratio(turns, "whole-graphs", "alone"), 1.03


def live_counters(gprof, rounds):
    """They would burden a peer that ran beside them, so the runs come one after the other."""
    command = [gprof.test_bin / "gpu/live_counters", 4]
    steps, kernels = {"live": [], "trace": []}, {"live": [], "trace": []}
    for number in range(rounds):
        for way in rotated(list(steps), number):
            report = Contestant(gprof, way, command).finish().gprof.report()
            steps[way].append(report["steps"]["total_ns"] / report["steps"]["count"])
            kernels[way].append(sum(each["median_ns"] for each in report["kernels"]))
    for what, times in (("a mean step", steps), ("kernels' durations", kernels)):
        pairs = [[{way: times[way][number] for way in times}] for number in range(rounds)]
        yield f"{what}, over --mode trace", paired_ratio(pairs, "live", "trace"), 1.01


def empty_launches(gprof, rounds, variant=""):
    command = gprof.program(f"paced_flood 10000 {variant}")
    everyone = ready(gprof, ["alone", "no-stacks", "trace", "nsys", "floor"], rounds, command)
    turns = taking_turns(everyone, warming=0, timed=20)
    with_stacks = in_words(paired_ratio(turns, "trace", "no-stacks"))
    print(f"  with stacks, they take {with_stacks} times as long")
    yield "added time, over Nsight Systems'", paired_added(turns, "no-stacks", "nsys"), 1.1
    yield "added time, over the discarding client's", paired_added(turns, "no-stacks", "floor"), 1.1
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
        pytorch_modes,
        watched_step,
        watched_graph,
        traced_graph,
        live_counters,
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
            for what, figure, target in WORKS[name](gprof, arguments.rounds):
                estimate = figure if isinstance(figure, Estimate) else Estimate(figure)
                missed |= estimate.value > target
                verdict = "MISSED" if estimate.value > target else "met"
                if abs(estimate.value - target) < (estimate.margin or 0):
                    verdict += ", but within the noise"
                print(f"  {what}: {in_words(estimate)} (at most {target}: {verdict})")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
