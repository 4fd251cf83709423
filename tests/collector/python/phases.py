"""Does one thing after another, and prints when, and at which line. argv: a phase's seconds."""

import contextlib
import ctypes
import gc
import json
import multiprocessing
import os
import subprocess
import sys
import threading
import time

SECONDS = float(sys.argv[1])
cuda = ctypes.CDLL("libcuda.so.1")


@contextlib.contextmanager
def phase(name):
    """For the one line that follows."""
    line = sys._getframe(2).f_lineno + 1
    start = time.time_ns()
    yield
    print(json.dumps([name, line, start, time.time_ns(), os.getpid()]), flush=True)


def spin(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        pass


def work(pipe):
    spin(2 * SECONDS)  # until it has been found
    with phase("worker"):
        spin(SECONDS)
    pipe.send(1)


def hold_gil():
    ctypes.PyDLL(None).usleep(int(SECONDS * 1e6))


def collect(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        gc.collect()


context = ctypes.c_void_p()
cuda.cuInit(0)
cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
cuda.cuCtxSetCurrent(context)
garbage = [[] for _ in range(100_000)]
time.sleep(SECONDS)

with phase("running"):
    spin(SECONDS)
cuda.cuProfilerStart()
with phase("sleeping"):
    time.sleep(SECONDS)
cuda.cuProfilerStop()
with phase("lock"):
    threading.Event().wait(SECONDS)
with phase("collecting"):
    collect(SECONDS)
with phase("peer"):
    subprocess.run(["sleep", str(SECONDS)])
sys.setswitchinterval(60)  # so a new thread keeps the GIL, though start() waits for it
holder = threading.Thread(target=hold_gil)
with phase("gil"):
    holder.start()
holder.join()
ours, theirs = multiprocessing.Pipe()
worker = multiprocessing.get_context("fork").Process(target=work, args=[theirs])
worker.start()
ours.recv()
worker.join()
