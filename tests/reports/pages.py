"""Reading a page back with an HTML parser, and rows to make pages from."""

import base64
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np

MARKUP = '</td></script><img src=x onerror="document.title=1"><b>&amp;$x^$'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.tables, self.images, self.words, self._cell = [], [], [], [], None
        self.fields = {}  # the first of each name
        self.feed(html)
        self.text = " ".join("".join(self.words).split())

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        if tag == "table":
            self.tables.append([])
        elif tag == "tr":
            self.tables[-1].append([])
        elif tag in ("td", "th"):
            self._cell = []
        elif tag in ("input", "select"):
            self.fields.setdefault(dict(attrs)["name"], dict(attrs).get("value", ""))
        elif tag == "img":
            self.images.append(dict(attrs))

    def handle_endtag(self, tag):
        if tag in ("td", "th"):
            self.tables[-1][-1].append("".join(self._cell))
            self._cell = None

    def handle_data(self, data):
        self.words.append(data)
        if self._cell is not None:
            self._cell.append(data)

    def table(self, *headings):
        """The body of the first table whose headings start with these."""
        return next(body for head, *body in self.tables if tuple(head[: len(headings)]) == headings)

    def chart_texts(self):
        sources = (base64.b64decode(image["src"].partition(",")[2]) for image in self.images)
        return {text for svg in sources for text in ElementTree.fromstring(svg).itertext()}


def shops(names, rows=3000):
    """Labels, predictions and groups, of which the last is mostly wrong."""
    position = np.arange(rows) % len(names)
    right = np.random.default_rng(0).random(rows) < np.where(position == len(names) - 1, 0.4, 0.9)
    return np.ones(rows, int), right.astype(int), [names[each] for each in position]
