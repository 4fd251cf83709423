"""Calls libgprof-tables.so. analyzer/arrow/entry_points.cpp has its functions."""

from __future__ import annotations

import ctypes
import functools
import weakref
from typing import TYPE_CHECKING

from ._installation import Error, installed

if TYPE_CHECKING:
    import pyarrow as pa

LIBRARY = "lib/libgprof-tables.so"
_WORDS_IN_ARROW_STRUCT = 10  # ArrowArray's; ArrowSchema has 9


@functools.cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(installed(LIBRARY))
    library.gprof_error.restype = ctypes.c_char_p
    return library


def call(name: str, *arguments: object) -> None:
    """Every integer is a size_t."""
    function = getattr(_library(), f"gprof_{name}")
    function.restype = ctypes.c_bool
    if not function(*(ctypes.c_size_t(one) if isinstance(one, int) else one for one in arguments)):
        raise Error(_library().gprof_error().decode(errors="replace"))


class Handle:
    """The object that a function makes. It is freed with this, which is false if there is none."""

    def __init__(self, function: str, *arguments: object) -> None:
        self._as_parameter_ = ctypes.c_void_p()
        # Not at exit, when another thread may still be using it.
        weakref.finalize(self, _library().gprof_free, self._as_parameter_).atexit = False
        call(function, *arguments, ctypes.byref(self._as_parameter_))

    def __bool__(self) -> bool:
        return bool(self._as_parameter_)

    def __reduce__(self) -> str:
        raise TypeError("a Profile can't be pickled: pass its tables, or open its path again")


def get_bytes(function: str, *arguments: object) -> bytes:
    text = Handle(function, *arguments)
    first, count = ctypes.c_void_p(), ctypes.c_size_t()
    call("bytes", text, ctypes.byref(first), ctypes.byref(count))
    return bytes((ctypes.c_char * count.value).from_address(first.value or 0))


def get_number(function: str, *arguments: object) -> int:
    number = ctypes.c_size_t()
    call(function, *arguments, ctypes.byref(number))
    return number.value


def get_batch(function: str, handle: Handle) -> pa.RecordBatch:
    # Imported late, so that a program that only uses capture() does not load Arrow.
    import pyarrow as pa

    schema, array = ((ctypes.c_int64 * _WORDS_IN_ARROW_STRUCT)() for _ in range(2))
    call(function, handle, schema, array)
    return pa.RecordBatch._import_from_c(ctypes.addressof(array), ctypes.addressof(schema))
