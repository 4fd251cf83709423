"""Profile.to_parquet."""

import json
import os
import shutil

import pytest

from profiling import RECORDINGS, SOURCE
from torch_traces import launch, trace_text

LAYER_NS = {rank: 10 * 100_000 * (rank + 1) for rank in range(4)}
QUERY = "SELECT rank, sum(duration_ns) FROM {} WHERE name = 'layer(float*)' GROUP BY rank"


def read(folder):
    import pyarrow.parquet

    return pyarrow.parquet.read_table(folder)


def rows(table):
    return sorted(json.dumps(row, sort_keys=True) for row in table.to_pylist())


@pytest.mark.parametrize("trace", ["tour_with_stacks.gprof", "straggler.gprof", "job"])
def test_every_table_reads_back_the_same(gprof_cuda, tmp_path, job, trace):
    profile = gprof_cuda.open(job if trace == "job" else RECORDINGS / trace)
    profile.to_parquet(out := tmp_path / "new/out")
    assert sorted(os.listdir(out)) == sorted(profile.table_names)
    for name in profile.table_names:
        assert rows(read(out / name)) == rows(profile.table(name))
    ranks = set(profile.launches()["rank"].to_pylist())
    parts = {"part-0.parquet"} if ranks == {None} else {f"rank={rank}" for rank in ranks}
    assert set(os.listdir(out / "launches")) == parts


def test_a_process_without_a_rank_in_a_job(gprof_cuda, tmp_path, job):
    (job / "other.json").write_text(trace_text(launch("alone", 100, 5, 1)))
    profile = gprof_cuda.open(job)
    profile.to_parquet(tmp_path / "out")
    assert rows(read(tmp_path / "out/launches")) == rows(profile.launches())


def test_a_folder_with_anything_in_it_is_refused(gprof_cuda, tmp_path, job):
    profile = gprof_cuda.open(job)
    (out := tmp_path / "out").mkdir()
    (out / ".notes").write_text("mine")
    for taken in (out, out / ".notes"):
        with pytest.raises(FileExistsError):
            profile.to_parquet(taken)
    assert {path.name: path.read_text() for path in out.iterdir()} == {".notes": "mine"}


def test_a_failure_leaves_no_part_of_a_dataset(gprof_cuda, tmp_path, job):
    profile = gprof_cuda.open(job)
    shutil.copy(SOURCE / "tests/fuzz/seeds/generated-torch.json", job / "0.json")  # the last rank
    with pytest.raises(gprof_cuda.Error, match="has changed"):
        profile.to_parquet(tmp_path / "out")
    assert os.listdir(tmp_path / "out") == []


def test_it_is_no_more_readable_than_the_trace(gprof_cuda, tmp_path, job):
    (job / "1.json").chmod(0o600)
    gprof_cuda.open(job).to_parquet(tmp_path / "out")
    assert {path.stat().st_mode & 0o777 for path in tmp_path.rglob("*.parquet")} == {0o600}


def test_duckdb_reads_it(gprof_cuda, tmp_path, job):
    duckdb = pytest.importorskip("duckdb")
    gprof_cuda.open(job).to_parquet(out := tmp_path / "out")
    assert dict(duckdb.sql(QUERY.format(f"'{out}/launches/**/*.parquet'")).fetchall()) == LAYER_NS
    assert duckdb.sql(f"SELECT sum(launches) FROM '{out}/kernels/*.parquet'").fetchall() == [(80,)]


def test_spark_reads_it(gprof_cuda, tmp_path, job, monkeypatch):
    sql = pytest.importorskip("pyspark.sql")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    builder = sql.SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
    with builder.getOrCreate() as spark:
        for path in (RECORDINGS / "tour_with_stacks.gprof", job):
            profile = gprof_cuda.open(path)
            profile.to_parquet(out := tmp_path / f"{path.name}.parquet")
            for name in profile.table_names:
                table = spark.read.parquet(str(out / name))
                assert len(table.collect()) == profile.table(name).num_rows
        assert dict(spark.sql(QUERY.format(f"parquet.`{out}/launches`")).collect()) == LAYER_NS
