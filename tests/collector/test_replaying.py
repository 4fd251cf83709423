"""Replaying: what one run gives, which launches it speaks for, and replays that go wrong."""

import os

import pytest

from marks import quick, stand_in
from profiling import sums
from replays import (
    ADD_ONE_SECTORS,
    SCATTERED_SECTORS,
    WIDE_SECTORS,
    ratios,
    replay_processes,
    skipped,
    small_budget,
)


@quick
@pytest.mark.usefixtures("addresses_are_built")
def test_one_run_gives_counts_counters_stalls_and_addresses(gprof):
    run = gprof.profile_unchanged(gprof.program("steady 5000 8"))
    kernel = run.report.kernel("read_strided")
    (finding,) = run.report.line_warnings()
    assert (finding["rule"], finding["ratio"]) == ("uncoalesced-global", 8)
    assert finding["stride_bytes"] == 8 * 4
    assert kernel["global_load_sectors"] == 8 * WIDE_SECTORS
    assert 0 < kernel["achieved_occupancy"] <= 1
    assert kernel["stalls"]
    assert min(kernel["source_share"], kernel["counters_share"]) > 0.8  # the first may run cold
    assert os.listdir(gprof.folder) == [gprof.trace.name]
    assert replay_processes(gprof) == []


@quick
def test_further_passes_read_the_other_units_and_the_traffic(gprof):
    for kernel in gprof.scenario("steady 5000 8").report["kernels"]:
        assert {unit for unit, busy in kernel["busy"].items() if busy is None} <= {"dram"}
        assert kernel["memory"]["l2_read_bytes"] is not None
        assert kernel["further_counters_reason"] is None


@stand_in
def test_further_passes_fall_back_on_cuptis_own_replay(gprof):
    gprof.environment["STAND_IN_FAULT"] = "one-pass-in-user-replay"
    kernels = gprof.scenario("steady 5000 8").report["kernels"]
    assert [kernel["busy"]["sfu"] for kernel in kernels] == [0.5] * 3


@stand_in
def test_a_crash_in_a_further_pass_costs_only_its_figures(gprof):
    gprof.environment["STAND_IN_FAULT"] = "further-counters-crash"
    report = gprof.scenario("steady 5000 8").report
    assert (report["not_measured"], report["notices"]) == ([], [])
    assert ratios(report) == [("uncoalesced-global", 8)]
    kernel = report.kernel("read_strided")
    assert (kernel["busy"]["l1"], kernel["busy"]["sfu"]) == (0.5, None)
    assert "crashed" in kernel["further_counters_reason"]


@quick
def test_a_long_launch_after_a_warm_up_keeps_its_true_time(gprof):
    run = gprof.scenario("warms_up 10000")
    kernel = run.report.kernel("churn_widely")
    assert run.stdout == sums(100)
    assert run.report.launches() == {"churn_widely": 2, "add_one": 100}
    assert (kernel["timed_launches"], kernel["estimated_launches"]) == (2, 0)
    assert kernel["max_ns"] > 20 * kernel["min_ns"]  # it does 10,000 times the rounds
    assert kernel["source_share"] > 0.95


@pytest.mark.usefixtures("addresses_are_built")
def test_of_a_long_kernel_some_blocks_are_counted(gprof):
    kernel = gprof.scenario("warms_up 100000", *small_budget(gprof, 3)).report.kernel(
        "churn_widely"
    )
    assert 0 < kernel["counted_blocks"] < 2**22 // 256
    assert kernel["global_load_sectors"] == WIDE_SECTORS


@pytest.mark.parametrize("shapes", [6, 60])
def test_the_costliest_shape_of_a_sweep_is_measured(gprof, shapes):
    kernel = gprof.scenario(f"sweep {shapes}").report.kernel("churn")
    (costliest,) = (each for each in kernel["shapes"] if each["grid"][0] == shapes)
    assert len(kernel["shapes"]) == shapes
    assert costliest["achieved_occupancy"] is not None
    assert kernel["counters_share"] > 0.95


def test_a_kernel_whose_argument_changes_is_judged_by_its_costly_launches(gprof):
    report = gprof.scenario("strided_later").report
    assert ratios(report) == [("uncoalesced-global", 8)]
    assert report.launches() == {"read_strided": 40}


