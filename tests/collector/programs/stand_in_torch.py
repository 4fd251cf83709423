"""Drives the stand-in for PyTorch. A comment `at: GRID` marks the line that a launch belongs to."""

import ctypes
import itertools
import os
import sys
import threading
import time
from pathlib import Path

folder = Path(sys.argv[1]) / "stand-in/torch"
c10, pool, engine = (ctypes.CDLL(folder / f"lib{n}.so") for n in ("c10", "c10_cuda", "torch_cpu"))
engine.make_node.restype = ctypes.c_void_p

from driver import launch  # noqa: E402

kept = []
addresses = itertools.count(512, 512)


def node(apply, accumulates=False):
    kept.append(ctypes.CFUNCTYPE(ctypes.c_int)(apply))
    return engine.make_node(kept[-1], accumulates)


def run(nodes, on_worker):
    return engine.run_backward((ctypes.c_void_p * len(nodes))(*nodes), len(nodes), on_worker)


def backward(on_worker):
    def recompute():
        inner = node(lambda: launch(5))  # at: 5
        return run([inner], False) + launch(6)

    def on_other_thread():
        nodes.append(node(lambda: launch(3)))  # at: 3

    nodes = [node(lambda: launch(1))]  # at: 1
    nodes.append(node(lambda: launch(2) + 1))  # at: 2
    thread = threading.Thread(target=on_other_thread)
    thread.start()
    thread.join()
    nodes.append(node(recompute))  # at: 6
    nodes.append(node(lambda: launch(4), accumulates=True))
    print("failures", run(nodes, on_worker == "worker"))  # at: 4
    launch(7)


def allocate(size):
    block = next(addresses)
    pool.change_block(ctypes.c_void_p(block), ctypes.c_int64(size))
    return block, size


def release(blocks):
    for block, size in blocks:
        pool.change_block(ctypes.c_void_p(block), ctypes.c_int64(-size))


def train(ending):
    weights = [allocate(1000)]  # at: 1000
    history = []
    for _ in range(200):
        activations = [allocate(10 + launch(1)) for _ in range(100)]
        history.append(allocate(2000))  # at: 2000
        release(activations)
    if ending == "refused":
        young = [allocate(3000)]  # at: 3000
        pool.refuse_block(ctypes.c_int64(4000), ctypes.c_int64(500_000))  # at: 4000
        release(young)
    if ending == "killed":
        time.sleep(1)  # the age at which work is safe
        os._exit(0)
    if os.fork() == 0:
        allocate(5000)
        os._exit(0)
    os.wait()
    release(history + weights)
    print("held", c10.bytes_reported())


globals()[sys.argv[2]](sys.argv[3])
