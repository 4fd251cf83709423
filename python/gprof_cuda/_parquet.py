"""Writes a profile's tables as Parquet, in the layout that Hive, Spark and DuckDB know."""

from __future__ import annotations

import contextlib
import itertools
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ._installation import StrPath
from ._library import get_number

if TYPE_CHECKING:
    from ._profile import Profile

_NO_RANK = "__HIVE_DEFAULT_PARTITION__"
# Readers skip a name with an underscore. Making it also shuts out a second writer.
_UNFINISHED = "_unfinished"


def write_dataset(profile: Profile, folder: StrPath) -> None:
    if "://" in os.fspath(folder):
        raise ValueError(f"{folder} is not a local folder: write to one, and upload that")
    root = Path(folder)
    with _all_or_nothing(root) as staging:
        mode = get_number("mode_for_copy", bytes(profile.path), bytes(root / "table"))
        for name in profile.table_names:
            if name == "launches":
                _write_launches(profile, staging / name, mode)
            else:
                table = profile.table(name)
                with _new_file(staging / name / "part-0.parquet", table.schema, mode) as writer:
                    writer.write_table(table)


@contextlib.contextmanager
def _all_or_nothing(root: Path) -> Iterator[Path]:
    def require_only(*names: str) -> None:
        if set(os.listdir(root)) - set(names):
            raise FileExistsError(f"{root} is not empty: give to_parquet a new or empty folder")

    root.mkdir(parents=True, exist_ok=True)
    require_only()
    staging = root / _UNFINISHED
    staging.mkdir()
    try:
        require_only(_UNFINISHED)
        yield staging
        for table in list(staging.iterdir()):
            table.rename(root / table.name)
    finally:
        shutil.rmtree(staging)


@contextlib.contextmanager
def _new_file(path: Path, schema: pa.Schema, mode: int) -> Iterator[pq.ParquetWriter]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with (
        open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file,
        pq.ParquetWriter(file, schema, compression="zstd") as writer,
    ):
        yield writer


def _write_launches(profile: Profile, folder: Path, mode: int) -> None:
    batches = profile.launch_batches()
    ranks = profile.table("processes")["rank"]
    # Readers can't give a type to a partition key that is always null.
    if ranks.null_count < len(ranks):
        _write_by_rank(batches, folder, mode)
    if not folder.exists():
        with _new_file(folder / "part-0.parquet", batches.schema, mode) as writer:
            for batch in batches:
                writer.write_batch(batch)


def _write_by_rank(batches: pa.RecordBatchReader, folder: Path, mode: int) -> None:
    """Not pyarrow.dataset's writer, which queues millions of rows and sets no permissions."""
    numbers = itertools.count()
    writers: dict[int | None, pq.ParquetWriter] = {}
    with contextlib.ExitStack() as open_files:
        for batch in batches:
            column = batch.column("rank")
            ranks = column.unique().to_pylist()
            if writers.keys().isdisjoint(ranks):  # the trace has gone on to other GPUs
                open_files.close()
                writers.clear()
            for rank in ranks:
                is_its = column.is_null() if rank is None else pc.equal(column, rank)
                rows = pa.Table.from_batches([batch]).drop_columns(["rank"]).filter(is_its)
                if rank not in writers:
                    partition = folder / f"rank={_NO_RANK if rank is None else rank}"
                    path = partition / f"part-{next(numbers)}.parquet"
                    writers[rank] = open_files.enter_context(_new_file(path, rows.schema, mode))
                writers[rank].write_table(rows)
