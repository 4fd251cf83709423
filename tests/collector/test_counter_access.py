"""Counters that are denied, held or wrong, and CUPTIs of other releases."""

import pytest

from marks import stand_in
from profiling import sums
from replays import ADD_ONE_SECTORS

pytestmark = stand_in


@pytest.mark.parametrize("cupti", ["cupti-12.6", "cupti-13.5", "newer-cupti"])
def test_a_cupti_of_another_release_than_the_driver_measures_everything(gprof, cupti):
    gprof.environment["STAND_IN_FAULT"] = cupti
    run = gprof.scenario("repeat 3 device")
    assert run.stdout == sums(3)
    assert run.report["complete"]
    assert run.report.launches() == {"add_one": 3}
    assert run.report["not_measured"] == []


@pytest.mark.parametrize("fault", ["half-written-record", "unfinished-record"])
def test_a_record_that_cupti_never_finishes_costs_only_its_own_times(gprof, fault):
    gprof.environment["STAND_IN_FAULT"] = fault
    report = gprof.scenario("beside_long_kernel", "--mode", "trace").report
    assert report["complete"]
    assert report.launches() == {"churn": 1, "add_one": 10}
    assert report.kernel("churn")["median_ns"] is None
    assert report.kernel("add_one")["timed_launches"] == 10


@pytest.mark.usefixtures("addresses_are_built")
@pytest.mark.parametrize(
    ("code", "way_out"),
    [("counters-denied", "NVreg_RestrictProfilingToAdminUsers"), ("counters-busy", "dcgmi")],
)
def test_without_counters_one_run_gives_the_three_findings_and_the_way_out(gprof, code, way_out):
    gprof.environment["STAND_IN_FAULT"] = code
    run = gprof.scenario("three_faults")
    assert {each["kernel"]: (each["rule"], each["ratio"]) for each in run.report.warnings()} == {
        "read_strided": ("uncoalesced-global", 8),
        "read_column": ("bank-conflict", 32),
        "split_by_lane": ("divergent-branch", 2),
    }
    assert run.report.skips("read_strided") == {"counters": code}
    assert run.report.notices() == [code]
    assert run.stderr.count(way_out) == 1


@pytest.mark.usefixtures("addresses_are_built")
def test_with_neither_counters_nor_sanitizer_it_traces_and_names_both(gprof):
    gprof.environment["STAND_IN_FAULT"] = "counters-denied"
    run = gprof.scenario("repeat 20 device", "--sanitizer", __file__)
    assert run.stdout == sums(20)
    assert run.report.kernel("add_one")["timed_launches"] == 20
    assert run.report.skips("add_one").keys() == {"counters", "source"}
    assert sorted(run.report.notices()) == ["counters-denied", "sanitizer-unusable"]


def test_counters_that_misread_give_no_figure(gprof):
    gprof.environment["STAND_IN_FAULT"] = "zeros"
    run = gprof.scenario("repeat 20 device")
    kernel = run.report.kernel("add_one")
    assert (run.stdout, run.report["complete"]) == (sums(20), True)
    assert run.report.skips("add_one") == {"counters": "failed"}
    assert (kernel["achieved_occupancy"], kernel["global_load_sectors"]) == (None, ADD_ONE_SECTORS)
    assert "the counters missed the kernel" in " ".join(run.stderr.split())


@pytest.mark.usefixtures("addresses_are_built")
def test_a_cupti_that_crashes_in_source_counts_gives_way_to_the_sanitizer(gprof):
    gprof.environment["STAND_IN_FAULT"] = "source-crashes"
    run = gprof.scenario("steady 5000 8")
    assert (run.status, run.report["complete"]) == (0, True)
    assert run.report["time"]["counters_share"] == 1
    assert run.report["not_measured"] == []
