"""An analysed run, and its tables."""

from __future__ import annotations

import ctypes
import functools
import html
import os
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._installation import StrPath
from ._library import Handle, get_batch, get_bytes, get_number

if TYPE_CHECKING:
    import pyarrow as pa
    from distributed import Client


class IncompleteTraceWarning(UserWarning):
    """The trace was cut short or lost records, so its tables may lack work that ran."""


class Profile:
    """What `gprof_cuda.open` gives. Columns are the keys of `gprof-analyze report --json`.

    What was not measured is null, never 0.
    """

    def __init__(self, path: Path, job: Handle) -> None:
        self.path = path
        self._job = job

    def kernels(self) -> pa.Table:
        """Each kernel, with most time first."""
        return self.table("kernels")

    def findings(self) -> pa.Table:
        """Warnings, then notes, each by the time at stake."""
        return self.table("findings")

    def host_lines(self) -> pa.Table:
        """Your own lines on the host, with the GPU work and the waiting that each caused."""
        return self.table("host_lines")

    def not_measured(self) -> pa.Table:
        """What is unknown about each kernel, and why. These may have faults with no finding."""
        return self.table("not_measured")

    def notices(self) -> pa.Table:
        """What to know about the run as a whole."""
        return self.table("notices")

    def launches(self) -> pa.Table:
        """Each launch, copy and memset, as `kind` says. All of it is then in memory."""
        import pyarrow as pa

        batches = self.launch_batches()
        return pa.Table.from_batches(batches, batches.schema).unify_dictionaries()

    def launch_batches(self) -> pa.RecordBatchReader:
        """The rows of `launches()`, read from the trace a rank at a time."""
        import pyarrow as pa

        cursor = Handle("launches", self._job)
        first = get_batch("next_launches", cursor)

        def batches(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
            while batch.num_rows > 0:
                yield batch
                batch = get_batch("next_launches", cursor)

        return pa.RecordBatchReader.from_batches(first.schema, batches(first))

    @property
    def table_names(self) -> list[str]:
        return [*self._tables, *(["launches"] if get_number("has_launches", self._job) else [])]

    def table(self, name: str) -> pa.Table:
        """A list of the JSON by its key, or an object as one row. "report" has its other keys."""
        if name == "launches":
            return self.launches()
        if name not in self._tables:
            raise KeyError(f"there is no table {name!r}, only {', '.join(self.table_names)}")
        return self._tables[name]

    @property
    def losses(self) -> list[str]:
        """Why the trace is not complete."""
        return list(self.table("report")["losses"][0].as_py())

    @property
    def complete(self) -> bool:
        return not self.losses

    def to_parquet(self, folder: StrPath) -> None:
        """Writes a folder for each table, with launches by rank. `folder` must be new or empty."""
        from ._parquet import write_dataset

        write_dataset(self, folder)

    def report(self) -> str:
        """What `gprof-analyze report` prints."""
        return get_bytes("text_report", self._job).decode(errors="replace")

    def html(self) -> str:
        """What `gprof-analyze report --html` prints."""
        return get_bytes("html_report", self._job).decode(errors="replace")

    def __repr__(self) -> str:
        counts = (f"{name}={self.table(name).num_rows}" for name in ("kernels", "findings"))
        return f"<Profile of {str(self.path)!r}: {', '.join(counts)}>"

    def _repr_pretty_(self, printer: Any, is_cycle: bool) -> None:
        printer.text(self.report())

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles and scripts away from the notebook.
        return (
            '<iframe title="gprof-cuda report" sandbox="allow-scripts" '
            'style="width: 100%; height: 720px; border: 0; resize: vertical" '
            f'srcdoc="{html.escape(self.html())}"></iframe>'
        )

    @functools.cached_property
    def _tables(self) -> dict[str, pa.Table]:
        import pyarrow as pa

        report = get_batch("report", self._job)
        tables = {}
        for name, column in zip(report.schema.names, report.columns, strict=True):
            rows = column.flatten() if pa.types.is_list(column.type) else column
            if pa.types.is_struct(rows.type):
                batch = pa.RecordBatch.from_struct_array(rows.drop_null())
                tables[name] = pa.Table.from_batches([batch])
        return {"report": pa.Table.from_batches([report]).drop_columns(list(tables)), **tables}


def open(path: StrPath, client: Client | None = None) -> Profile:
    """Analyses a trace, another profiler's file, or a folder with one such file for each rank.

    It uses this machine's cores or, given a Dask `client`, its workers, which must see the same
    files at the same path. Raises `Error` if there is nothing to read.
    """
    if "\0" in os.fspath(path):
        raise ValueError("the path has a null byte")
    whole_path = Path(path).absolute()
    if client is None:
        job = _analyze(whole_path)
    else:
        from ._cluster import analyze_on

        job = analyze_on(client, whole_path)
    profile = Profile(whole_path, job)
    if profile.losses:
        message = f"{path} is incomplete: {'; '.join(profile.losses)}"
        warnings.warn(message, IncompleteTraceWarning, stacklevel=2)
    return profile


def _analyze(path: Path) -> Handle:
    # On another thread, since Python sees Ctrl-C only between its own instructions.
    is_cancelled = ctypes.c_bool()
    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(Handle, "open", bytes(path), ctypes.byref(is_cancelled)).result()
        finally:
            is_cancelled.value = True
