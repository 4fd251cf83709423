"""Many shapes, many blocks, a long kernel, a large working set and a full GPU."""

import kinds
import pytest
from kinds import DENSE, GATHER, STRIDED, correct_report, measured, sectors

pytestmark = [pytest.mark.gpu, pytest.mark.quick]


def report_of(gprof, case):
    return correct_report(kinds.profile(gprof, [case]), case)


def test_every_size_of_a_sweep_is_measured(gprof):
    shapes = measured(report_of(gprof, "size_sweep"), "sweeping")["shapes"]
    found = {
        each["grid"][0]: (each["timed_launches"], each["global_load_sectors"]) for each in shapes
    }
    grids = [64 * 4**size for size in range(6)]
    assert found == {blocks: (50, blocks * 8 * DENSE) for blocks in grids}


def test_many_short_blocks_get_the_time_that_they_take_alone(gprof):
    (seconds,) = gprof.run(*kinds.command(gprof, "short_blocks")).figures("seconds")
    kernel = measured(report_of(gprof, "short_blocks"), "in_short_blocks")
    assert sectors(kernel, 2**20) == (DENSE, DENSE)
    # Only a kernel that tracing lengthens has an untraced time. Events add some microseconds.
    reported = kernel["untraced_median_ns"] or kernel["median_ns"]
    assert reported == pytest.approx(seconds * 1e9, rel=0.04), kernel["median_ns"]


def test_a_long_kernel_is_counted_on_some_of_its_blocks(gprof, addresses_are_built):
    side = 4096
    report = report_of(gprof, "long_kernel")
    kernel = measured(report, "multiplying")
    # In each step a warp reads a column of one matrix, and one element of the other.
    expected = (side * (STRIDED + 1), STRIDED)
    assert sectors(kernel, side * side // 32) == pytest.approx(expected, rel=1e-3)
    assert 0 < kernel["counted_blocks"] < (side // 32) ** 2
    finding = report.line_warnings()[0]
    assert (finding["rule"], finding["stride_bytes"]) == ("uncoalesced-global", 4 * side)
    assert "scaled up" in finding["message"]


def test_a_working_set_of_40_gb(gprof):
    size = 40 * 2**30
    kernel = measured(report_of(gprof, "large_working_set"), "over_40_gb")
    assert sectors(kernel, size // 16 // 32) == pytest.approx((4 * DENSE, 4 * DENSE), rel=1e-3)
    assert kernel["dram_read_bytes"] == pytest.approx(size, rel=0.1)


def test_a_program_gets_all_the_memory_that_was_free(gprof):
    report = report_of(gprof, "full_memory")
    for name in ("before_filling", "after_filling"):
        assert sectors(measured(report, name)) == (GATHER, DENSE)
