"""The JSON of real recordings, against the published schemas; and the JSON that is cut down."""

import json

import pytest

from foreign_samples import foreign_samples
from profiling import RECORDINGS

Draft202012Validator = pytest.importorskip("jsonschema").Draft202012Validator
TOUR = RECORDINGS / "tour_with_stacks.gprof"
TRAINING = RECORDINGS / "gallery/training_step-slow.gprof"
# Between them, these fill every table.
TELLING = [
    "addresses/tour_joined",
    "gallery/host_habits-thrashing",
    "gallery/matrix_steps-naive",
    "gallery/training_step-slow",
    "released/format-1",
    "stalls",
    "straggler",
    "tour_with_stacks",
]


def closed(schema):
    """The published one allows later releases' keys. This release must have no others."""
    if not isinstance(schema, dict):
        return schema
    inner = {key: closed(value) for key, value in schema.items()}
    return inner | {"additionalProperties": False} if "required" in schema else inner


def validator(analyzer, output):
    return Draft202012Validator(closed(json.loads(analyzer.output("schema", output))))


def summary(analyzer, path, *options):
    text = analyzer.output("report", path, "--json", *options)
    assert len(text) < 8000
    validator(analyzer, "summary").validate(found := json.loads(text))
    return found


@pytest.mark.parametrize("output", ["report", "summary", "diff"])
def test_each_schema_is_one(analyzer, output):
    Draft202012Validator.check_schema(json.loads(analyzer.output("schema", output)))


@pytest.mark.parametrize("name", TELLING)
def test_a_recordings_report_is_valid(analyzer, name):
    text = analyzer.output("report", "--json", RECORDINGS / f"{name}.gprof")
    validator(analyzer, "report").validate(json.loads(text))


@foreign_samples("*.[js]*")
def test_another_profilers_file_is_valid(analyzer, path):
    validator(analyzer, "report").validate(json.loads(analyzer.output("report", "--json", path)))
    summary(analyzer, path, "--summary")


def test_a_comparison_is_valid(analyzer):
    runs = [RECORDINGS / f"gallery/transpose-{name}.gprof" for name in ("naive", "tiled")]
    for command in "diff", "check":
        comparison = json.loads(analyzer.run(command, "--json", *runs).stdout)
        assert comparison["findings"]
        validator(analyzer, "diff").validate(comparison)


def test_the_schema_refuses_a_wrong_type_and_a_missing_key(analyzer):
    report = json.loads(analyzer.output("report", "--json", TOUR))
    report["kernels"][0]["total_ns"] = 0.5
    del report["findings"][1]["rule"]
    errors = validator(analyzer, "report").iter_errors(report)
    places = {tuple(error.path) for error in errors}
    assert places == {("kernels", 0, "total_ns"), ("findings", 1)}


def test_the_top_findings_are_the_first_of_the_whole_report(analyzer):
    whole = analyzer.report(TRAINING)
    top = summary(analyzer, TRAINING, "--top", "2")
    for key in "findings", "kernels":
        assert len(top[key]) == 2
        assert top[f"more_{key}"] == len(whole[key]) - 2 > 0
        for brief, full in zip(top[key], whole[key], strict=False):
            assert brief.items() <= full.items()
    assert top["host_lines"][0]["source"].endswith("# fault: starved-by-host")
    assert "--mode trace" in top["unmeasured"][0]


def test_one_kernel_has_its_findings_and_the_line_that_launches_it(analyzer):
    one = summary(analyzer, TOUR, "--summary", "--kernel", "^weigh_structs$")
    assert [kernel["label"] for kernel in one["kernels"]] == ["weigh_structs"]
    assert [finding["rule"] for finding in one["findings"]] == ["uncoalesced-global"]
    assert [line["source"].split("<<<")[0] for line in one["host_lines"]] == ["weigh_structs"]


def test_one_line_of_a_kernel_has_its_counts(analyzer):
    """Each of 2^23 threads reads a sector of its own there, and eight of them write one."""
    one = summary(analyzer, TOUR, "--line", "tour.cu:17")
    assert [finding["rule"] for finding in one["findings"]] == ["uncoalesced-global"]
    (line,) = one["kernel_lines"]
    assert line["kernel_label"] == "weigh_structs"
    assert (line["global_sectors"], line["global_ideal_sectors"]) == (2**23 + 2**20, 2 * 2**20)
    assert one["host_lines"] == []


def test_one_line_of_the_host_has_its_finding_and_its_kernels(analyzer):
    one = summary(analyzer, TRAINING, "--line", "training_step.py:33")
    assert "no-tensor-cores" in [finding["rule"] for finding in one["findings"]]
    assert {line["line"] for line in one["host_lines"]} == {33}
    assert one["kernels"][0]["label"].startswith("gemm[f32")


@pytest.mark.parametrize(
    "options, cause",
    [
        (["--json", "--line", "tour.cu:1"], "nothing was measured at tour.cu:1"),
        (["--json", "--line", "our.cu:17"], "nothing was measured at our.cu:17"),
        (["--json", "--line", "tour.cu"], "FILE:LINE"),
        (["--json", "--line", "tour.cu:17x"], "FILE:LINE"),
        (["--json", "--top", "0"], "--top"),
        (["--top", "3"], "requires --json"),
    ],
)
def test_a_bad_choice_is_refused(analyzer, options, cause):
    assert cause in analyzer.refusal("report", TOUR, *options)
