"""Work that CUPTI leaves out, or that is easily misread."""

from statistics import median

import pytest

from profiling import PROGRAMS, planted_faults

pytestmark = [pytest.mark.gpu, pytest.mark.quick]


def profile(gprof, case, *options):
    run = gprof.profile([gprof.test_bin / "gpu/unusual", case], *options)
    assert run.report["complete"], run.report["losses"]
    return run


def faults_in(report):
    return {(each["rule"], each["line"]) for each in report["findings"] if each["scope"] != "run"}


@pytest.mark.parametrize(
    ("case", "parent", "total"),
    [
        ("children", "parent", 20),
        ("tail_launches", "relaunching", 100),
    ],
)
def test_work_launched_from_the_device_counts_with_its_parent(gprof, case, parent, total):
    run = profile(gprof, case, "--mode", "trace")
    assert run.stdout == f"sum {total}\n"
    assert run.report.notices() == ["device-launches"]
    assert parent in run.report["notices"][0]["message"]
    assert run.report.kernel(parent)["timed_launches"] == 5
    assert run.report["memsets"]["count"] == 2
    a_round = sum(each["median_ns"] for each in run.report["kernels"])
    assert a_round == pytest.approx(median(run.figures("nanoseconds")), rel=0.05)


def test_a_graph_whose_kernel_launches_kernels_runs_and_is_traced_whole(gprof):
    run = profile(gprof, "children_in_graph")
    assert run.stdout == "sum 25\n"
    assert run.report.notices() == ["whole-graphs"]
    graph, plain = run.report["kernels"]
    assert (plain["label"], plain["timed_launches"]) == ("consumer", 2)
    assert graph["timed_launches"] == 5
    alone = gprof.run(gprof.test_bin / "gpu/unusual", "children_in_graph")
    assert graph["median_ns"] == pytest.approx(median(alone.figures("nanoseconds")), rel=0.05)


def test_such_a_graph_lasts_from_the_copy_that_it_begins_with(gprof):
    run = profile(gprof, "after_a_copy", "--mode", "trace")
    (graph,) = run.report["kernels"]
    assert graph["median_ns"] == pytest.approx(median(run.figures("nanoseconds")), rel=0.1)


def test_such_a_graph_costs_another_thread_no_record(gprof):
    run = profile(gprof, "beside", "--mode", "trace")
    graph, other = run.report["kernels"]
    assert (graph["timed_launches"], run.report["invalid_times"]) == (200, 0)
    assert [other["timed_launches"]] == run.figures("launches")
    assert run.report["memsets"]["count"] == 3


@pytest.mark.parametrize("ending", ["hangs", "queues", "graph_hangs"])
def test_a_kill_keeps_the_times_of_such_a_graph_and_of_the_work_after_it(gprof, ending):
    report = gprof.profile([gprof.test_bin / "gpu/unusual", ending], "--mode", "trace").report
    graph, after = report["kernels"]
    assert (graph["launches"], graph["timed_launches"]) == (5, 5)
    assert (after["label"], after["launches"], after["timed_launches"]) == ("consumer", 20, 20)


def test_a_parents_own_counts_do_not_pass_for_those_of_its_children(gprof):
    report = profile(gprof, "children").report
    assert not faults_in(report)
    assert report.skips("parent")["source"] == "device-launches"
    assert report.kernel("parent")["achieved_occupancy"] is None


def test_a_kernel_that_starts_early_is_not_charged_for_waiting(gprof):
    profile(gprof, "late", "--mode", "trace")
    baseline = gprof.trace.rename(gprof.trace.with_name("late.gprof"))
    report = profile(gprof, "early", "--mode", "trace").report
    producer, consumer = report["kernels"]
    if consumer["waiting_ns"] == 0:
        pytest.skip("this GPU starts no kernel early")
    assert consumer["label"] == "consumer"
    assert consumer["total_ns"] > producer["total_ns"] / 2
    assert consumer["share"] < 0.02
    check = gprof.run(gprof.bin / "gprof-analyze", "check", baseline, gprof.trace)
    assert check.status == 0, check.stdout + check.stderr


def test_the_memory_of_a_graph_is_in_the_peak(gprof):
    (gpu,) = profile(gprof, "graph_memory", "--mode", "trace").report["gpus"]
    assert gpu["peak_memory_bytes"] / 2**20 == pytest.approx(16 + 1 + 256, abs=1)


def test_a_debug_build_is_named_and_gets_no_false_finding(gprof):
    report = profile(gprof, "debug_build").report
    assert report.notices() == ["debug-build"]
    assert faults_in(report) == planted_faults(PROGRAMS / "unoptimised.cu")
