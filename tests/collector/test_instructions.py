"""Stall samples, and the machine code that is kept beside the counts."""

import os
import shutil

import pytest

from profiling import sums
from replays import skipped


def instructions(gprof, kernel):
    ending = gprof.run(gprof.bin / "gprof-analyze", "report", gprof.trace, "--instructions", kernel)
    assert ending.status == 0, ending.stderr
    return ending.stdout


@pytest.mark.parametrize("fault", ["", pytest.param("cupti-12.6", marks=pytest.mark.stand_in)])
def test_mode_stalls_samples_stalls_and_nothing_else(gprof, fault):
    gprof.environment["STAND_IN_FAULT"] = fault
    run = gprof.scenario("steady 5000 8", "--mode", "stalls", "--kernels", "read_strided")
    assert run.report.kernel("read_strided")["timed_launches"] == 10
    assert run.report.skips("read_strided") == skipped("mode-stalls")
    assert run.report.skips("churn")["stalls"] == "filtered"
    assert "long_scoreboard" in instructions(gprof, "read_strided")


@pytest.mark.stand_in
def test_denied_sampling_names_the_way_out(gprof):
    gprof.environment["STAND_IN_FAULT"] = "counters-denied"
    run = gprof.scenario("repeat 3 device", "--mode", "stalls")
    assert run.stdout == sums(3)
    assert run.report.notices() == ["counters-denied"]


def test_machine_code_is_kept_where_nvdisasm_is_there(gprof):
    if not shutil.which("nvdisasm"):
        pytest.skip("needs nvdisasm")
    gprof.scenario("repeat 1 device")
    assert "R1, c[0x0]" in instructions(gprof, "add_one")  # every kernel's first instruction
    assert os.listdir(gprof.folder) == [gprof.trace.name]


@pytest.mark.stand_in
@pytest.mark.parametrize(
    ("script", "options", "kept"),
    [
        ("printf '.text.add_one:\\n.L_x_0:\\n /*0000*/ @P0 BRA `(.L_x_0) ;\\n'", [], True),
        ("printf '.text.add_one:\\n /*0000*/ @P0 BRA 0x0 ;\\n'", ["--no-source"], False),
        ("echo broken >&2; exit 1", [], False),
    ],
)
def test_a_stand_in_for_nvdisasm(gprof, script, options, kept):
    program = gprof.folder / "nvdisasm"
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    gprof.environment["PATH"] = f"{gprof.folder}:{os.environ['PATH']}"
    run = gprof.scenario("repeat 1 device", "--quiet", *options)
    assert (run.status, run.stderr) == (0, "")
    assert ("@P0 BRA 0x0" in instructions(gprof, "add_one")) == kept
