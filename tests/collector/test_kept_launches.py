"""--keep-launch and gprof-replay."""

import json
import os
import re
import resource
import shutil
import struct

import pytest

from marks import quick, stand_in
from profiling import SOURCE, Report, sums

EDITED = SOURCE / "tests/collector/programs/edited_kernels.cu"
# How many of 1/3 to 1024/3 change in their last bit if they are products with a rounded 1/3.
ROUNDED = sum(
    struct.pack("f", n / 3) != struct.pack("f", n * struct.unpack("f", struct.pack("f", 1 / 3))[0])
    for n in range(1, 1025)
)


def keep(gprof, scenario, pattern, *options):
    command = gprof.collector("--keep-launch", pattern, "--mode", "trace", *options)
    gprof.trace.unlink(missing_ok=True)
    return gprof.run(*command, *gprof.program(scenario))


def launch_files(gprof):
    return sorted(each.name for each in gprof.folder.glob("*.launch*"))


def replay(gprof, *words):
    ending = gprof.run(gprof.bin / "gprof-replay", *words)
    print(ending.stdout, ending.stderr)  # shown if the test fails
    return ending


def try_kernel(gprof, file, name, *options):
    edited = EDITED if gprof.on_gpu else gprof.test_bin / "edited_kernels.cubin"
    return replay(gprof, file, "--with", edited, "--kernel", name, "--outputs-only", *options)


@pytest.fixture(scope="module")
def third(shared_gprof):
    """It writes a third of each of the numbers 1 to 1,024 over zeros."""
    assert keep(shared_gprof, "takes_thirds fresh", "third").stdout == "third 3.000000\n"
    return shared_gprof.folder / "third.launch"


@quick
def test_keeping_changes_neither_the_program_nor_what_is_measured(gprof):
    run = gprof.profile_unchanged(gprof.program("takes_thirds timed"), "--keep-launch", "thi")
    assert run.report.kernel("third")["source_share"] == 1
    assert launch_files(gprof) == ["third.launch"]
    assert (gprof.folder / "third.launch").stat().st_mode & 0o777 == 0o600
    assert "holds your program's data" in run.stderr
    # Even inside the program's own timing, it is taken before the launch.
    alone = replay(gprof, "third.launch")
    assert (alone.status, alone.stderr) == (0, "")
    assert alone.stdout.startswith("third, grid 4x1x1, block 256x1x1\n")
    assert re.search(r"Alone on this .*: \d.* us.*\nIn the program: \d.* us", alone.stdout)


def test_a_file_that_exists_is_replaced_only_by_force(gprof):
    (gprof.folder / "third.launch").write_text("mine")
    keep(gprof, "takes_thirds fresh", "third")
    assert (gprof.folder / "third.launch").read_text() == "mine"
    keep(gprof, "takes_thirds fresh", "third", "--force")
    assert launch_files(gprof) == ["third.2.launch", "third.launch"]
    assert replay(gprof, "third.launch", "--repeat", 2).status == 0


def test_the_costliest_shapes_are_kept_first(gprof):
    ending = keep(gprof, "sweep 6", "churn")
    assert re.search(r"kept churn, grid 6x1x1, block 1x1x1 as \S*churn.launch\n", ending.stderr)
    assert len(launch_files(gprof)) == 4
    assert "2 more were left out" in ending.stderr


def test_a_pattern_that_matches_nothing_is_told(gprof):
    ending = keep(gprof, "through_a_table", "absent")
    assert (ending.status, ending.stdout, launch_files(gprof)) == (0, sums(1), [])
    assert "no recorded kernel matches" in ending.stderr


def test_a_launch_that_faulted_faults_again(gprof):
    keep(gprof, "faults_unnoticed", "fault")
    ending = replay(gprof, "fault.launch")
    assert (ending.status, "faulted with CUDA_ERROR" in ending.stderr) == (1, True)


@pytest.mark.parametrize(
    ("scenario", "kernel", "line"),
    [("through_a_table", "add_through", "memory at 0x"), ("graph 3 0", "add_one", "argument 1")],
)
def test_pointers_in_memory_and_a_graphs_nodes_can_be_tried(gprof, scenario, kernel, line):
    keep(gprof, scenario, kernel)
    ending = replay(gprof, f"{kernel}.launch", "--grid", 8, "--block", 128, "--outputs-only")
    assert ending.status == 0
    assert f"After:  {kernel}, grid 8x1x1, block 128x1x1" in ending.stdout
    assert f"Outputs agree: they are identical.\n  {line}" in ending.stdout


@quick
def test_an_edit_is_built_compared_and_profiled(gprof, third):
    scratch = gprof.folder / "scratch"
    scratch.mkdir()
    gprof.environment["TMPDIR"] = str(scratch)
    source = shutil.copy(EDITED, gprof.folder / "-my edit; 1.cu")
    ending = replay(gprof, third, f"--with={source}", "--kernel", "in_order", "-o", "tried")
    assert (ending.status, ending.stderr) == (0, "")
    assert "Outputs agree: they are identical.\n  argument 2 (float*): identical\n" in ending.stdout
    assert "third to third_in_order" in ending.stdout
    assert "sectors over ideal from 8.0x to 1.00x" in ending.stdout
    assert "time of the run" not in ending.stdout
    assert os.listdir(scratch) == []

    def report(side):
        trace = gprof.folder / f"tried.{side}.gprof"
        assert trace.stat().st_mode & 0o077 == 0
        text = gprof.run(gprof.bin / "gprof-analyze", "report", "--json", trace).stdout
        return Report(json.loads(text))

    before, after = report("before"), report("after")
    assert (before.launches(), after.launches()) == ({"third": 20}, {"third_in_order": 20})
    assert after.kernel("third_in_order")["global_load_sectors"] == 1024 * 4 // 32
    assert before["copies"] == after["copies"] == []
    again = replay(gprof, third, "--grid", 4, "-o", "tried")
    assert (again.status, "tried.before.gprof exists" in again.stderr) == (2, True)


