"""The fixture gprof_check, in a pytest of its own."""

import sys
from xml.etree import ElementTree

OPENING = """
import os, sys

def program(stride):
    text = f"import cuda_kernels as k\\nfor _ in range(20): k.strided({stride})()\\nk.wait()"
    return [sys.executable, "-c", text]
"""
FINDINGS = """
def test_clean(gprof_check):
    assert gprof_check.run(program(1)).kernels()["launches"].to_pylist() == [20]

def test_strided(gprof_check):
    gprof_check.run(program(8))

def test_allowed(gprof_check):
    gprof_check.run(program(8), allow=["uncoalesced-global"])

def test_unmeasured(gprof_check):
    gprof_check.run(program(8), options=["--mode", "trace"], strict=True)

def test_no_work(gprof_check):
    gprof_check.run(["true"])

def test_program_fails(gprof_check):
    gprof_check.run(["false"])
"""
BLOCK = """
def test_step(gprof_check, tmp_path):
    from cuda_kernels import strided, wait

    (tmp_path / "own").touch()
    strided(8)(); wait()
    untimed = {"time": "off", "total-time": "off"}
    with gprof_check.block(baseline="baselines/step.gprof", limits=untimed):
        for _ in range(20):
            strided(int(os.environ["STRIDE"]))()
        wait()
    assert (tmp_path / "own").exists()

def test_other():
    with open("other-ran", "a") as file:
        file.write("x")
"""


def failures(programs, tests, *options):
    """The message of each test, or None if it passed."""
    (programs.folder / "test_it.py").write_text(OPENING + tests)
    programs.environment["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    command = [sys.executable, "-m", "pytest", "-p", "gprof_cuda.pytest_plugin", *options]
    print(programs.run(*command, "--junit-xml=results.xml", "--basetemp=temporary").stdout)
    cases = ElementTree.parse(programs.folder / "results.xml").iter("testcase")
    return {case.get("name"): case[0].text if len(case) else None for case in cases}


def test_a_finding_or_a_run_that_shows_nothing_fails(programs):
    found = failures(programs, FINDINGS)
    assert (found["test_clean"], found["test_allowed"]) == (None, None)
    assert found["test_strided"].startswith("Found uncoalesced-global")
    assert "kernels.cu" in found["test_strided"]
    assert "not measured" in found["test_unmeasured"]
    assert "no GPU work" in found["test_no_work"]
    assert "status 1" in found["test_program_fails"]


def test_a_block_is_held_to_its_baseline(programs):
    def step(stride, *options):
        programs.environment["STRIDE"] = str(stride)
        return failures(programs, BLOCK, *options)["test_step"]

    assert "--gprof-update" in step(1)
    assert step(1, "--gprof-update") is None
    programs.trace = programs.folder / "baselines/step.gprof"
    assert programs.report().launches() == {"read_strided": 20}
    assert step(1) is None
    assert "sectors" in step(8)
    assert (programs.folder / "other-ran").read_text() == "x" * 4