@quick
def test_a_kernel_whose_data_changes_is_captured_again(gprof):
    kernel = gprof.scenario("indices_change").report.kernel("read_by_index")
    # One launch in 40 reads in order.
    assert kernel["global_load_sectors"] == pytest.approx(SCATTERED_SECTORS, rel=1 / 40)
    assert kernel["source_share"] > 0.9


def test_a_step_number_does_not_make_each_launch_a_class_of_its_own(gprof):
    kernel = gprof.scenario("counts_steps 300").report.kernel("raise_flag")
    assert kernel["launches"] == 300
    assert kernel["source_share"] > 0.9


@quick
def test_a_watchdog_spoils_neither_the_result_nor_the_counts(gprof):
    run = gprof.scenario("has_a_watchdog")
    assert run.stdout == "sum 3\n"
    assert run.report.skips("churn_guarded") == {"source": "unverified"}
    assert run.report.kernel("churn_guarded")["global_load_sectors"] is None


@stand_in
def test_a_brief_kernel_whose_first_replay_is_late_is_not_taken_for_a_long_one(gprof):
    gprof.environment["STAND_IN_FAULT"] = "replay-starts-late"
    report = gprof.scenario("repeat 3 device", "--budget", "2").report
    assert report.skips("add_one") == {}


@stand_in
def test_a_kernel_that_tracing_lengthens_gets_its_untraced_time(gprof):
    gprof.environment["STAND_IN_FAULT"] = "slow-tracing"
    kernel = gprof.scenario("steady 1 1").report.kernel("read_strided")
    assert kernel["median_ns"] == 30_000 + 2**22 // 256 // 4
    assert kernel["untraced_median_ns"] == pytest.approx(30_000, abs=10)


@stand_in
@pytest.mark.parametrize(
    ("fault", "code"),
    [
        ("replay-crashes", "replay-crashed"),
        ("replay-hangs", "replay-hung"),
        ("replay-faults", "replay-faulted"),
    ],
)
def test_a_replay_that_fails_costs_only_that_kernels_figures(gprof, fault, code):
    gprof.environment["STAND_IN_FAULT"] = fault
    run = gprof.scenario("two_kernels")
    assert (run.status, run.stdout, run.report["complete"]) == (0, "sum 1025\n", True)
    assert run.report.skips("add_one") == skipped(code)
    assert run.report.kernel("add_one")["timed_launches"] == 1
    assert run.report.skips("churn") == {}
    assert run.report.notices() == []
    assert replay_processes(gprof) == []


@stand_in
def test_addresses_that_are_taken_give_no_figure(gprof):
    gprof.environment["STAND_IN_FAULT"] = "addresses-taken"
    run = gprof.scenario("repeat 1 device")
    assert run.stdout == sums(1)
    assert run.report.skips("add_one") == skipped("address-taken")


def test_no_replay_runs_nothing_twice(gprof):
    gprof.environment["STAND_IN_FAULT"] = "replay-freezes"
    run = gprof.scenario("repeat 3 device", "--no-replay")
    assert run.stdout == sums(3)
    assert run.report.kernel("add_one")["timed_launches"] == 3
    assert run.report.skips("add_one") == skipped("no-replay")
    assert not run.report["time"]["replay_ns"]
    assert os.listdir(gprof.folder) == [gprof.trace.name]


@pytest.mark.parametrize("words", [pytest.param("faults_unnoticed", marks=quick), "faults"])
def test_a_kernel_that_faults_comes_first_and_fails_the_check(gprof, words):
    report = gprof.profile(gprof.program(words)).report
    analyze = gprof.bin / "gprof-analyze"
    assert report.notices()[0] == "kernel-fault"
    message = report["notices"][0]["message"]
    assert "CUDA_ERROR_" in message
    assert "kernel fault " in message  # its name
    text = gprof.run(analyze, "report", gprof.trace).stdout
    assert text.index("CUDA_ERROR_") < text.index("GPU busy")
    assert report.kernel("add_one")["global_load_sectors"] == ADD_ONE_SECTORS
    check = gprof.run(analyze, "check", gprof.trace, gprof.trace)
    assert check.status not in (0, 1)
    assert "fault" in check.stderr
