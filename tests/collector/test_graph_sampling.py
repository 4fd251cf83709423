"""A large graph that runs often has its nodes timed in only some launches."""

import csv
from itertools import pairwise

import pytest

from marks import quick, stand_in
from profiling import sums
from replays import ADD_ONE_SECTORS

LAYERS = 40  # as the scenario has them
TOKENS = 700
TIMED = 256 + 3  # and the launches 384, 512 and 640
# On a busy machine, a launch may not yet have ended, and the next is then timed too.
FEW_MORE = 40


def decode(gprof, variant="", *options, tokens=TOKENS):
    run = gprof.scenario(f"decodes {tokens} {variant}", *options)
    assert (run.status, run.stdout) == (0, sums(LAYERS * tokens))
    assert (run.report["complete"], run.report["invalid_times"]) == (True, 0)
    return run


def timed_tokens(report, tokens=TOKENS):
    """Having checked that all counts are exact."""
    layers = report.kernel("add_one")
    assert layers["launches"] == layers["graph_launches"] == LAYERS * tokens
    assert layers["timed_launches"] + layers["estimated_launches"] == layers["launches"]
    assert report.kernel("empty")["timed_launches"] == tokens
    assert report.totals("copies")["DtoD"] == report.totals("api_calls")["cuGraphLaunch"] == tokens
    assert ("graph-estimates" in report.notices()) == (layers["estimated_launches"] > 0)
    assert layers["timed_launches"] % LAYERS == 0
    return layers["timed_launches"] // LAYERS


def exported(gprof):
    ending = gprof.run(gprof.bin / "gprof-analyze", "export", gprof.trace, "--format", "csv")
    return list(csv.DictReader(ending.stdout.splitlines()))


@quick
def test_later_launches_are_counted_exactly_and_marked_as_estimates(gprof):
    run = decode(gprof)
    timed = timed_tokens(run.report)
    assert TIMED <= timed <= TIMED + FEW_MORE
    assert run.report.kernel("add_one")["global_load_sectors"] == ADD_ONE_SECTORS
    assert run.report["steps"]["launches_per_step"] == LAYERS + 1
    # All its kernels are launched by one line, in the graph and beside it.
    assert "eager-fallback" not in [each["rule"] for each in run.report["findings"]]
    assert "Kernels ~" in " ".join(run.stderr.split())
    rows = exported(gprof)
    assert sum(row["estimated"] == "true" for row in rows) == (TOKENS - timed) * (LAYERS + 2)
    assert all(row["correlation_id"] for row in rows)


def test_estimates_keep_the_order_of_their_stream(gprof):
    decode(gprof, "", "--mode", "trace")
    rows = [row for row in exported(gprof) if row["name"].startswith(("add_one", "empty"))]
    rows.sort(key=lambda row: (int(row["correlation_id"]), int(row["start_ns"])))
    names = [row["name"].partition("(")[0] for row in rows]
    assert names == (["empty"] + ["add_one"] * LAYERS) * TOKENS
    overlaps = [
        after["name"]
        for one, after in pairwise(rows)
        if "true" in (one["estimated"], after["estimated"])
        and int(one["start_ns"]) + int(one["duration_ns"]) > int(after["start_ns"])
    ]
    # The end of each round's untraced launch is a guess.
    assert len(overlaps) <= 4
    assert all(name.startswith("empty") for name in overlaps)


@pytest.mark.parametrize("tokens", [256, 257, 258])
def test_a_run_may_end_at_any_launch(gprof, tokens):
    assert timed_tokens(decode(gprof, "", "--mode", "trace", tokens=tokens).report, tokens) >= 256


@pytest.mark.parametrize(
    ("variant", "options"),
    [
        ("collective", ""),
        ("long", ""),
        ("updatable", ""),
        ("", "--time-all-nodes"),
        ("", "--print-gpu-summary"),
    ],
)
def test_every_launch_is_timed_where_estimates_would_not_do(gprof, variant, options):
    run = decode(gprof, variant, "--mode", "trace", *options.split(), tokens=280)
    assert timed_tokens(run.report, 280) == 280


@stand_in
def test_a_cupti_that_cannot_go_back_to_nodes_times_them_all(gprof):
    gprof.environment["STAND_IN_FAULT"] = "cupti-13.5"
    assert timed_tokens(decode(gprof, "", "--mode", "trace").report) == TOKENS


@pytest.mark.parametrize(
    ("variant", "least"),
    [("updates", 256 + 401), ("uploads", TIMED + 84), ("moves", TIMED + 84)],
)
def test_a_sample_is_not_used_past_a_change(gprof, variant, least):
    assert least <= timed_tokens(decode(gprof, variant).report) <= least + FEW_MORE


def test_a_host_that_runs_ahead_loses_nothing(gprof):
    assert timed_tokens(decode(gprof, "hurries", "--mode", "trace").report) >= TIMED


def test_another_threads_kernels_are_all_timed(gprof):
    run = decode(gprof, "beside", "--mode", "trace", tokens=3000)
    assert timed_tokens(run.report, 3000) < 3000
    assert [run.report.kernel("churn")["timed_launches"]] == run.figures("churns")


def test_launches_while_recording_is_off_are_not_made_up(gprof):
    run = decode(gprof, "pauses", "--mode", "trace", "--profile-from-start", "off")
    assert timed_tokens(run.report, TOKENS - 100) < TOKENS - 100


def test_check_sees_growth_that_lies_only_in_estimates(gprof):
    def record(tokens):
        decode(gprof, "stalls", "--mode", "trace", tokens=tokens)
        return gprof.trace.rename(gprof.folder / f"{tokens}.gprof")

    # The 300th launch stalls.
    ending = gprof.run(gprof.bin / "gprof-analyze", "check", record(299), record(300))
    assert ending.status == 1
    assert "- time of kernels from" in ending.stdout


def test_a_slow_launch_keeps_its_time_and_blames_no_node(gprof):
    report = decode(gprof, "stalls", "--mode", "trace").report
    assert timed_tokens(report) <= TIMED + FEW_MORE
    assert report["steps"]["max_ns"] > 200e6
    assert "graph-outliers" in report.notices()
    assert sum(each["total_ns"] for each in report["kernels"]) > 150e6
    assert report.kernel("add_one")["max_ns"] < 1e6
    assert not any("more GPU work" in each["title"] for each in report["findings"])
