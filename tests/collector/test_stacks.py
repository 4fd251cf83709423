"""The stacks that the injected library takes, against those that others find."""

import json
import re
import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest

from guest_stacks import (
    ALLOCATE,
    REFUSE,
    RELEASE,
    GuestStacks,
    marked_lines,
    names,
    native_lines,
    places,
    traced,
)
from marks import needs, quick, stand_in
from profiling import PYTHONS

HERE = Path(__file__).parent
STAND_IN_TORCH = HERE / "programs/stand_in_torch.py"


def in_python(gprof, program, *arguments):
    return traced(gprof, [sys.executable, "-B", program, gprof.test_bin, *arguments])


@quick
@pytest.mark.parametrize(("scenario", "launches"), [("stacks", 6), ("swaps_libraries", 3)])
def test_native_frames_are_those_that_libgcc_finds(gprof, scenario, launches):
    printed, guest = traced(gprof, gprof.program(scenario))
    expected = {int(grid): rest for grid, *rest in map(str.split, printed.splitlines())}
    found = guest.by_grid()
    assert len(expected) == len(found) == launches
    for grid, (*callers, innermost) in found.items():
        assert Path(innermost.file) == gprof.test_bin / "scenarios"
        # The trace has a library's real name, which may have a longer version.
        assert [(Path(each.file).name.split(".")[0], each.address) for each in callers] == [
            (name.split(".")[0], int(address))
            for name, address in (each.rsplit("+", 1) for each in expected[grid])
        ]


@quick
def test_each_kind_of_call_and_of_node_is_at_its_line(gprof):
    _, guest = traced(gprof, gprof.program("each_kind_of_call"))
    stacks = guest.by_call()
    for name, table in [("kernel", "kernels"), ("copy", "copies"), ("memset", "memsets")]:
        first, second = (guest.stack_of(each) for each in guest.tables[table] if each.graph)
        assert first == second
        stacks[f"{name} node"] = first
    lines = marked_lines(HERE / "scenarios/stacks.cpp")
    assert len(lines) == 8
    for name, line in lines.items():
        assert line in native_lines(stacks[name][-1]), name
    assert guest.origins() == {"empty": "program"}


@quick
def test_a_changed_node_is_at_the_line_that_last_set_it(gprof):
    assert traced(gprof, gprof.program("changes_nodes"))[0] == ""
    export = ("export", "--format", "folded", "--table", "gpu", gprof.trace)
    folded = gprof.run(gprof.bin / "gprof-analyze", *export).stdout
    found = re.findall(r"\(stacks.cpp:(\d+)\);(empty|memset) \d+$", folded, re.MULTILINE)
    lines = marked_lines(HERE / "scenarios/stacks.cpp", "node")
    assert sorted(found) == sorted(
        (str(line), "memset" if len(size) == 3 else "empty") for size, line in lines.items()
    )
    guest = GuestStacks(gprof.trace)
    grids = [(guest.shapes[k.shape].grid, guest.stack_of(k)) for k in guest.tables["kernels"]]
    assert [grid for grid, _ in grids] == [1, 2, 2, 3, 4]
    for grid, stack in grids:
        assert lines[str(grid)] in native_lines(stack[-1])
    for memset, size in zip(guest.tables["memsets"][-5:], [100, 200, 200, 200, 100], strict=True):
        assert lines[str(size)] in native_lines(guest.stack_of(memset)[-1])


@quick
@pytest.mark.parametrize("options", [[], ["--no-stacks"]])
def test_an_updated_copy_has_its_new_size(gprof, options):
    report = gprof.scenario("resizes_a_copy", "--mode", "trace", *options).report
    assert sum(report.totals("copies", "bytes").values()) == 4 + 40 + 400


def test_a_coroutines_stack_is_not_read(gprof):
    _, guest = traced(gprof, gprof.program("launches_from_a_coroutine"))
    assert {grid: bool(stack) for grid, stack in guest.by_grid().items()} == {1: False, 2: True}


def test_no_stacks(gprof):
    _, guest = traced(gprof, gprof.program("each_kind_of_call"), "--no-stacks")
    assert len(guest.tables["kernels"]) == 2
    assert not any(guest.tables[name] for name in ("frames", "stacks", "nodes", "origins"))


@stand_in
def test_the_tree_of_stacks_is_bounded(gprof):
    # Each has some 187 frames of its own, and the tree holds 2 ** 20.
    run = gprof.scenario("ever_new_stacks 6000", "--mode", "trace", "-q")
    assert run.report.launches() == {"empty": 6000}
    assert "too-many-stacks" in run.report.notices()


@pytest.mark.parametrize("python", PYTHONS)
def test_python_frames_are_those_that_python_finds(gprof, python):
    printed, guest = traced(
        gprof, [python, "-B", HERE / "programs/python_calls.py", gprof.test_bin]
    )
    found = guest.by_grid()
    assert {str(grid): places(stack)[:-1] for grid, stack in found.items()} == json.loads(printed)
    modules = [names(found[grid], "module") for grid in range(1, 7)]
    assert modules == [["Conv"], ["PaddedConv"], []] * 2
    for stack in found.values():
        kinds = [each.kind for each in stack]
        native = kinds.index("native")
        assert set(kinds[native:]) == {"native"}
        assert stack[native - 1].function == "launch"
        assert all("ffi" in each.file or "ctypes" in each.file for each in stack[native:])


@stand_in
def test_python_ends_as_usual_while_daemon_threads_launch(gprof):
    gprof.environment["PYTHONMALLOC"] = "debug"  # it overwrites what it frees
    printed, guest = in_python(gprof, HERE / "programs/daemons.py")
    assert printed == "7\n" * 5
    assert "launch_for_ever" in names(guest.stack_of(guest.tables["kernels"][0]), "python")


