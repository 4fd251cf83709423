"""Reads the sampler's parts of a trace without the analyzer."""

import shutil
import struct
import subprocess
from collections import namedtuple

import pytest

STRINGS, FRAMES, HOST_INFO, SAMPLES = 0, 36, 39, 43
STATES = ["unknown", "running", "collecting", "gil", "lock", "file", "peer", "sleeping"]
Frame = namedtuple("Frame", "function file line address")
Sample = namedtuple("Sample", "start end thread child state stack")  # the innermost frame first


def chunks_of_samplers(trace):
    data = trace.read_bytes()
    parts = set()
    at = 40
    while at < len(data):
        kind, width, part, stored = struct.unpack_from("<4xHHQ8xI", data, at)
        at += 40 + stored
        if kind == HOST_INFO:
            parts.add(part)
        elif part in parts:
            plain = subprocess.check_output(["zstd", "-dcq"], input=data[at - stored : at])
            count = len(plain) // width if width else 0
            yield part, kind, plain, [plain[each::count] for each in range(count)]


def samples_in(trace):
    if not shutil.which("zstd"):
        pytest.skip("needs zstd")
    texts, stacks, samples = {}, {}, []
    for part, kind, plain, records in chunks_of_samplers(trace):
        if kind == STRINGS:
            (number,), at = struct.unpack_from("<I", plain), 4
            while at < len(plain):
                (size,) = struct.unpack_from("<I", plain, at)
                at += 4 + size
                texts[part, number] = plain[at - size : at].decode(errors="replace")
                number += 1
        elif kind == FRAMES:
            for record in records:
                number, caller, function, file, line, address = struct.unpack("<5I4xQ", record)
                frame = Frame(texts.get((part, function)), texts[part, file], line, address)
                stacks[part, number] = (frame, *stacks.get((part, caller), ()))
        elif kind == SAMPLES:
            start = 0
            for record in records:
                step, length, thread, child, frame, state = struct.unpack("<2Q3IB3x", record)
                start += (step >> 1) ^ -(step & 1)
                stack = stacks.get((part, frame), ())
                samples.append(Sample(start, start + length, thread, child, STATES[state], stack))
    return samples
