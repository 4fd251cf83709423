"""Generated traces that overflow a page's parts. They take a few minutes."""

import os
import random
import time

import pytest

from html_pages import parse_page, timeline_of
from torch_traces import event, launch, trace_text


def checked(analyzer, visit, *arguments):
    """The page, and what it says was thinned."""
    text = analyzer.output(*arguments, "--html")
    start = time.monotonic()
    page = visit(text)
    print(f"{len(text.encode()):,} bytes, opened in {time.monotonic() - start:.1f} s")
    assert len(text.encode()) < 10_000_000
    return parse_page(text), " ".join(page.locator(".thinned").all_text_contents())


def test_merged_launches_keep_their_number_and_time(analyzer, visit):
    chance = random.Random(1)
    durations = [chance.randrange(2, 40) for _ in range(400_000)]
    durations[1234] = 900_000
    events, start = [], 0
    for number, duration in enumerate(durations, 1):
        events += launch("long" if duration > 40 else f"short{number % 7}", start, duration, number)
        start += duration + 6
    page, remarks = checked(analyzer, visit, "report", analyzer.file(trace_text(events)))
    assert "merged" in remarks
    (pieces,) = [own for (_, label), own in timeline_of(page).items() if "tream" in label]
    # There are too many steps to name each, which must not cost the kernels their names.
    assert {piece.name for piece in pieces} == {"long", *(f"short{each}" for each in range(7))}
    assert len(pieces) < len(durations) == sum(piece.count for piece in pieces)
    assert sum(piece.busy for piece in pieces) == 1000 * sum(durations)
    assert [(each.count, each.duration) for each in pieces if each.name == "long"] == [
        (1, 9 * 10**8)
    ]


def test_many_long_names_that_grow_when_escaped(analyzer, visit):
    def text(slowing):
        events = []
        for number in range(1, 6001):
            name = f"{number}" + "&\"'<\u0301" * (20_000 if number % 1000 == 0 else 150)
            start, thread = 1000 * number, number % 300 + 1
            events.append(event("user_annotation", name, start - 4, 30, tid=thread))
            for depth in range(3):
                frame = f"file{name}.py({depth + 1}): {name}"
                events.append(
                    event("python_function", frame, start - 3 + depth, 20 - 2 * depth, tid=thread)
                )
            events += launch(name, start, 100 * slowing, number, tid=thread)
        return trace_text(events)

    before, after = analyzer.file(text(1), "before"), analyzer.file(text(3), "after")
    _, remarks = checked(analyzer, visit, "report", before)
    for what in "more rows", "more kernels", "boxes", "the deepest and the last":
        assert what in remarks
    assert "more rows" in checked(analyzer, visit, "diff", before, after)[1]
    assert "more kernels" in checked(analyzer, visit, "report", before, "--kernel", ".")[1]


@pytest.mark.skipif("GPROF_LARGE_JOB" not in os.environ, reason="needs GPROF_LARGE_JOB")
def test_a_large_job_shows_its_straggler(analyzer, visit):
    """From `job_speed --keep`, whose rank 5 is late."""
    page, remarks = checked(
        analyzer, visit, "report", os.path.abspath(os.environ["GPROF_LARGE_JOB"])
    )
    assert [each.text for each in page.all("span", "straggler")] == ["rank 5"]
    assert any(heading.startswith("rank 5:") for heading, _ in timeline_of(page))
    assert "ranks" in remarks
