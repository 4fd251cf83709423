"""Every variant gets its expected warnings and no other: recorded, or with --gpu live."""

from pathlib import Path

import pytest

from gallery import read_variants
from profiling import SOURCE, planted_faults

RULES_WITH_A_LINE = {
    "uncoalesced-global",
    "bank-conflict",
    "divergent-branch",
    "uneven-lanes",
    "local-memory",
}


def report_of(gprof, variant):
    if not gprof.on_gpu:
        gprof.trace = variant.recording
        return gprof.report()
    run = gprof.profile([gprof.bin / "gallery" / variant.program, variant.name], "--no-source")
    assert run.status == 0, run.stdout
    return run.report


@pytest.mark.parametrize("variant", read_variants(), ids=str)
def test_a_variant_gets_its_findings(gprof, variant):
    report = report_of(gprof, variant)
    warnings = report.warnings()
    rules = [each["rule"] for each in warnings]
    assert report["complete"]
    assert set(rules) - set(variant.justified) == set(variant.warnings)
    if variant.warnings:
        assert rules[0] == variant.warnings[0]

    source = SOURCE / "kernels-under-test" / f"{variant.program}.cu"
    for each in warnings:
        if each["rule"] in RULES_WITH_A_LINE:
            assert Path(each["file"]).name == source.name
            assert (each["rule"], each["line"]) in planted_faults(source)
