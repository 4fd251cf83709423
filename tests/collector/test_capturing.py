"""Capturing: whatever a kernel uses, it is measured, and the program can't tell."""

import signal

import pytest

from marks import quick, stand_in
from profiling import sums
from replays import ADD_ONE_SECTORS, SCATTERED_SECTORS, ratios, skipped, small_budget


@pytest.mark.parametrize(
    "memory", ["device", pytest.param("pinned", marks=quick), "managed", "pool", "crowded"]
)
def test_a_kernel_launched_once_gets_a_true_time_and_its_counts(gprof, memory):
    run = gprof.scenario(f"repeat 1 {memory}")
    kernel = run.report.kernel("add_one")
    assert (run.status, run.stdout) == (0, sums(1))
    assert run.report["complete"]
    assert run.report["not_measured"] == []
    assert (kernel["launches"], kernel["timed_launches"]) == (1, 1)
    assert kernel["global_load_sectors"] == ADD_ONE_SECTORS
    assert 0 < kernel["achieved_occupancy"] <= 1


def test_memory_is_reached_through_pointers_in_memory(gprof):
    run = gprof.scenario("through_a_table")
    assert run.stdout == sums(1)
    assert run.report["not_measured"] == []
    assert run.report.kernel("add_through")["replayed_on"] == "before"


@stand_in
def test_a_replay_never_reaches_ordinary_host_memory(gprof):
    gprof.environment["STAND_IN_FAULT"] = "pageable-access"
    assert gprof.scenario("repeat 1 device").report["not_measured"] == []
    run = gprof.scenario("repeat 1 pageable")
    assert run.stdout == sums(1)
    assert run.report.skips("add_one").keys() == {"counters", "source"}


def test_capturing_leaves_nothing_of_its_own_in_the_trace(gprof):
    def work(report):
        tables = ("copies", "api_calls", "syncs")
        memory = report["gpus"][0]["peak_memory_bytes"]
        return report.launches(), report["memsets"]["count"], memory, *map(report.totals, tables)

    traced = gprof.scenario("two_kernels", "--mode", "trace").report
    assert work(gprof.scenario("two_kernels").report) == work(traced)
    assert traced.launches() == {"add_one": 1, "churn": 1}
    assert traced.skips("add_one") == skipped("mode-trace")


def test_a_refused_launch_keeps_its_error(gprof):
    run = gprof.scenario("invalid_launch")
    assert run.stdout == "1\n" + sums(1)
    assert run.report["complete"]
    assert run.report.launches() == {"add_one": 1}
    assert run.report.totals("api_calls", "failed")["cuLaunchKernel"] == 1


@pytest.mark.parametrize("fate", ["keeps", "frees-other"])
def test_a_program_that_times_itself_is_captured_after_its_timing(gprof, fate):
    kernel = gprof.scenario(f"times_itself {fate}").report.kernel("read_by_index")
    assert (kernel["replayed_on"], kernel["global_load_sectors"]) == ("later", SCATTERED_SECTORS)


@pytest.mark.parametrize("timing", ["whole", "laps"])
def test_a_signal_inside_a_timing_costs_no_finding(gprof, timing):
    ending = gprof.run(*gprof.collector(), *gprof.program(f"is_ended_inside_a_timing {timing}"))
    assert ending.status == -signal.SIGTERM
    assert ratios(gprof.report()) == [("uncoalesced-global", 8)]


@stand_in
def test_two_ints_are_not_taken_for_a_host_pointer(gprof):
    gprof.environment["STAND_IN_FAULT"] = "logs-counting"
    gprof.scenario("has_scalars_like_an_address")
    counted = (gprof.folder / "counted").read_text().split()
    assert counted.count("churn_guarded") == 2 * (1 + 4)  # the first pass, and the further ones


@pytest.mark.parametrize("fate", ["frees", "overwrites"])
def test_memory_that_is_gone_by_then_gives_the_true_counts_or_none(gprof, fate):
    report = gprof.scenario(f"times_itself {fate}").report
    outcome = report.kernel("read_by_index")["global_load_sectors"], report.skips("read_by_index")
    assert outcome in ((SCATTERED_SECTORS, {}), (None, skipped("unverified")))


