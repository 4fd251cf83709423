"""What a reader can do with a page."""

import html
import re

import pytest

from analyzing import NANOSECONDS
from foreign_samples import foreign_samples
from html_pages import HOSTILE, hostile_trace
from profiling import RECORDINGS

TRAINING = RECORDINGS / "gallery/training_step-slow.gprof"
TOUR = RECORDINGS / "tour_with_stacks.gprof"
EVERY = sorted(RECORDINGS.rglob("*.gprof"))


def length_in_view(page):
    label = page.locator(".stage").get_attribute("aria-label")
    number, unit = re.match(r"Timeline: ([\d.]+) (\w+)", label).groups()
    return float(number) * NANOSECONDS[unit]


def tips_down_the_middle(page):
    """Of the timeline."""
    canvas = page.locator(".tracks canvas")
    canvas.scroll_into_view_if_needed()
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    box = canvas.bounding_box()
    for y in range(4, min(int(box["height"]), 300), 12):
        page.mouse.move(box["x"] + (box["width"] + 140) / 2, box["y"] + y)
        if page.locator("#tip").is_visible():
            yield page.locator("#tip").inner_text().split("\n")


def fits_its_window(page):
    page.evaluate("document.querySelectorAll('details').forEach(each => { each.open = true; })")
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("path", EVERY, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_each_recording_fits_a_phone(analyzer, visit, path):
    assert fits_its_window(visit(analyzer.output("report", path, "--html"), width=380))


@foreign_samples("*.[js]*")
def test_another_profilers_file_fits_a_phone(analyzer, visit, path):
    assert fits_its_window(visit(analyzer.output("report", path, "--html"), width=380))


def test_the_timeline_opens_at_a_step_and_zooms(analyzer, visit):
    page = visit(analyzer.output("report", TRAINING, "--html"))
    step = length_in_view(page)
    assert step == pytest.approx(analyzer.report(TRAINING)["steps"]["median_ns"], rel=0.1)
    page.get_by_label("Zoom in").click()
    assert length_in_view(page) == pytest.approx(step / 2, rel=0.01)
    page.locator(".stage").press("s")
    assert length_in_view(page) == pytest.approx(step * 3 / 4, rel=0.01)
    page.locator(".tracks").hover()
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    page.keyboard.up("Control")
    page.wait_for_timeout(100)
    zoomed = length_in_view(page)
    assert zoomed < step * 0.6
    before = page.locator(".stage").get_attribute("aria-label")
    page.locator(".tracks").drag_to(page.locator(".tracks"), target_position={"x": 200, "y": 50})
    assert page.locator(".stage").get_attribute("aria-label") != before
    assert length_in_view(page) == zoomed


def test_a_finding_leads_to_its_launch(analyzer, visit):
    page = visit(analyzer.output("report", TOUR, "--html"))
    page.locator(".finding", has_text="weigh_structs").get_by_role("button").click()
    (tip,) = {tuple(tip) for tip in tips_down_the_middle(page) if tip[0] == "weigh_structs"}
    (kernel,) = [one for one in analyzer.report(TOUR)["kernels"] if one["label"] == tip[0]]
    number, unit = tip[tip.index("duration") + 1].split()
    assert float(number) * NANOSECONDS[unit] == pytest.approx(kernel["median_ns"], rel=0.005)


def test_a_flame_graph_zooms_and_is_searched(analyzer, visit):
    page = visit(analyzer.output("report", TRAINING, "--html"))
    flame = page.locator(".flame").first
    box = flame.locator("[data-tip^='training_step.py:33']").first
    assert float(box.get_attribute("width")[:-1]) < 60
    box.locator("rect").click()
    assert float(box.get_attribute("width")[:-1]) == pytest.approx(100)
    flame.locator(".box rect").first.click()
    assert float(box.get_attribute("width")[:-1]) < 60
    page.get_by_label("Search the stacks").fill("GEMM")
    found = [each.get_attribute("data-tip") for each in flame.locator(".box:not(.dimmed)").all()]
    assert found and all("gemm" in name.lower() for name in found)


def test_a_table_sorts_by_value_and_not_by_words(analyzer, visit):
    table = visit(analyzer.output("report", TOUR, "--html")).locator("table").first
    kernels = sorted(analyzer.report(TOUR)["kernels"], key=lambda kernel: kernel["total_ns"])
    table.get_by_text("Total").click()
    table.get_by_text("Total").click()
    assert table.locator("tbody th").all_text_contents() == [one["label"] for one in kernels]


def test_it_follows_the_readers_theme(analyzer, visit):
    report = analyzer.output("report", TOUR, "--html")
    colour = "getComputedStyle(document.body).backgroundColor"
    assert visit(report, color_scheme="light").evaluate(colour) == "rgb(255, 255, 255)"
    assert visit(report, color_scheme="dark").evaluate(colour) == "rgb(28, 30, 35)"


def test_it_works_in_a_notebooks_frame(analyzer, visit):
    report = html.escape(analyzer.output("report", TRAINING, "--html"))
    page = visit(
        f'<iframe sandbox="allow-scripts" width=900 height=700 srcdoc="{report}"></iframe>'
    )
    frame = page.frames[1]
    frame.get_by_role("link", name="Timeline").click()
    assert frame.url == "about:srcdoc"
    assert 0 < frame.locator(".timeline").bounding_box()["y"] < 200
    step = length_in_view(frame)
    frame.get_by_label("Zoom out").click()
    assert length_in_view(frame) == pytest.approx(2 * step, rel=0.01)


def test_without_scripts_only_the_timeline_is_missing(analyzer, visit):
    page = visit(analyzer.output("report", TOUR, "--html"), java_script_enabled=False)
    for part in ".finding .access svg", ".flame", ".plot svg", ".unscripted":
        assert page.locator(part).first.is_visible()
    assert page.locator("button:visible").count() == 0


def test_names_stay_text(analyzer, visit):
    page = visit(analyzer.output("report", analyzer.file(hostile_trace()), "--html"))
    page.locator(".flame .kernel rect").first.hover()
    assert page.locator("#tip b").inner_text().endswith("\\x1b\\u202e")
    page.get_by_role("button", name="A typical step").click()
    page.locator(".stage").press("a")
    assert f"range {HOSTILE}" in [tip[0] for tip in tips_down_the_middle(page)]
    assert page.locator("img").count() == 0
    assert page.title() == "input - gprof-cuda"


def test_the_policy_stops_what_is_slipped_in(analyzer, visit):
    extra = "<script>document.title = 'hit'</script></main>"
    page = visit(analyzer.output("report", TOUR, "--html").replace("</main>", extra))
    assert page.title() != "hit"
    assert "Content Security Policy" in visit.faults.pop()
