"""Reads the stacks that the injected library wrote, without the analyzer."""

import re
import struct
import subprocess
from collections import defaultdict, namedtuple
from pathlib import Path

from chunks import chunks_in, records_in

STRINGS = 0
# By chunk kind: the leading fields, and which of them are stored as steps.
TABLES = {
    1: ("shapes", "<II8xI", "id name grid", ""),
    2: ("kernels", "<16xII8xII", "correlation shape graph node", "correlation"),
    3: ("copies", "<16xI20xII", "correlation graph node", "correlation"),
    4: ("memsets", "<16xI20xII", "correlation graph node", "correlation"),
    5: ("calls", "<16xII", "correlation name", "correlation"),
    36: ("frames", "<5IB3xQ", "id caller function file line kind address", ""),
    37: ("stacks", "<II", "correlation frame", "correlation"),
    41: ("nodes", "<IIII", "graph node frame changed_by", ""),
    42: ("origins", "<III", "shape binary origin", ""),
    44: ("blocks", "<8xQQIHB", "address bytes frame device event", ""),
}
KINDS = ["unknown", "python", "native", "operator", "module", "backward"]
ORIGINS = ["unknown", "program", "library", "generated"]
ALLOCATE, RELEASE, REFUSE = range(3)
Frame = namedtuple("Frame", "kind function file line address")


def marked_lines(source, mark="at"):
    """The line of each `at: NAME` comment."""
    lines = enumerate(Path(source).read_text().splitlines(), 1)
    return {m[1]: number for number, line in lines if (m := re.search(rf" {mark}: (.+)$", line))}


def places(stack):
    return [[each.file, each.line] for each in stack if each.kind == "python"]


def names(stack, kind):
    return [each.function for each in stack if each.kind == kind]


def native_lines(frame):
    """By binutils. Inlined code has several."""
    text = subprocess.check_output(["addr2line", "-ie", frame.file, hex(frame.address)], text=True)
    return [int(each) for each in re.findall(r":(\d+)", text)]


def decoded(planes, width, layout, fields, stepped):
    record = namedtuple("Record", fields)
    value = 0
    for each in map(record._make, records_in(planes, width, struct.Struct(layout))):
        if stepped:
            step = getattr(each, stepped)
            value = (value + (step >> 1 ^ -(step & 1))) % 2**32
            each = each._replace(**{stepped: value})
        yield each


class GuestStacks:
    """Of the process that launched most. Each stack is a list of Frame, the outermost first."""

    def __init__(self, trace):
        parts = defaultdict(lambda: defaultdict(list))
        for kind, width, part, plain in chunks_in(trace, STRINGS, *TABLES):
            if kind == STRINGS:
                parts[part]["strings"].append(plain)
            else:
                name, *form = TABLES[kind]
                parts[part][name] += decoded(plain, width, *form)
        self.tables = max(parts.values(), key=lambda tables: len(tables["kernels"]))
        self.texts = {0: ""}
        for plain in self.tables["strings"]:
            (number,), at = struct.unpack_from("<I", plain), 4
            while at < len(plain):
                (length,) = struct.unpack_from("<I", plain, at)
                self.texts[number] = plain[at + 4 : at + 4 + length].decode(errors="replace")
                number, at = number + 1, at + 4 + length
        self.frames = {each.id: each for each in self.tables["frames"]}
        self.shapes = {each.id: each for each in self.tables["shapes"]}
        self.of_calls = dict(self.tables["stacks"])
        self.of_nodes = defaultdict(list)
        for each in self.tables["nodes"]:
            self.of_nodes[each.graph, each.node].append(each)

    def stack(self, frame):
        stack = []
        while frame:
            _, frame, function, file, line, kind, address = self.frames[frame]
            stack.append(Frame(KINDS[kind], self.texts[function], self.texts[file], line, address))
        return stack[::-1]

    def stack_of(self, work):
        if getattr(work, "graph", 0):
            history = self.of_nodes[work.graph, work.node]
            frames = [each.frame for each in history if each.changed_by <= work.correlation]
            return self.stack(frames[-1] if frames else 0)
        return self.stack(self.of_calls.get(work.correlation))

    def by_grid(self):
        return {self.shapes[k.shape].grid: self.stack_of(k) for k in self.tables["kernels"]}

    def by_call(self):
        """The last of each name."""
        return {self.texts[each.name]: self.stack_of(each) for each in self.tables["calls"]}

    def origins(self):
        """By kernel's mangled name."""
        known = {each.shape: ORIGINS[each.origin] for each in self.tables["origins"]}
        return {self.texts[s.name]: known.get(s.id, "unknown") for s in self.shapes.values()}


def traced(gprof, command, *options):
    ending = gprof.run(*gprof.collector("--mode", "trace", "-q", *options), *command)
    assert ending.status == 0, ending.stderr
    return ending.stdout, GuestStacks(gprof.trace)
