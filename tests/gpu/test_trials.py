"""gprof-replay on the gallery's programs, whose sources have their fixes too."""

import shutil

import pytest

from marks import quick
from profiling import SOURCE

pytestmark = pytest.mark.gpu


def keep(gprof, program, variant, kernel):
    command = [gprof.bin / "gallery" / program, variant]
    assert gprof.profile(command, "--mode", "trace", "--keep-launch", kernel).status == 0
    return gprof.bin / "gprof-replay", f"{kernel}.launch"


def try_edit(gprof, replay, source, *options):
    folder = SOURCE / "kernels-under-test"
    ending = gprof.run(*replay, "--with", source, *options, "--", f"-I{folder}", "-std=c++17")
    print(ending.stdout, ending.stderr)  # shown if the test fails
    return ending


@quick
def test_the_padded_transpose_agrees_and_is_better(gprof):
    replay = keep(gprof, "transpose", "naive", "transpose_naive")
    source = SOURCE / "kernels-under-test/transpose.cu"
    ending = try_edit(gprof, replay, source, "--kernel", "tiled<1>")
    assert ending.status == 0
    assert "they are identical" in ending.stdout
    assert "lost warning [uncoalesced-global]" in ending.stdout
    assert "No regression." in ending.stdout
    half = try_edit(gprof, replay, source, "--grid", "128,64", "--outputs-only")
    assert (half.status, "argument 2 (float*)" in half.stdout) == (1, True)


def test_constant_memory_reaches_the_edited_kernel(gprof):
    replay = keep(gprof, "lookup_table", "constant", "follow_constant")
    source = shutil.copy(SOURCE / "kernels-under-test/lookup_table.cu", gprof.folder / "new.cu")
    ending = try_edit(gprof, replay, source, "--outputs-only")
    assert (ending.status, "they are identical" in ending.stdout) == (0, True)


@pytest.mark.skipif(not shutil.which("ncu"), reason="needs Nsight Compute")
def test_nsight_compute_sees_just_the_kept_launch(gprof):
    replay = keep(gprof, "transpose", "naive", "transpose_naive")
    metric = "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum"
    ending = gprof.run("ncu", "--clock-control", "none", "--csv", "--metrics", metric, *replay)
    (row,) = (line for line in ending.stdout.splitlines() if metric in line)
    # Each thread's store has a sector of its own.
    assert int(row.split('"')[-2].replace(",", "")) == 4096 * 4096
