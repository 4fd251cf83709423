"""Every variant gets its expected warnings and no other: recorded, or with --gpu live."""

from dataclasses import replace
from pathlib import Path

import pytest

from gallery import read_variants
from profiling import SOURCE, planted_faults, short_name

RULES_WITH_A_LINE = {
    "uncoalesced-global",
    "bank-conflict",
    "divergent-branch",
    "uneven-lanes",
    "local-memory",
    "atomic-contention",
}
RULES_FROM_COUNTERS = {"constant-divergence", "low-reuse"}


def trace_of(gprof, variant, mode="auto"):
    """On a GPU, the first test that asks for it records it."""
    if not gprof.on_gpu:
        return variant.recording(mode)
    gprof.trace = gprof.folder / f"{variant}.{mode}.gprof"
    if not gprof.trace.exists():
        command = [gprof.bin / "gallery" / variant.program, variant.name]
        ending = gprof.run(*gprof.collector("--no-source", "--mode", mode), *command)
        assert ending.status == 0, ending.stdout + ending.stderr
    return gprof.trace


def report_of(gprof, variant, mode="auto"):
    gprof.trace = trace_of(gprof, variant, mode)
    return gprof.report()


@pytest.fixture(scope="module", params=read_variants(), ids=str)
def variant(request):
    return request.param


@pytest.fixture(scope="module")
def report(shared_gprof, variant):
    return report_of(shared_gprof, variant)


def test_a_variant_gets_its_findings(report, variant):
    warnings = report.warnings()
    rules = [each["rule"] for each in warnings]
    assert report["complete"]
    assert set(rules) - set(variant.justified) == set(variant.warnings)
    if variant.warnings:
        assert rules[0] == variant.warnings[0]

    source = SOURCE / "kernels-under-test" / f"{variant.program}.cu"
    for each in warnings:
        if each["rule"] in RULES_WITH_A_LINE | (RULES_FROM_COUNTERS & set(variant.warnings)):
            assert Path(each["file"]).name == source.name
            assert (each["rule"], each["line"]) in planted_faults(source)


@pytest.mark.gpu
def test_nearly_all_of_its_kernel_time_is_measured(report, variant):
    if not report["time"]["kernel_ns"]:
        pytest.skip("it has no kernel that finished")
    shares = report["time"]["source_share"], report["time"]["counters_share"]
    if variant.name == "one_thread" and shares[0] == 0:
        assert set(report.skips(short_name(report["kernels"][0]["name"])).values()) == {"budget"}
        pytest.xfail("half a second in one thread takes longer to count than the budget allows")
    assert min(shares) >= 0.95, report["not_measured"]


def test_its_addresses_give_the_same_counts_and_lines(gprof, report, variant, request):
    if gprof.on_gpu:
        request.getfixturevalue("addresses_are_built")
    seen = report_of(gprof, variant, "addresses")
    assert seen["complete"]
    unseen = {each["code"] for each in seen["not_measured"] if each["what"] == "source"}
    if gprof.on_gpu:
        # Half a second in one thread would take minutes under the patches.
        assert unseen <= ({"budget"} if variant.name == "one_thread" else set())
    else:
        assert unseen <= {"one-lane", "prints"}  # what recordings of format 1 leave out
    is_scaled_up = any(each["counted_blocks"] for each in [*seen["kernels"], *report["kernels"]])
    counted = report.traffic()
    for shape, traffic in seen.traffic().items():
        assert traffic == pytest.approx(counted[shape], rel=0.01 if is_scaled_up else 0)

    def lines(warnings):
        found = [(each["rule"], each["line"]) for each in warnings]
        return sorted(each for each in found if each[0] not in RULES_FROM_COUNTERS)

    assert lines(seen.line_warnings()) == lines(report.line_warnings())
    strides = {each["stride_bytes"] for each in seen.line_warnings() if each["pattern"]}
    assert strides <= set(variant.strides)
    assert bool(strides) == bool(variant.strides)


@pytest.mark.parametrize("faulty", [each for each in read_variants() if each.fixed_by], ids=str)
def test_a_check_against_its_fix_fails(shared_gprof, faulty):
    gprof = shared_gprof
    traces = [trace_of(gprof, each) for each in (replace(faulty, name=faulty.fixed_by), faulty)]
    ending = gprof.run(gprof.bin / "gprof-analyze", "check", *traces)
    assert ending.status == 1, ending.stdout + ending.stderr
