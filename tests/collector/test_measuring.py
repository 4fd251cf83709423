"""Measuring: what gets measured, and that no program can tell."""

import pytest

from profiling import sums

EVERYTHING = ("counters", "source")


def skipped(code):
    return dict.fromkeys(EVERYTHING, code)


@pytest.mark.parametrize("memory", ["device", "was-pinned"])
def test_a_kernel_launched_once_gets_a_true_time_and_its_counts(gprof, memory):
    run = gprof.scenario(f"repeat 1 {memory}")
    kernel = run.report.kernel("add_one")
    assert (run.status, run.stdout) == (0, sums(1))
    assert run.report["complete"]
    assert run.report["not_measured"] == []
    assert (kernel["launches"], kernel["timed_launches"]) == (1, 1)
    assert kernel["global_load_sectors"] == 1024 * 4 // 32
    assert 0 < kernel["achieved_occupancy"] <= 1
    assert run.report["time"]["paused_ns"] > 0


@pytest.mark.stand_in
@pytest.mark.parametrize("options", [[], ["--no-replay"]])
@pytest.mark.parametrize("cupti", ["cupti-12.6", "cupti-13.5", "newer-cupti"])
def test_a_cupti_of_another_release_than_the_driver_measures_everything(gprof, cupti, options):
    gprof.environment["STAND_IN_FAULT"] = cupti
    run = gprof.scenario("repeat 3 device", *options)
    assert run.stdout == sums(3)
    assert run.report["complete"]
    assert run.report.launches() == {"add_one": 3}
    assert run.report["not_measured"] == []


def test_replay_leaves_nothing_of_its_own_in_the_trace(gprof):
    def work(report):
        tables = ("copies", "api_calls", "syncs")
        memory = report["gpus"][0]["peak_memory_bytes"]
        return report.launches(), report["memsets"]["count"], memory, *map(report.totals, tables)

    traced = gprof.scenario("two_kernels", "--mode", "trace").report
    assert work(gprof.scenario("two_kernels").report) == work(traced)
    assert traced.launches() == {"add_one": 1, "churn": 1}
    assert traced.skips("add_one") == skipped("mode-trace")


@pytest.mark.parametrize(
    ("memory", "cause"),
    [("pinned", "pinned"), ("managed", "managed"), ("pool", "pooled"), ("crowded", "too much")],
)
def test_nothing_runs_twice_where_a_checkpoint_would_not_do(gprof, memory, cause):
    once = gprof.scenario(f"repeat 1 {memory}")
    assert once.stdout == sums(1)
    assert once.report.skips("add_one") == skipped("too-few-launches")
    assert cause in once.report.reasons()
    assert once.report.kernel("add_one")["achieved_occupancy"] is None

    often = gprof.scenario(f"repeat 5 {memory}")
    kernel = often.report.kernel("add_one")
    assert often.stdout == sums(5)
    assert often.report["complete"]
    # Page faults can make the first launch on managed memory far longer than the measured ones.
    allowed = {"long_launches"} if memory == "managed" else set()
    assert {entry["what"] for entry in often.report["not_measured"]} <= allowed
    assert (kernel["launches"], kernel["timed_launches"], kernel["estimated_launches"]) == (5, 3, 2)


@pytest.mark.parametrize("what", ["kernel", "reset", "exit"])
def test_the_program_goes_on_after_the_instruments_are_put_away(gprof, what):
    run = gprof.profile_unchanged(gprof.program(f"pauses_before {what}"))
    assert run.report["complete"]
    assert run.report.launches()["add_one"] == 2 + (what == "reset")
    if what == "kernel":
        assert run.report["not_measured"] == []
        assert run.report.kernel("churn")["instructions"] > 0


def test_no_replay_is_obeyed(gprof):
    run = gprof.scenario("repeat 1 device", "--no-replay")
    assert run.report.skips("add_one") == skipped("too-few-launches")
    assert "--no-replay" in run.report.reasons()


