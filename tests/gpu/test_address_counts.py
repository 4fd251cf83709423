"""--mode addresses against arithmetic and against the default mode, and under real frameworks."""

import re

import pytest

from marks import needs
from profiling import PROGRAMS, TRAFFIC, planted_faults, python, short_name

pytestmark = [pytest.mark.gpu, pytest.mark.usefixtures("addresses_are_built")]
ADDRESSES = ["--mode", "addresses"]


def test_the_known_answers_equal_the_default_modes(gprof):
    program = [gprof.bin / "known_answers"]
    counted, seen = gprof.profile(program).report, gprof.profile(program, *ADDRESSES).report
    assert seen.traffic() == counted.traffic()
    assert len(seen.traffic()) == 9
    found = {short_name(each["kernel"]): each["stride_bytes"] for each in seen.warnings()}
    assert found == {"load_strided": 32, "shared_stride<32>": 128}


def costs_by_instruction(gprof, *options):
    """For each kernel, the actual and ideal counts of its accesses, in their order."""
    run = gprof.profile([gprof.test_bin / "gpu/random_accesses"], *options)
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
    kernels = run.report["kernels"]
    assert sum(each[TRAFFIC[0]] is not None for each in kernels) > 0.9 * len(kernels)


@needs("triton")
def test_triton_is_unchanged_and_its_stride_is_named(gprof):
    run = gprof.profile_unchanged(python("triton_kernels.py"), *ADDRESSES)
    (finding,) = run.report.line_warnings()
    assert {(finding["rule"], finding["line"])} == planted_faults(PROGRAMS / "triton_kernels.py")
    assert finding["stride_bytes"] == 32
