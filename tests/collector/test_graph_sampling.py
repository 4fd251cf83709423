"""A large graph that runs often has its nodes timed in only some launches."""

import csv
from itertools import pairwise, permutations

import pytest

from chunks import cupti_version
from marks import quick, stand_in
from profiling import SOURCE, sums
from replays import ADD_ONE_SECTORS

SCENARIO = SOURCE / "tests/collector/scenarios/decoding.cpp"
LAYERS = 40  # as the scenario has them
TOKENS = 700
TIMED = 256 + 3  # and the launches 384, 512 and 640
# On a busy machine, a launch may not yet have ended, and the next is then timed too.
FEW_MORE = 40


@pytest.fixture(scope="module", autouse=True)
def cupti_can_switch_freely(shared_gprof):
    shared_gprof.scenario("decodes 1", "--mode", "trace")
    if cupti_version(shared_gprof.trace) // 100 != 1300:
        pytest.skip("needs CUPTI 13.0")


def decode(gprof, variant="", *options, tokens=TOKENS, turn=300):
    run = gprof.scenario(f"decodes {tokens} {variant} {turn}", *options)
    assert (run.status, run.stdout) == (0, sums(LAYERS * tokens))
    assert (run.report["complete"], run.report["invalid_times"]) == (True, 0)
    return run


def whole_graphs(report):
    return [each for each in report["kernels"] if each["name"].startswith("whole_graph_")]


def kept_whole(report):
    """The launches that were too unlike their samples for estimates."""
    launches = sum(each["launches"] for each in whole_graphs(report))
    assert ("graph-outliers" in report.notices()) == (launches > 0)
    return launches


def timed_tokens(report, tokens=TOKENS):
    """Having checked that all counts are exact."""
    layers = report.kernel("add_one")
    assert layers["launches"] == layers["graph_launches"] == LAYERS * tokens
    with_times = layers["timed_launches"] + layers["estimated_launches"]
    assert with_times + LAYERS * kept_whole(report) == layers["launches"]
    assert report.kernel("empty")["timed_launches"] == tokens
    assert report.totals("copies")["DtoD"] == report.totals("api_calls")["cuGraphLaunch"] == tokens
    is_sampled = layers["timed_launches"] < layers["launches"]
    assert ("graph-estimates" in report.notices()) == is_sampled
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
    assert overlaps == []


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
@pytest.mark.parametrize("cupti", ["cupti-12.6", "cupti-13.5"])
def test_a_cupti_that_cannot_switch_freely_times_all_nodes(gprof, cupti):
    gprof.environment["STAND_IN_FAULT"] = cupti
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


@pytest.mark.gpu
def test_check_raises_no_alarm_between_runs_of_one_build(gprof):
    traces = []
    for number in range(5):
        assert timed_tokens(decode(gprof, "", "--mode", "trace", tokens=2000).report, 2000) < 1000
        traces.append(gprof.trace.rename(gprof.folder / f"{number}.gprof"))
    for pair in permutations(traces, 2):
        ending = gprof.run(gprof.bin / "gprof-analyze", "check", *pair)
        assert ending.status == 0, ending.stdout + ending.stderr


# The 257th launch is untraced, and the 300th timed whole.
@pytest.mark.parametrize("turn", [257, 300])
def test_a_slow_launch_keeps_its_time_and_gives_it_to_no_node(gprof, turn):
    report = decode(gprof, "stalls", "--mode", "trace", turn=turn).report
    assert kept_whole(report) == 1
    assert whole_graphs(report)[0]["total_ns"] == pytest.approx(200e6, rel=0.2)
    layers = report.kernel("add_one")
    assert layers["total_ns"] < 2 * layers["launches"] * layers["median_ns"]
    assert report["steps"]["max_ns"] > 200e6
    assert "device-launches" not in report.notices()
    slow = max(
        (each for each in report["findings"] if each["rule"] == "slow-step"),
        key=lambda each: each["time_at_stake_ns"],
    )
    assert "whole_graph_" in slow["message"]
    assert "--time-all-nodes" in slow["advice"]
    assert "cuGraphLaunch" in SCENARIO.read_text().splitlines()[slow["host"]["line"] - 1]
    # From the next round on, nodes are timed again.
    assert timed_tokens(report) >= 256 + TOKENS - 383


def test_a_slow_sample_lends_its_times_to_no_other_launch(gprof):
    report = decode(gprof, "stalls", "--mode", "trace", turn=256).report
    assert timed_tokens(report) == TOKENS
    assert report.kernel("wait_for_flag")["total_ns"] == pytest.approx(200e6, rel=0.2)


@pytest.mark.parametrize(
    ("variant", "tokens", "turn"),
    [("dies", 257, 0), ("hangs", 257, 257), ("hangs", 350, 300)],
)
def test_a_kill_keeps_every_launch_that_had_finished(gprof, variant, tokens, turn):
    report = gprof.scenario(f"decodes {tokens} {variant} {turn}", "--mode", "trace").report
    assert not report["complete"]
    assert report.launches()["add_one"] == LAYERS * tokens


def test_a_kill_keeps_the_launches_of_whole_graphs_too(gprof):
    report = gprof.scenario("decodes 50 hangs 20", "--mode", "trace", "--whole-graphs").report
    assert [each["launches"] for each in whole_graphs(report)] == [50]


def test_estimates_count_as_work_in_no_range_where_only_another_process_has_ranges(gprof):
    both = f'"$0" annotates && "$0" decodes {TOKENS}'
    run = gprof.profile(["sh", "-c", both, gprof.test_bin / "scenarios"], "--mode", "trace")
    report = run.report
    all_kernels = sum(each["total_ns"] for each in report["kernels"])
    # The ranges hold a few launches of 28,000.
    assert report["nvtx_outside"]["kernel_ns"] == pytest.approx(all_kernels, rel=0.01)
    text = gprof.run(gprof.bin / "gprof-analyze", "report", gprof.trace).stdout
    (row,) = (line for line in text.splitlines() if "(in no range)" in line)
    assert row.count("~") == 2