def test_a_long_kernel_is_not_made_a_long_wait(gprof):
    run = gprof.scenario("long_kernel")
    assert run.stdout == "sum 1\n"
    assert run.report.skips("churn")["source"] == "budget"
    assert run.report.kernel("churn")["timed_launches"] == 1


def test_a_budget_of_nothing_only_traces(gprof):
    run = gprof.scenario("repeat 3 device", "--budget", "0")
    assert run.report.skips("add_one") == skipped("budget")
    assert run.report.kernel("add_one")["timed_launches"] == 3


def test_failed_attempts_are_paid_from_the_budget(gprof):
    options = ["--budget", "0.2", "--kernels", "empty"]
    report = gprof.scenario("launches_beside_a_busy_thread", *options).report
    codes = [each["code"] for each in report["not_measured"] if each["what"] == "source"]
    assert codes.count("budget") >= 90


def test_only_a_few_shapes_of_a_minor_kernel_are_measured(gprof):
    run = gprof.scenario("ten_shapes")
    shapes = run.report.kernel("add_one")["shapes"]
    assert len(shapes) == 10
    assert sum(shape["instructions"] is not None for shape in shapes) == 4
    assert run.report.skips("add_one") == skipped("shape-limit")


def test_a_refused_launch_keeps_its_error(gprof):
    run = gprof.scenario("invalid_launch")
    assert run.stdout == "1\n" + sums(1)
    assert run.report["complete"]
    assert run.report.launches() == {"add_one": 1}
    assert run.report.totals("api_calls", "failed")["cuLaunchKernel"] == 1


def test_a_kernel_whose_duration_shifts_is_measured_again(gprof):
    report = gprof.scenario("strided_later").report
    assert [(each["rule"], each["ratio"]) for each in report.line_warnings()] == [
        ("uncoalesced-global", 8)
    ]
    assert report.launches() == {"read_strided": 40}


@pytest.mark.parametrize("signaller", ["host", "copy", "stream", "thread"])
@pytest.mark.parametrize("options", [[], ["--no-replay"]])
def test_a_waiting_kernel_finishes_and_is_skipped_with_the_reason(gprof, signaller, options):
    run = gprof.scenario(f"waits_for {signaller}", *options)
    assert run.stdout == "sum 4\n" + sums(4)
    assert run.report["complete"]
    waiting = run.report.kernel("wait_for_flag")
    assert waiting["launches"] == 4
    # A launch that waited out the collector's 100 ms of patience has no true duration.
    assert waiting["timed_launches"] == 0 or waiting["max_ns"] < 100_000_000
    assert run.report.skips("wait_for_flag")["source"] in ("may-wait", "deadline")


@pytest.mark.parametrize(("launch", "code"), [("cooperative",) * 2, ("plain", "persistent")])
def test_blocks_that_wait_for_each_other_are_never_instrumented(gprof, launch, code):
    run = gprof.scenario(f"blocks_meet {launch}")
    assert run.stdout == "met\n"
    assert run.report.skips("meet") == skipped(code)


def test_device_output_keeps_its_place(gprof):
    run = gprof.scenario("prints")
    assert run.stdout == "".join(f"host {n}\ndevice {n}\n" for n in range(1, 5)) + sums(4)
    assert run.report.skips("say") == skipped("prints")


def test_a_measured_kernel_prints_once(gprof):
    run = gprof.scenario("prints", "--measure-printing")
    lines = [f"{side} {n}" for side in ("device", "host") for n in range(1, 5)]
    assert sorted(run.stdout.splitlines()) == [*lines, sums(4).strip()]
    assert run.report.skips("say") == {}


@pytest.mark.parametrize("threads", [2, 8])
def test_other_threads_are_neither_lost_nor_counted_in(gprof, threads):
    run = gprof.scenario(f"threads {threads} 2000")
    assert run.stdout == sums(2000) * threads
    assert run.report["complete"]
    assert run.report.launches() == {"add_one": 2000 * threads}
    for shape in run.report.kernel("add_one")["shapes"]:
        assert shape["global_load_sectors"] == 1024 * 4 // 32


