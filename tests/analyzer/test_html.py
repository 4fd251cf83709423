"""What is in the pages from --html. tests/browser has what they do."""

import base64
import hashlib
import re

import pytest

from foreign_samples import foreign_samples
from html_pages import HOSTILE, hostile_trace, parse_page, timeline_of
from profiling import RECORDINGS
from torch_traces import event, launch, trace_text

TRAINING = RECORDINGS / "gallery/training_step-slow.gprof"
TOUR = RECORDINGS / "addresses/tour_joined.gprof"


def page_of(analyzer, *arguments):
    text = analyzer.output(*arguments, "--html")
    assert len(text.encode()) < 10_000_000
    return parse_page(text)


def words_in(page):
    """Table cells are set apart, as in the text."""
    (main,) = page.all("main")
    for element in main.all():
        element.children = [] if element.tag == "script" else [" ", *element.children, " "]
    return set(re.findall(r"[\w.%]*\w", main.text))


def test_the_policy_allows_only_the_pages_own_style_and_scripts(analyzer):
    page = page_of(analyzer, "report", TOUR)
    (policy,) = [each for each in page.all("meta") if "http-equiv" in each.attributes]
    rules = dict(rule.split(maxsplit=1) for rule in policy.attributes["content"].split(";"))
    assert rules["default-src"] == rules["base-uri"] == rules["form-action"] == "'none'"
    for tag in "style", "script":
        texts = [each.text.encode() for each in page.all(tag) if "type" not in each.attributes]
        hashes = [base64.b64encode(hashlib.sha256(text).digest()).decode() for text in texts]
        assert rules[f"{tag}-src"].split() == [f"'sha256-{each}'" for each in hashes]
    for element in page.all():
        assert not {"src", "style"} & set(element.attributes)
        assert element.attributes.get("href", "#").startswith("#")


@pytest.mark.parametrize("name", ["tour_with_stacks", "straggler"])
def test_every_figure_of_the_text_report_is_on_the_page(analyzer, name):
    path = RECORDINGS / f"{name}.gprof"
    text = analyzer.output("report", path)
    figures = set(re.findall(r"(?<= )\d+\.\d+(?= [num]?s\b)", text))
    assert len(figures) > 20
    assert figures <= words_in(page_of(analyzer, "report", path))


def test_a_finding_has_its_source_and_its_picture(analyzer):
    conflict, strided = page_of(analyzer, "report", TOUR).all("details", "finding")
    assert (
        "tile[threadIdx.x][row];  // fault: bank-conflict" in conflict.all("div", "blamed")[0].text
    )
    assert "__syncthreads();" in conflict.text
    # A column of a 32 x 32 tile lies in one bank, so all lanes but one wait.
    waiting = conflict.all("rect", "bad")
    assert len(waiting) == 31
    assert len({turn.attributes["x"] for turn in waiting}) == 1
    # Each lane uses 4 bytes of a sector of 32.
    sectors, used = strided.all("rect", "wasted"), strided.all("rect", "busy")
    assert len(sectors) == len(used) == 32
    widths = [float(each[0].attributes["width"]) for each in (sectors, used)]
    assert widths[0] / widths[1] == pytest.approx(8, rel=0.01)


def test_the_timeline_has_each_launch_of_the_export(analyzer):
    rows = analyzer.export(TRAINING, "csv", "--table", "launches").count("\n") - 1
    page = page_of(analyzer, "report", TRAINING)
    work = [
        each for (_, label), own in timeline_of(page).items() if "tream" in label for each in own
    ]
    assert len(work) == rows
    assert not page.all("p", "thinned")
    assert len(page.all("svg", "step")) == 24  # the lesson's loop


def test_the_flame_graph_has_the_time_of_each_line(analyzer):
    events = []
    for number, (line, duration) in enumerate([(3, 750), (4, 250)]):
        events.append(event("python_function", f"train.py({line}): part{line}", 1000 * number, 9))
        events += launch(f"kernel{line}", 1000 * number + 1, duration, number + 1)
    page = page_of(analyzer, "report", analyzer.file(trace_text(events)))
    boxes = {box.text: box.attributes["width"] for box in page.all("svg", "flame")[0].all("svg")}
    assert boxes["GPU time 1.00 ms"] == "100.000000%"
    assert boxes["kernel3 750 us"] == "75.000000%"
    assert boxes["kernel4 250 us"] == "25.000000%"


def test_a_jobs_flame_graph_adds_up_its_ranks_within_a_stretch(analyzer):
    (analyzer.folder / "job").mkdir()
    for rank in 0, 1:
        events = []
        for number, start in enumerate([500 * rank, 10_000], 1):
            events.append(event("python_function", f"train.py({number}): part", start, 9))
            events += launch(f"kernel{number}", start + 1, 100 * number + rank, number)
        ranks = {"rank": rank, "world_size": 2}
        analyzer.file(trace_text(events, distributedInfo=ranks), f"job/{rank}.json")
    for stretch, time in (
        ([], "602 us"),
        (["--to", "0.005"], "201 us"),
        (["--from", "0.005"], "401 us"),
    ):
        flame = page_of(analyzer, "report", "job", *stretch).all("svg", "flame")[0]
        assert flame.all("svg")[0].text == f"GPU time {time}"


def test_a_job_has_its_ranks_and_marks_the_straggler(analyzer):
    page = page_of(analyzer, "report", RECORDINGS / "straggler.gprof")
    (ranks,) = page.all("div", "ranks")
    assert len(ranks.all("svg")) == 2
    assert [each.text for each in ranks.all("span", "straggler")] == ["rank 1"]


def test_one_kernel_has_a_page_of_its_own(analyzer):
    page = page_of(analyzer, "report", RECORDINGS / "tour_with_stacks.gprof", "--kernel", "structs")
    assert [each.all("summary")[0].text for each in page.all("details", "kernel-details")] == [
        "weigh_structs"
    ]
    assert len(page.all("details", "finding")) == 1
    assert page.all("circle")


def test_a_comparison_has_its_verdict_and_both_runs_stacks(analyzer):
    runs = [analyzer.file(hostile_trace(duration), str(duration)) for duration in (30, 90)]
    page = page_of(analyzer, "diff", *runs)
    assert page.all("h1")[0].text == analyzer.output("diff", *runs).splitlines()[0]
    assert page.all("svg", "much-longer")
    marked = [row.all("td")[-1].text for row in page.all("tr", "bad")]
    assert marked == [cell.text for cell in page.all("td") if cell.text == "REGRESSION"] != []
    ending = analyzer.run("check", *runs, "--html")
    assert ending.status == 1
    assert "Regressions" in [each.text for each in parse_page(ending.stdout).all("h2")]


def test_names_stay_text(analyzer):
    path = analyzer.file(hostile_trace(), "<img src=x>.json")
    slower = analyzer.file(hostile_trace(duration=90))
    for page in page_of(analyzer, "report", path), page_of(analyzer, "diff", path, slower):
        assert not page.all("img")
        assert not [key for each in page.all() for key in each.attributes if key.startswith("on")]
        assert page.all("title")[0].text.startswith("<img src=x>.json")
        assert HOSTILE in page.all("svg", "flame")[0].text
        assert not {"\x1b", "\u202e"} & set(page.text)
    pieces = sum(timeline_of(page_of(analyzer, "report", path)).values(), [])
    assert f"range {HOSTILE}" in {piece.name for piece in pieces}


@foreign_samples("*.[js]*")
def test_another_profilers_file_has_a_page(analyzer, path):
    page = page_of(analyzer, "report", path)
    assert page.all("h1")[0].text in analyzer.output("report", path)
    assert timeline_of(page)
