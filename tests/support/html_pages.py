"""Reads a page from --html with Python's own parser, and makes awkward input for one."""

import json
from collections import namedtuple
from dataclasses import dataclass, field
from html.parser import HTMLParser

from torch_traces import A100, event, launch, trace_text

HOSTILE = "</script></title><img src=x onerror=document.title='hit'><!--\"'&amp; ]]>"
VOID = {"meta", "input"}
Piece = namedtuple("Piece", "start duration name count busy")


@dataclass
class Element:
    tag: str
    attributes: dict
    children: list = field(default_factory=list)

    @property
    def text(self):
        return "".join(each if isinstance(each, str) else each.text for each in self.children)

    def all(self, tag=None, css_class=None):
        found = []
        for each in self.children:
            if isinstance(each, str):
                continue
            classes = each.attributes.get("class", "").split()
            if tag in (None, each.tag) and css_class in (None, *classes):
                found.append(each)
            found += each.all(tag, css_class)
        return found


class StrictParser(HTMLParser):
    """Every element must be closed, and in order."""

    def __init__(self):
        super().__init__()
        self.open = [Element("", {})]

    def handle_starttag(self, tag, attrs):
        element = Element(tag, dict(attrs))
        self.open[-1].children.append(element)
        if tag not in VOID:
            self.open.append(element)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        self.open[-1].children.append(data)


def parse_page(text):
    parser = StrictParser()
    parser.feed(text)
    (root,) = parser.open
    return root


def timeline_of(page):
    """The pieces of each track, by its heading and label."""
    data = json.loads(page.all("figure", "timeline")[0].all("script")[0].text)
    tracks, heading = {}, ""
    for track in data["tracks"]:
        heading = track["heading"] or heading
        pieces = tracks.setdefault((heading, track["label"]), [])
        for numbers in map(iter, track["lanes"]):
            end = 0
            for gap in numbers:
                duration, look, count = next(numbers), next(numbers), 1
                if look < 0:
                    count, look = -look, next(numbers)
                busy = next(numbers) if count > 1 else duration
                pieces.append(Piece(end + gap, duration, data["looks"][look]["name"], count, busy))
                end += gap + duration
    return tracks


def hostile_trace(duration=60):
    """A generated torch.profiler file, with markup in every name that it has."""
    events = []
    for step in range(12):
        start = 1000 + 200 * step
        events.append(event("user_annotation", f"range {HOSTILE}", start - 3, 100))
        events.append(event("python_function", f"{HOSTILE}.py(7): {HOSTILE}", start - 2, 90))
        events.append(event("cpu_op", f"aten::{HOSTILE}", start - 1, 80))
        events += launch(f"kernel {HOSTILE}\x1b\u202e", start, duration, step + 1)
    return trace_text(events, deviceProperties=[A100 | {"name": HOSTILE}])
