"""Record CUDA programs with gprof-cuda, and read their traces as Arrow tables."""

from typing import Any

from ._capture import capture
from ._installation import Error
from ._profile import IncompleteTraceWarning, Profile, open
from ._recording import record

__all__ = ["Error", "IncompleteTraceWarning", "Profile", "capture", "open", "record"]


def load_ipython_extension(shell: Any) -> None:
    """IPython calls this for `%load_ext gprof_cuda`."""
    from ._notebook import register

    register(shell)