def test_one_line_that_reaches_a_kernel_in_two_ways_has_two_stacks(gprof, tmp_path):
    (tmp_path / "site-packages").mkdir()
    library = shutil.copy(gprof.test_bin / "libframe_1024.so", tmp_path / "site-packages")
    gprof.environment["PYTHONPATH"] = str(HERE / "programs")
    call = "ctypes.CDLL(sys.argv[2]).launch_two_ways(cuda.cuLaunchKernel, empty)"
    command = [sys.executable, "-Bc", f"from driver import *; {call}", gprof.test_bin, library]
    _, guest = traced(gprof, command)
    ways = {(guest.shapes[k.shape].grid, guest.stack_of(k)[-1]) for k in guest.tables["kernels"]}
    (first, second) = (frame for _, frame in sorted(ways))
    assert first.file == second.file == library
    assert first.address != second.address


@stand_in
@pytest.mark.parametrize("thread", ["worker", "caller"])
def test_a_backward_launch_goes_on_from_where_its_node_was_made(gprof, thread):
    printed, guest = in_python(gprof, STAND_IN_TORCH, "backward", thread)
    assert printed == "failures 1\n"
    lines = marked_lines(STAND_IN_TORCH)
    found = guest.by_grid()
    assert names(found.pop(7), "backward") == []
    assert sorted(found) == [1, 2, 3, 4, 5, 6]
    for grid, stack in found.items():
        node = max(at for at, each in enumerate(stack) if each.kind == "backward")
        assert stack[node].function == ("AccumulateGrad" if grid == 4 else "MulBackward0")
        assert stack[node - 2].line == lines[str(grid)]
        assert len(places(stack[node:])) == 2  # the node's own function, and launch()
    assert len(names(found[5], "backward")) == 2


@stand_in
def test_an_unknown_pytorch_costs_only_its_detail(gprof, tmp_path):
    copy = tmp_path / "copy"
    shutil.copytree(gprof.test_bin / "stand-in/torch", copy / "stand-in/torch")
    shutil.copy(gprof.test_bin / "kernels.cubin", copy)
    library = copy / "stand-in/torch/libtorch_cpu.so"
    library.write_bytes(library.read_bytes().replace(b"AnomalyMetadata", b"AnomalyRenamed_"))
    run = gprof.profile([sys.executable, "-B", STAND_IN_TORCH, copy, "backward", "worker"], "-q")
    assert (run.status, run.stdout) == (0, "failures 1\n")
    assert "unknown-pytorch" in run.report.notices()
    stack = GuestStacks(gprof.trace).by_grid()[1]
    assert places(stack)[1][1] == marked_lines(STAND_IN_TORCH)["4"]  # backward()


@stand_in
@pytest.mark.parametrize("ending", ["returns", "refused"])
def test_the_pools_long_lived_blocks_are_recorded_by_line(gprof, ending):
    printed, guest = in_python(gprof, STAND_IN_TORCH, "train", ending)
    assert printed == "held 0\n"
    blocks = guest.tables["blocks"]
    counts = Counter((each.event, each.bytes) for each in blocks)
    for size in (10, 1000, 2000, 3000):
        assert counts[ALLOCATE, size] == counts[RELEASE, size]
    assert counts[ALLOCATE, 10] < 200 * 100 / 40
    assert counts[ALLOCATE, 1000] == 1
    # The last launch came before the last step's block of 2,000 bytes, and its last of 10.
    assert counts[ALLOCATE, 2000] == (200 if ending == "refused" else 199)
    assert counts[ALLOCATE, 3000] == counts[REFUSE, 4000] == (ending == "refused")
    report = gprof.report()
    (line,) = report["memory_lines"]
    assert (line["held_bytes"], line["held_at_least"]) == (1000 + 199 * 2000 + 99 * 10, False)
    if ending == "refused":
        refusal, in_use = report["out_of_memory"], 1000 + 200 * 2000 + 3000
        assert (refusal["held_bytes"], refusal["unattributed_bytes"]) == (in_use, 0)
        assert refusal["cached_bytes"] == 500_000 - in_use
    lines = marked_lines(STAND_IN_TORCH)
    for each in blocks:
        if each.event in (ALLOCATE, REFUSE) and each.bytes != 10:
            assert places(guest.stack(each.frame))[1][1] == lines[str(each.bytes)]


@stand_in
def test_after_a_kill_a_pools_lines_hold_at_least_what_is_shown(gprof):
    command = [sys.executable, "-B", STAND_IN_TORCH, gprof.test_bin, "train", "killed"]
    lines = gprof.profile(command, "--mode", "trace").report["memory_lines"]
    assert lines and all(each["held_at_least"] for each in lines)


@stand_in
@needs("torch")
def test_backward_nodes_have_the_stacks_that_anomaly_detection_keeps(gprof):
    program = HERE / "programs/torch_backward.py"
    # Else the CUPTI that comes with a CUDA build of PyTorch would be used.
    gprof.environment["LD_PRELOAD"] = str(next(gprof.test_bin.glob("stand-in/libcupti.so.*")))
    printed, guest = in_python(gprof, program)
    found = guest.by_grid()
    assert names(found.pop(1000), "backward") == ["DoubleBackward"]
    nodes = json.loads(printed)
    assert len(found) == len(nodes) > 20
    for grid, (name, expected) in nodes.items():
        stack = found[int(grid)]
        node = [each.kind for each in stack].index("backward")
        if name.endswith("AccumulateGrad"):
            assert places(stack)[0] == [str(program), marked_lines(program)["backward"]]
        else:
            assert places(stack[:node]) == expected
        assert stack[node].function in (name.split("::")[-1], "PyNode")
        if name == "AddmmBackward0":
            assert names(stack, "module") == ["Net", "Linear"]
