"""--mode addresses against arithmetic and against the default mode, and under real frameworks."""

import re

import kinds
import pytest
from kinds import DENSE, WARPS, correct_report, measured, sectors

from marks import needs
from profiling import PROGRAMS, SOURCE, TRAFFIC, planted_faults, python, short_name

pytestmark = [pytest.mark.gpu, pytest.mark.usefixtures("addresses_are_built")]
ADDRESSES = ["--mode", "addresses"]
LANES = ["uneven_loop", "early_return", "aggregated_atomic"]


def counts(report):
    return {
        short_name(each["name"]): {key: each[key] for key in [*TRAFFIC, "divergent_branches"]}
        for each in report["kernels"]
    }


def faulty_lines(report):
    """Whatever their severity, which stalls decide where there are counters."""
    rules = ("uncoalesced-global", "divergent-branch", "uneven-lanes")
    found = [(each["rule"], each["line"]) for each in report["findings"]]
    return sorted(each for each in found if each[0] in rules)


def warned_lines(report):
    return sorted((each["rule"], each["line"]) for each in report.line_warnings())


@pytest.mark.quick
@pytest.mark.parametrize(
    ("program", "strides"),
    [
        ("known_answers", {"load_strided": 32, "shared_stride<32>": 128}),
        ("tour", {"weigh_structs": 32, "transpose_conflicting": 128}),
    ],
)
def test_counts_and_findings_equal_the_default_modes(gprof, program, strides):
    counted = gprof.profile([gprof.bin / program]).report
    seen = gprof.profile([gprof.bin / program], *ADDRESSES).report
    assert seen["time"]["source_share"] == counted["time"]["source_share"] == 1
    assert counts(seen) == counts(counted)
    assert warned_lines(seen) == warned_lines(counted)
    assert set(warned_lines(seen)) >= planted_faults(SOURCE / f"kernels-under-test/{program}.cu")
    for report in (counted, seen):
        wasteful = (each for each in report.line_warnings() if each["access"])
        assert {short_name(each["kernel"]): each["stride_bytes"] for each in wasteful} == strides


@pytest.fixture(scope="module")
def lanes(shared_gprof):
    return kinds.profile(shared_gprof, LANES)


@pytest.mark.quick
def test_an_uneven_loop_splits_a_warp_whenever_lanes_leave(lanes):
    kernel = measured(correct_report(lanes, "uneven_loop"), "looping_unevenly")
    assert sectors(kernel) == (4 + 3 + 2 + 1, DENSE)
    assert kernel["divergent_branches"] == 3 * WARPS


@pytest.mark.quick
def test_lanes_that_return_early_move_nothing(lanes):
    kernel = measured(correct_report(lanes, "early_return"), "returning_early")
    assert sectors(kernel) == (8 + 1, 1)


@pytest.mark.quick
def test_a_warp_aggregated_atomic_is_no_polling(lanes):
    kernel = measured(correct_report(lanes, "aggregated_atomic"), "keeping_even")
    trips = 16 * WARPS
    assert sectors(kernel, trips) == (DENSE, DENSE / 2)
    assert kernel["global_atomic_sectors"] == trips


@pytest.mark.quick
def test_uneven_lanes_count_the_same_in_both_modes(gprof, lanes):
    run = kinds.profile(gprof, LANES, *ADDRESSES)
    assert (run.status, run.report["time"]["source_share"]) == (0, 1)
    assert counts(run.report) == counts(lanes.report)
    assert faulty_lines(run.report) == faulty_lines(lanes.report) != []


def costs_by_instruction(gprof, *options):
    """For each kernel, the actual and ideal counts of its accesses, in their order."""
    run = gprof.profile([gprof.test_bin / "gpu/random_accesses"], "--budget", 60, *options)
    assert run.status == 0
    assert run.report.kernel("hoard")[TRAFFIC[0]] > 0
    listing = gprof.run(gprof.bin / "gprof-analyze", "report", gprof.trace, "--instructions", "acc")
    costs = {}
    for kernel in re.split(r"^(?=access)", listing.stdout, flags=re.MULTILINE)[1:]:
        unit = "sector" if "(Space)0" in kernel.partition("\n")[0] else "wavefront"
        costs[kernel.partition(" (grid")[0]] = re.findall(rf"(\d+) {unit}s?, ideal (\d+)", kernel)
    return run.stdout.splitlines(), costs


def test_random_accesses_cost_the_same_in_both_modes(gprof):
    patterns, counted = costs_by_instruction(gprof)
    _, seen = costs_by_instruction(gprof, *ADDRESSES)
    assert len(counted) == 21
    for kernel, costs in counted.items():
        # With idle lanes, the default mode merges the phases of this load by rules of its own.
        is_16_byte_shared_load = "(Space)1, (Action)0, 16>" in kernel
        for pattern, theirs, ours in zip(patterns, costs, seen[kernel], strict=True):
            assert ours == theirs or (is_16_byte_shared_load and "-1" in pattern), (kernel, pattern)


@needs("torch")
@pytest.mark.parametrize("style", ["eager", "graph"])
def test_pytorch_is_unchanged(gprof, style):
    run = gprof.profile_unchanged(python("torch_training.py", "--style", style), *ADDRESSES)
    assert run.report["complete"]
    assert run.report.line_warnings() == []
    assert run.report["time"]["source_share"] >= 0.95


@needs("triton")
def test_triton_is_unchanged_and_its_stride_is_named(gprof):
    run = gprof.profile_unchanged(python("triton_kernels.py"), *ADDRESSES)
    (finding,) = run.report.line_warnings()
    assert {(finding["rule"], finding["line"])} == planted_faults(PROGRAMS / "triton_kernels.py")
    assert finding["stride_bytes"] == 32
