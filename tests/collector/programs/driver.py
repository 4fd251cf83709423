"""The CUDA driver by ctypes. The folder of the scenarios' kernels is the first argument."""

import ctypes
import sys
from pathlib import Path

TEST_BIN = Path(sys.argv[1])
cuda = ctypes.CDLL("libcuda.so.1")
context, module, empty = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
assert cuda.cuInit(0) == 0
assert cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
assert cuda.cuCtxSetCurrent(context) == 0
assert cuda.cuModuleLoad(ctypes.byref(module), bytes(TEST_BIN / "kernels.fatbin")) == 0
assert cuda.cuModuleGetFunction(ctypes.byref(empty), module, b"empty") == 0


def launch(grid):
    assert cuda.cuCtxSetCurrent(context) == 0
    assert cuda.cuLaunchKernel(empty, grid, 1, 1, 1, 1, 1, 0, None, None, None) == 0
    return 0
