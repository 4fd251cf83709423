"""Launches from many kinds of Python frame, and prints each grid's stack as Python has it."""

import contextlib
import json
import sys
import threading
import traceback

from driver import launch

stacks = {}


def launch_and_note():
    grid = len(stacks) + 1
    _, frames = launch(grid), traceback.extract_stack()
    stacks[grid] = [[each.filename, each.lineno] for each in frames]


class Module:
    def __call__(self):
        self.forward()


class Conv(Module):
    def forward(self):
        launch_and_note()


class PaddedConv(Conv):
    pass


class Packet:
    __call__, forward = Module.__call__, Conv.forward


@contextlib.contextmanager
def generator():
    launch_and_note()
    yield
    launch_and_note()


for each in [Conv(), PaddedConv(), Packet()] * 2:
    each()
with generator():
    sorted([1, 2], key=lambda _: launch_and_note() or 0)
thread = threading.Thread(target=launch_and_note)
thread.start()
thread.join()
# Each takes the address of the code before it.
for number in range(20):
    exec(compile("\n" * number + "launch_and_note()", f"/cell_{number}.py", "exec"))
json.dump(stacks, sys.stdout)
