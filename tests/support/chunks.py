"""Reads a trace's chunks without the analyzer, as docs/trace-format.md describes them."""

import re
import shutil
import struct
import subprocess
from collections import namedtuple
from pathlib import Path

import pytest

CALLS, STACKS, COLLECTIVES = 5, 37, 38
RECORD = struct.Struct("<4Q6I")
KINDS = "unknown all-reduce all-gather reduce-scatter broadcast reduce all-to-all gather scatter"
KINDS = [*KINDS.split(), "send-receive"]
Collective = namedtuple("Collective", "kind communicator bytes ranks sequence of_one_rank")


def stored_bytes(*files):
    """Every chunk, as zstd itself unpacks it."""
    if not shutil.which("zstd"):
        pytest.skip("needs zstd")
    magic = struct.pack("<I", 0xFD2FB528)
    frames = [magic + frame for file in files for frame in file.read_bytes().split(magic)[1:]]
    unpack = ["zstd", "-dcq"]
    return b"".join(
        subprocess.run(unpack, input=each, capture_output=True).stdout for each in frames
    )


def chunks_in(trace, *kinds):
    """The kind, the width of a record, the part and the unpacked bytes of each."""
    if not shutil.which("zstd"):
        pytest.skip("needs zstd")
    data = trace.read_bytes()
    at = 40
    while at < len(data):
        kind, width, part, stored = struct.unpack_from("<4xHHQ8xI", data, at)
        at += 40 + stored
        if kind in kinds:
            plain = subprocess.check_output(["zstd", "-dcq"], input=data[at - stored : at])
            yield kind, width, part, plain


def count_records(trace, kind):
    return sum(len(plain) // width for _, width, _, plain in chunks_in(trace, kind))


def records_in(planes, width, record):
    count = len(planes) // width
    return [record.unpack_from(planes[each::count]) for each in range(count)]


def collectives_in(trace):
    found = []
    for _, width, _, planes in chunks_in(trace, COLLECTIVES):
        for record in records_in(planes, width, RECORD):
            _, communicator, size, sequence, _, _, ranks, kind, flags, _ = record
            found.append(Collective(KINDS[kind], communicator, size, ranks, sequence, flags == 1))
    return found


def cupti_version(trace):
    """Also while it is being recorded."""
    parts = Path(f"{trace}.parts").rglob("*")
    files = [trace, *filter(Path.is_file, parts)]
    return int(re.search(rb'"cupti_version":(\d+)', stored_bytes(*files))[1])