def test_threads_that_arrive_during_measurements_are_all_recorded(gprof):
    run = gprof.scenario("sporadic_threads 32 20")
    assert run.stdout == sums(12)
    assert run.report["complete"]
    assert run.report.launches() == {"raise_flag": 32 * 20, "add_one": 12, "empty": 12}


@pytest.mark.stand_in
@pytest.mark.parametrize("fault", ["half-written-record", "unfinished-record"])
def test_a_record_that_cupti_never_finishes_costs_only_its_own_times(gprof, fault):
    gprof.environment["STAND_IN_FAULT"] = fault
    report = gprof.scenario("beside_long_kernel", "--mode", "trace").report
    assert report["complete"]
    assert report.launches() == {"churn": 1, "add_one": 10}
    assert report.kernel("churn")["median_ns"] is None
    assert report.kernel("add_one")["timed_launches"] == 10


@pytest.mark.stand_in
@pytest.mark.parametrize(
    ("fault", "code", "way_out"),
    [
        ("counters-denied", "counters-denied", "NVreg_RestrictProfilingToAdminUsers"),
        ("counters-busy", "counters-busy", "dcgmi"),
        ("cupti-13.5.1", "counters-unsupported", "--cupti"),
    ],
)
def test_without_counters_it_traces_and_names_the_way_out(gprof, fault, code, way_out):
    gprof.environment["STAND_IN_FAULT"] = fault
    run = gprof.scenario("repeat 20 device")
    assert run.stdout == sums(20)
    assert run.report.kernel("add_one")["timed_launches"] == 20
    assert run.report.skips("add_one") == skipped(code)
    assert run.report.notices() == [code]
    assert run.stderr.count(way_out) == 1


@pytest.mark.stand_in
@pytest.mark.parametrize("options", [[], ["--no-replay"]])
@pytest.mark.parametrize(
    ("fault", "code", "words"),
    [
        ("cupti-13.2", "counters-unsupported", "CUPTI 13.2 misreads"),
        ("zeros", "failed", "the counters missed the kernel"),
    ],
)
def test_counters_that_misread_give_no_figure(gprof, fault, code, words, options):
    gprof.environment["STAND_IN_FAULT"] = fault
    run = gprof.scenario("repeat 20 device", *options)
    kernel = run.report.kernel("add_one")
    assert (run.stdout, run.report["complete"]) == (sums(20), True)
    assert run.report.skips("add_one") == {"counters": code}
    assert (kernel["achieved_occupancy"], kernel["global_load_sectors"]) == (None, 1024 * 4 // 32)
    assert words in " ".join(run.stderr.split())


@pytest.mark.stand_in
def test_without_a_checkpoint_it_measures_in_place(gprof):
    gprof.environment["STAND_IN_FAULT"] = "save-fails"
    run = gprof.scenario("repeat 5 device")
    assert run.stdout == sums(5)
    assert run.report["not_measured"] == []
    assert run.report.kernel("add_one")["estimated_launches"] == 2


@pytest.mark.stand_in
def test_a_failed_restore_is_said_loudly_and_ends_replay(gprof):
    gprof.environment["STAND_IN_FAULT"] = "restore-fails"
    run = gprof.scenario("two_kernels", "--quiet")
    assert "CAN'T BE TRUSTED" in run.stderr
    assert run.report.notices() == ["restore-failed"]
    assert "an earlier restore failed" in run.report.reasons()


@pytest.mark.stand_in
def test_device_pointers_are_replayed_where_kernels_can_reach_host_memory(gprof):
    gprof.environment["STAND_IN_FAULT"] = "pageable-access"
    assert gprof.scenario("repeat 1 device").report["not_measured"] == []
    run = gprof.scenario("repeat 1 pageable")
    assert run.stdout == sums(1)
    assert "ordinary host memory" in run.report.reasons()
