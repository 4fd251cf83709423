"""Launches the scenarios' kernels through the driver. Importing this starts CUDA."""

import ctypes
import functools
import os
from ctypes import byref, c_int, c_void_p

cuda = ctypes.CDLL("libcuda.so.1")
context, module, values = c_void_p(), c_void_p(), c_void_p()
assert cuda.cuInit(0) == 0
assert cuda.cuDevicePrimaryCtxRetain(byref(context), 0) == 0
assert cuda.cuCtxSetCurrent(context) == 0
assert cuda.cuModuleLoad(byref(module), os.environb[b"TEST_KERNELS"]) == 0
assert cuda.cuMemAlloc_v2(byref(values), ctypes.c_size_t(8 << 20)) == 0


def launcher(name, grid, block, *arguments):
    """The launch has no Python frame of its own, so its line is the caller's."""
    function = c_void_p()
    assert cuda.cuModuleGetFunction(byref(function), module, name) == 0
    pointers = (c_void_p * len(arguments))(*map(ctypes.addressof, arguments))
    launch = functools.partial(
        cuda.cuLaunchKernel, function, grid, 1, 1, block, 1, 1, 0, None, pointers, None
    )
    launch.arguments = arguments
    return launch


def strided(stride):
    """Its loads take `stride` times the sectors that they need, up to 8."""
    results = c_void_p(values.value + (4 << 20))
    return launcher(b"read_strided", 4096, 256, values, results, c_int(stride))


empty = launcher(b"empty", 1, 32)
wait = cuda.cuCtxSynchronize