@pytest.mark.parametrize(
    ("kind", "kernel", "excess"), [("strided", "read_strided", 8), ("indexed", "read_by_index", 9)]
)
def test_much_memory_gives_the_true_counts_or_none(gprof, kind, kernel, excess):
    mib, budget = (2048, 5) if gprof.on_gpu else (64, 2)
    report = gprof.scenario(f"has_much_memory {mib} {kind}", "--budget", budget).report
    outcome = report.kernel(kernel)["global_load_sectors"], report.skips(kernel).get("source")
    assert outcome in ((excess * mib * 2**20 // 32, None), (None, "unverified"), (None, "budget"))


def test_kernels_that_overlap_still_do(gprof):
    time = gprof.scenario("overlaps", *small_budget(gprof, 2)).report["time"]
    assert time["in_kernels_ns"] < 0.9 * time["kernel_ns"]


@pytest.mark.parametrize(
    "signaller", [pytest.param("host", marks=quick), "copy", "stream", "thread"]
)
def test_a_waiting_kernel_finishes_and_is_skipped_with_the_reason(gprof, signaller):
    run = gprof.scenario(f"waits_for {signaller}", *small_budget(gprof, 8))
    assert run.stdout == "sum 4\n" + sums(4)
    assert run.report["complete"]
    assert run.report.kernel("wait_for_flag")["timed_launches"] == 4
    assert run.report.skips("wait_for_flag") == skipped("needs-peer")
    assert run.report.kernel("add_one")["global_load_sectors"] == ADD_ONE_SECTORS


@pytest.mark.parametrize("launch", ["cooperative", "plain"])
def test_blocks_that_wait_for_each_other_are_measured(gprof, launch):
    run = gprof.scenario(f"blocks_meet {launch}")
    assert run.stdout == "met\n"
    assert run.report.kernel("meet")["timed_launches"] == 4
    assert run.report.kernel("meet")["achieved_occupancy"] > 0


def test_a_collective_is_skipped_with_the_reason(gprof):
    report = gprof.scenario("reduces_with_peers").report
    assert report.skips("ncclDevKernel_AllReduce") == skipped("needs-peer")
    assert report.skips("add_one") == {}


def test_a_kernel_that_prints_is_measured_and_its_output_keeps_its_place(gprof):
    run = gprof.scenario("prints")
    assert run.stdout == "".join(f"host {n}\ndevice {n}\n" for n in range(1, 5)) + sums(4)
    assert "device 1" not in run.stderr
    assert run.report.kernel("say")["achieved_occupancy"] > 0
    assert run.report.line_warnings() == []  # its arguments lie in local memory
    assert run.report.kernel("add_one")["replayed_on"] == "later"


def test_measure_printing_captures_behind_a_kernel_that_prints(gprof):
    run = gprof.scenario("prints", "--measure-printing")
    lines = [f"{side} {n}" for side in ("device", "host") for n in range(1, 5)]
    assert sorted(run.stdout.splitlines()) == [*lines, sums(4).strip()]
    assert run.report.kernel("add_one")["replayed_on"] == "before"


@pytest.mark.parametrize("threads", [2, pytest.param(8, marks=quick)])
def test_other_threads_are_neither_lost_nor_counted_in(gprof, threads):
    run = gprof.scenario(f"threads {threads} 2000")
    assert run.stdout == sums(2000) * threads
    assert run.report["complete"]
    assert run.report.launches() == {"add_one": 2000 * threads}
    sectors = [shape["global_load_sectors"] for shape in run.report.kernel("add_one")["shapes"]]
    assert sectors == [ADD_ONE_SECTORS] * min(threads, 4)


def test_threads_that_arrive_during_captures_are_all_recorded(gprof):
    run = gprof.scenario("sporadic_threads 32 20")
    assert run.stdout == sums(12)
    assert run.report["complete"]
    assert run.report.launches() == {"raise_flag": 32 * 20, "add_one": 12, "empty": 12}
