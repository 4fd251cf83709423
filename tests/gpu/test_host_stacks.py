"""Stacks and origins under real frameworks."""

import json
import re
from collections import Counter
from itertools import takewhile
from pathlib import Path

import pytest

from guest_stacks import REFUSE, marked_lines, names, traced
from marks import needs, quick
from profiling import PROGRAMS, python

pytestmark = pytest.mark.gpu

MODEL = PROGRAMS / "torch_lines.py"
LINES = marked_lines(MODEL)
NODE = r"\w+Backward\d?|AccumulateGrad"


def own_frames(stack):
    return [each for each in stack if each.file == str(MODEL)]


def lines_of_nodes(stacks):
    lines = {}
    for stack in stacks:
        for at, frame in enumerate(stack):
            if frame.kind == "backward":
                lines.setdefault(frame.function, set()).add(own_frames(stack[:at])[-1].line)
    return lines


@quick
@needs("torch")
@pytest.mark.parametrize("style", ["eager", "graph"])
def test_each_kernel_has_its_line_and_a_backward_one_its_forward_line(gprof, style):
    _, guest = traced(gprof, python(MODEL, style))
    kernels = [each for each in guest.tables["kernels"] if bool(each.graph) == (style == "graph")]
    stacks = [guest.stack_of(each) for each in kernels]
    assert all(own_frames(stack) for stack in stacks)
    assert lines_of_nodes(stacks) == {n: {at} for n, at in LINES.items() if re.fullmatch(NODE, n)}
    assert set(guest.origins().values()) == {"library"}
    waits = [guest.stack_of(each) for each in guest.tables["copies"] if not each.graph]
    assert Counter(own_frames(stack)[-1].line for stack in waits)[LINES["item"]] == 3


def kernels_by_torch_profiler(file):
    """The model's forward functions, the modules' classes, the node and the outermost operator."""
    events = json.loads(Path(file).read_text())["traceEvents"]

    def of(*categories):
        return [each for each in events if each.get("cat") in categories]

    def around(event, spans):
        inside = (
            e for e in spans if e["tid"] == event["tid"] and 0 <= event["ts"] - e["ts"] < e["dur"]
        )
        return sorted(inside, key=lambda each: (each["ts"], -each["dur"]))

    operators, functions = of("cpu_op"), of("python_function")
    calls = {each["args"]["correlation"]: each for each in of("cuda_runtime", "cuda_driver")}
    for kernel in sorted(of("kernel"), key=lambda each: each["args"]["correlation"]):
        call = calls[kernel["args"]["correlation"]]
        outer, frames, node = around(call, operators), around(call, functions), None
        if "evaluate_function" in outer[0]["name"]:
            node = re.search(NODE, outer[0]["name"])[0]
            number = outer[0]["args"].get("Sequence number")
            # Operators that make no node show the next one's number too.
            made = [e for e in operators if e["tid"] != call["tid"]]
            made = [e for e in made if e["args"].get("Sequence number", -1) == number]
            origin = (
                max(made, key=lambda each: each["ts"]) if made else {**call, "tid": call["pid"]}
            )
            frames = around(origin, functions)
        text = "\n".join(each["name"] for each in frames)
        yield (
            re.findall(rf"{MODEL.name}\(\d+\): (.+)", text),
            re.findall(r"nn\.Module: (.+)_\d+", text),
            node,
            next(each["name"] for each in outer if each["name"].startswith("aten::")),
        )


@needs("torch")
def test_stacks_are_those_that_torch_profiler_finds(gprof):
    peer = gprof.start(python(MODEL, "peer.json"))
    _, guest = traced(gprof, python(MODEL, "eager"))
    assert peer.communicate() and peer.returncode == 0
    expected = list(kernels_by_torch_profiler(gprof.folder / "peer.json"))
    found = []
    for stack in map(guest.stack_of, sorted(guest.tables["kernels"])):
        forward = takewhile(lambda each: each.kind != "backward", stack)
        functions = [each.function.split(".")[-1] for each in own_frames(forward)]
        if "run_eagerly" in functions:
            (node,) = names(stack, "backward") or [None]
            found.append((functions, names(stack, "module"), node))
    assert len(found) > 60
    assert found == [each[:3] for each in expected]

    folded = gprof.run(gprof.bin / "gprof-analyze", "export", gprof.trace, "--format", "folded")
    operators = set()
    for line in folded.stdout.splitlines():
        if line.startswith("GPU busy") and "run_eagerly" in line:
            node = re.search(rf";({NODE})[; ]", line)
            operators.add((node and node[1], re.search(r"aten::\w+", line)[0]))
    assert {each[2:] for each in expected} <= operators


@needs("torch")
def test_a_refused_block_comes_with_all_that_are_held(gprof):
    _, guest = traced(gprof, python(MODEL, "oom"))
    blocks = [each for each in guest.tables["blocks"] if each.frame]
    at_line = [e for e in blocks if own_frames(guest.stack(e.frame))[-1].line == LINES["oom"]]
    assert [(each.bytes, each.event == REFUSE) for each in at_line] == [
        (1 << 20, False),
        (2 << 20, False),
        (1 << 40, True),
    ]
    report = gprof.report()
    assert report["out_of_memory"]["cached_bytes"] > 0  # small blocks come from segments of 2 MiB
    assert not any(each["held_at_least"] for each in report["memory_lines"])


@pytest.mark.parametrize(
    ("command", "origins"),
    [
        pytest.param(
            python(MODEL, "compile"), {"triton_": "generated"}, marks=needs("triton"), id="inductor"
        ),
        pytest.param(
            python("triton_kernels.py"),
            {"accumulate_strided": "program", "FillFunctor": "library"},
            marks=needs("triton"),
            id="triton",
        ),
        pytest.param(
            python("cupy_kernels.py"),
            {"lines": "program", "gone": "program", "cupy_sin": "library"},
            marks=needs("cupy"),
            id="cupy",
        ),
        pytest.param(
            python("jax_training.py"), {"fusion": "generated"}, marks=needs("jax"), id="xla"
        ),
        pytest.param(
            ["gpu/libraries"], {"gemm": "library", "DeviceScan": "program"}, id="static_runtime"
        ),
        pytest.param(["gpu/shared_runtime", "counts"], {"add_one": "program"}, id="shared_runtime"),
    ],
)
def test_where_kernels_came_from(gprof, command, origins):
    found = traced(gprof, [gprof.test_bin / command[0], *command[1:]])[1].origins()
    for part, origin in origins.items():
        assert {found[name] for name in found if part in name} == {origin}, part


@pytest.mark.parametrize("case", ["while_node", "changed_node"])
def test_nodes_that_are_added_or_in_a_loops_body_have_stacks(gprof, case):
    _, guest = traced(gprof, [gprof.test_bin / "gpu/kinds", case])
    nodes = {(each.graph, each.node): guest.stack_of(each) for each in guest.tables["kernels"]}
    stacks = [tuple(stack) for (graph, _), stack in nodes.items() if graph]
    assert all(stacks)
    assert len(set(stacks)) == (2 if case == "while_node" else 1)
