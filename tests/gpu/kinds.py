"""Runs cases of the program in programs/kinds, and checks what every one of them must show."""

import pytest

WARPS = 64 * 256 // 32
# The sectors of one warp, for words side by side and for words a sector apart.
DENSE, STRIDED = 4, 32
# Each gather also reads and writes its sums.
GATHER = STRIDED + DENSE


def command(gprof, *cases):
    return [gprof.test_bin / "gpu/kinds", *cases]


def profile(gprof, cases, *options):
    return gprof.profile(command(gprof, *cases), *options)


def correct_report(run, case):
    lines = run.stdout.splitlines()
    if f"{case} unsupported" in lines:
        pytest.skip("this GPU can't run it")
    assert f"{case} correct" in lines, (run.stdout, run.stderr)
    assert run.report["complete"], run.report["losses"]
    return run.report


def measured(report, name):
    """The kernel, which must have source counts and counters for nearly all of its time."""
    kernel = report.kernel(name)
    shares = kernel["source_share"], kernel["counters_share"]
    reasons = [each for each in report["not_measured"] if each["kernel"] == kernel["name"]]
    assert min(shares) >= 0.95, (shares, reasons)
    assert kernel["achieved_occupancy"] > 0
    assert kernel["timed_launches"] == kernel["launches"]
    return kernel


def sectors(kernel, warps=WARPS):
    """Those that each warp loads and stores."""
    return kernel["global_load_sectors"] / warps, kernel["global_store_sectors"] / warps