@pytest.mark.parametrize(
    ("kernel", "options", "status", "text"),
    [
        ("by_product", [], 0, f"within rounding.\n  argument 2 (float*): {ROUNDED} values differ"),
        ("by_product", ["--tolerance", 0], 1, f"{ROUNDED} values differ, first at"),
        # A thousandth of n / 3 is over 1e-4 of the median, 512 / 3, from n = 52 on.
        ("roughly", [], 1, "973 values differ, first at [51]: 17.333334 became 17.316"),
        ("roughly", ["--tolerance", 0.002], 0, "by at most 1.0e-03"),
        ("of_even", [], 1, "512 values differ, first at [1]"),
        ("faults", [], 1, "The edited kernel faulted with CUDA_ERROR"),
        ("hangs", ["--limit", 0.5], 1, "The edited kernel did not end within 0.5 s"),
    ],
)
def test_outputs_are_judged(gprof, third, kernel, options, status, text):
    ending = try_kernel(gprof, third, kernel, *options)
    assert (ending.status, text in ending.stdout) == (status, True)


def test_results_of_an_earlier_launch_hide_no_missing_write(gprof):
    keep(gprof, "takes_thirds stale", "third", "--profile-from-start", "off")
    assert try_kernel(gprof, "third.launch", "in_order").status == 0
    ending = try_kernel(gprof, "third.launch", "of_even")
    assert (ending.status, "512 values differ" in ending.stdout) == (1, True)


@stand_in
def test_outputs_are_not_called_right_if_the_kernel_hangs_on_cleared_memory(gprof):
    keep(gprof, "finds_its_flag_raised", "wait_for_flag")
    ending = replay(gprof, "wait_for_flag.launch", "--grid", 1, "--outputs-only", "--limit", 1)
    assert ending.status == 3
    assert "Outputs could not all be compared.\n  argument 1: identical\n" in ending.stdout


def test_a_launch_that_writes_nothing_is_not_called_right(gprof):
    keep(gprof, "reduces_with_peers", "nccl")
    assert launch_files(gprof) == []
    keep(gprof, "warms_up 1", "churn_widely")
    ending = replay(gprof, "churn_widely.launch", "--grid", 1, "--outputs-only")
    assert (ending.status, "changes no memory" in ending.stdout) == (3, True)


def test_an_edit_that_cannot_take_the_place_is_refused(gprof, third):
    (gprof.folder / "broken.cu").write_text("#if WRONG\n#error its flags came\n#endif\n")
    for words, cause in [
        (["--with", "absent.cu"], "absent.cu"),
        (["--with", "broken.cu", "--", "-DWRONG"], "its flags came"),
        (
            ["--with", gprof.test_bin / "edited_kernels.cubin"],
            "third_roughly(float const*",
        ),
        (["--kernel", "add_one"], "are (8, 8), but it takes (8, 4)"),
        (["--kernel", "("], "is not a regular expression"),
        (["--grid", "0"], "--grid takes up to three sizes"),
        (["--block", "1,2,3,4"], "--block takes up to three sizes"),
        (["--tolerance", "1"], "is for comparing"),
    ]:
        ending = replay(gprof, third, *words)
        assert (ending.status, cause in ending.stderr) == (2, True), words


def test_a_file_that_is_no_whole_launch_is_refused(gprof, third):
    whole = third.read_bytes()
    flipped = whole[:-1] + bytes([whole[-1] ^ 1])
    for contents, cause in [
        (b"", "is not a launch file"),
        (whole[:8] + struct.pack("Q", 2) + whole[16:], "is of version 2"),
        (whole[:20], "is cut short"),
        (whole[:-1], "is cut short"),
        (flipped, "is damaged"),
    ]:
        (gprof.folder / "bad.launch").write_bytes(contents)
        ending = replay(gprof, "bad.launch")
        assert (ending.status, f"bad.launch {cause}" in ending.stderr) == (2, True)


@stand_in
def test_a_launch_is_kept_under_either_stack_limit(gprof):
    def unlimited():
        resource.setrlimit(resource.RLIMIT_STACK, (resource.RLIM_INFINITY,) * 2)

    if resource.getrlimit(resource.RLIMIT_STACK)[1] != resource.RLIM_INFINITY:
        pytest.skip("the stack's hard limit is set")
    command = [*gprof.collector("--keep-launch", "third"), *gprof.program("takes_thirds fresh")]
    gprof.run(*command, preexec_fn=unlimited)
    alone = gprof.run(gprof.bin / "gprof-replay", "third.launch", preexec_fn=unlimited)
    assert (alone.status, alone.stderr) == (0, "")
