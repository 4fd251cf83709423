"""gprof_cuda.open, against what the commands print."""

import os
import shutil

import pytest

from analyzing import csv_rows
from foreign_samples import foreign_samples
from profiling import RECORDINGS, SOURCE
from torch_traces import launch, trace_text

SEEDS = SOURCE / "tests/fuzz/seeds"
TRACES = [*sorted(RECORDINGS.glob("*.gprof")), *sorted(SEEDS.glob("*.[ct][sx][vt]"))]


def assert_launches_as_exported(profile, analyzer):
    def cells(row):
        for key, value in row.items():
            if key in ("grid", "block"):
                yield from zip(
                    (f"{key}_{axis}" for axis in "xyz"), value or [None] * 3, strict=True
                )
            else:
                yield f"{key}_share" if key == "theoretical_occupancy" else key, value

    def text(value):
        if isinstance(value, float):
            return str(value).removesuffix(".0")
        return (
            "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
        )

    table = profile.launches()
    table.validate(full=True)
    found = [[(key, text(value)) for key, value in cells(row)] for row in table.to_pylist()]
    exported = csv_rows(analyzer.export(profile.path, "csv", "--table", "launches"))
    assert sorted(found) == sorted(list(row.items()) for row in exported)


@pytest.mark.parametrize("path", TRACES, ids=lambda path: path.name)
def test_the_tables_are_those_of_the_commands(gprof_cuda, analyzer, assert_as_command, path):
    profile = gprof_cuda.open(path)
    assert_as_command(profile)
    if "launches" in profile.table_names:
        assert_launches_as_exported(profile, analyzer)


@foreign_samples("*.[gs][zq]*")
def test_other_profilers_real_files(gprof_cuda, analyzer, assert_as_command, path):
    profile = gprof_cuda.open(path)
    assert_as_command(profile)
    assert_launches_as_exported(profile, analyzer)


def test_a_jobs_launches_are_on_one_time_axis(gprof_cuda, analyzer, assert_as_command, job):
    profile = gprof_cuda.open(job)
    assert_as_command(profile)
    assert_launches_as_exported(profile, analyzer)
    sums = profile.launches().group_by(["rank", "name"]).aggregate([("duration_ns", "sum")])
    layers = [row for row in sums.to_pylist() if row["name"] == "layer(float*)"]
    assert {row["rank"]: row["duration_ns_sum"] for row in layers} == {
        rank: 10 * 100_000 * (rank + 1) for rank in range(4)
    }


def test_the_reports_are_those_of_the_command(gprof_cuda, analyzer):
    profile = gprof_cuda.open(RECORDINGS / "tour_with_stacks.gprof")
    assert profile.report() == analyzer.output("report", profile.path)
    assert profile.html() == analyzer.output("report", "--html", profile.path)


def test_what_was_not_measured_is_null_and_keeps_its_type(gprof_cuda, job):
    kernels = gprof_cuda.open(job).kernels()
    assert kernels["dram_read_bytes"].to_pylist() == [None, None]
    assert kernels.schema == gprof_cuda.open(RECORDINGS / "tour.gprof").kernels().schema


def test_names_and_paths_may_be_any_bytes(gprof_cuda, tmp_path):
    path = tmp_path / os.fsdecode(b"\xff.json")
    text = trace_text(launch('=1+1,"<b>\u00e4 BAD', 100, 5, 1))
    path.write_bytes(text.encode().replace(b"BAD", b"\xff"))
    profile = gprof_cuda.open(path)
    for table in (profile.kernels(), profile.launches()):
        assert table["name"].to_pylist() == ['=1+1,"<b>\u00e4 \ufffd']
    assert profile._repr_html_().count("<") == 2  # those of the frame
    assert '"<b>' not in profile.html()


def test_tables_and_readers_outlive_their_profile(gprof_cuda, job):
    kernels, batches = gprof_cuda.open(job).kernels(), gprof_cuda.open(job).launch_batches()
    assert kernels["launches"].to_pylist() == [40, 40]
    assert [batch.num_rows for batch in batches] == [20] * 4


def test_bad_input_is_an_error_with_its_cause(gprof_cuda, analyzer, tmp_path):
    for path in (tmp_path / "absent", analyzer.file("no trace"), analyzer.file("", "empty")):
        with pytest.raises(gprof_cuda.Error) as error:
            gprof_cuda.open(path)
        assert analyzer.refusal("report", path) == f"gprof-analyze: {error.value}\n"
    summary = gprof_cuda.open(SEEDS / "generated-nvprof-summary.txt")
    with pytest.raises(gprof_cuda.Error, match="only totals"):
        summary.launches()
    with pytest.raises(KeyError, match="host_lines"):
        summary.table("lines")


def test_a_cut_trace_warns(gprof_cuda, analyzer):
    cut = analyzer.file((RECORDINGS / "pytorch.gprof").read_bytes()[:40_000])
    with pytest.warns(gprof_cuda.IncompleteTraceWarning, match="is incomplete"):
        assert not gprof_cuda.open(cut).complete


def test_a_rank_that_changes_after_opening_is_an_error(gprof_cuda, job):
    profile = gprof_cuda.open(job)
    shutil.copy(SEEDS / "generated-torch.json", job / "0.json")
    with pytest.raises(gprof_cuda.Error, match="has changed"):
        profile.launches()


@pytest.mark.parametrize("library", ["pandas", "polars", "duckdb"])
def test_other_libraries_take_every_table(gprof_cuda, job, library):
    module = pytest.importorskip(library)
    rows_of = {
        "pandas": lambda table: table.to_pandas().to_dict("records"),
        "polars": lambda table: module.DataFrame(table).to_dicts(),
        "duckdb": lambda table: module.from_arrow(table).to_arrow_table().to_pylist(),
    }[library]
    for path in (RECORDINGS / "tour_with_stacks.gprof", job):
        profile = gprof_cuda.open(path)
        for name in profile.table_names:
            assert len(rows_of(profile.table(name))) == profile.table(name).num_rows
    layers = [row for row in rows_of(profile.launches()) if row["kernel_label"] == "layer"]
    assert sum(row["duration_ns"] for row in layers) == 10 * 100_000 * (1 + 2 + 3 + 4)
