"""diff and check on kernels of different names, with real recordings."""

import json

import pytest

from profiling import SOURCE

RECORDINGS = SOURCE / "tests/recordings"
NAIVE, PADDED = (RECORDINGS / f"gallery/transpose-{name}.gprof" for name in ("naive", "padded"))
KNOWN = RECORDINGS / "known_answers.gprof"


def compared(analyzer, command, *arguments):
    result = json.loads(analyzer.run(command, "--json", *arguments).stdout)
    sides = [(kernel["before"], kernel["after"]) for kernel in result["kernels"]]
    return result, [tuple(side and side["label"] for side in pair) for pair in sides]


def test_diff_pairs_an_obvious_rename_and_check_only_a_named_one(analyzer):
    result, pairs = compared(analyzer, "diff", NAIVE, PADDED)
    assert pairs == [("transpose_naive", "transpose_tiled<1>")]
    medians = [analyzer.report(run)["kernels"][0]["median_ns"] for run in (NAIVE, PADDED)]
    time = result["kernels"][0]["time"]
    assert [time["before"], time["after"], time["outcome"]] == [*medians, "better"]
    assert (result["regressions"], result["findings"][0]["kernel_label"]) == (0, "transpose_naive")
    assert "transpose_naive to transpose_tiled<1>" in analyzer.output("diff", NAIVE, PADDED)

    assert compared(analyzer, "check", NAIVE, PADDED)[1] == [
        (None, "transpose_tiled<1>"),
        ("transpose_naive", None),
    ]
    result, _ = compared(analyzer, "check", PADDED, NAIVE, "--pair=transpose_tiled=transpose_naive")
    assert result["kernels"][0]["time"]["outcome"] == "regression"


def test_kernels_of_unrelated_programs_are_not_paired(analyzer):
    _, pairs = compared(analyzer, "diff", NAIVE, RECORDINGS / "gallery/vector_add-one_thread.gprof")
    assert all(None in pair for pair in pairs)


def test_two_kernels_of_one_run_are_compared_and_nothing_else(analyzer):
    result, pairs = compared(analyzer, "diff", KNOWN, "--pair", "load_contiguous=load_strided")
    assert pairs == [("load_contiguous", "load_strided")]
    assert not result["totals"]
    assert [(each["rule"], each["state"]) for each in result["findings"]] == [
        ("uncoalesced-global", "gained")
    ]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "AFTER is required"),
        (["--pair", "transpose_naive"], "give OLD=NEW"),
        (["--pair", "transpose_naive=gone"], "has no kernel 'gone'; it has transpose_naive"),
        ([PADDED, *["--pair=transpose_naive=transpose_tiled"] * 2], "paired twice"),
    ],
)
def test_a_bad_pair_is_refused_with_its_cause(analyzer, options, cause):
    assert cause in analyzer.refusal("diff", NAIVE, *options)
