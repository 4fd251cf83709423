"""Talks to the collector and the CUDA driver inside this process."""

import contextlib
import ctypes
import os
from collections.abc import Iterator

CUDA_INJECTION = "CUDA_INJECTION64_PATH"
NVTX_INJECTION = "NVTX_INJECTION64_PATH"
SETTINGS = "GPROF_CUDA_SETTINGS"  # one line of JSON, a tab, and the trace's path
DRIVER = "libcuda.so.1"

# From NVTX's interface for tools.
_CALLBACKS_TABLE = _CORE_MODULE = 1
_RANGE_START_A, _RANGE_END = 5, 7


def if_loaded(library: str) -> ctypes.CDLL | None:
    try:
        return ctypes.CDLL(library, os.RTLD_NOLOAD)
    except OSError:
        return None


def started_driver() -> ctypes.CDLL | None:
    """None until this process has called cuInit. Asking does not start CUDA."""
    driver = if_loaded(DRIVER)
    return driver if driver and driver.cuDeviceGetCount(ctypes.byref(ctypes.c_int())) == 0 else None


class Collector:
    """Loads the collector as NVTX would, so that ranges need neither a package nor CUDA.

    The collector reads `settings` once, now.
    """

    def __init__(self, library: str, settings: str) -> None:
        slots = (ctypes.c_void_p * (_RANGE_END + 1))()
        places = (ctypes.c_void_p * len(slots))()
        places[_RANGE_START_A] = _address_of(slots, _RANGE_START_A)
        places[_RANGE_END] = _address_of(slots, _RANGE_END)

        def give_slots(module: int, table: int, size: int) -> bool:
            ctypes.c_void_p.from_address(table).value = ctypes.addressof(places)
            ctypes.c_uint.from_address(size).value = len(places)
            return module == _CORE_MODULE

        pointer, integer = ctypes.c_void_p, ctypes.c_int
        callback = ctypes.CFUNCTYPE(integer, integer, pointer, pointer)(give_slots)
        callbacks = (pointer * 2)(2 * ctypes.sizeof(pointer), ctypes.cast(callback, pointer))
        get_table = ctypes.CFUNCTYPE(pointer, ctypes.c_uint32)(
            lambda table: ctypes.addressof(callbacks) if table == _CALLBACKS_TABLE else None
        )
        ctypes.CDLL(library).InitializeInjectionNvtx2(get_table)
        start, end = slots[_RANGE_START_A], slots[_RANGE_END]
        assert start and end, f"{library} takes no NVTX ranges"
        self._start = ctypes.CFUNCTYPE(ctypes.c_uint64, ctypes.c_char_p)(start)
        self._end = ctypes.CFUNCTYPE(None, ctypes.c_uint64)(end)

        inherited = os.environ.get(SETTINGS)
        os.environ[SETTINGS] = settings
        self._end(0)  # this ends no range, but makes it read the variable
        if inherited is None:
            del os.environ[SETTINGS]
        else:
            os.environ[SETTINGS] = inherited

    @contextlib.contextmanager
    def range(self, name: str) -> Iterator[None]:
        started = self._start(name.encode())
        try:
            yield
        finally:
            self._end(started)


def _address_of(slots: "ctypes.Array[ctypes.c_void_p]", slot: int) -> int:
    return ctypes.addressof(slots) + slot * ctypes.sizeof(ctypes.c_void_p)
