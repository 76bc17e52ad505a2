"""The report's figures as files. They are cut from its own markup, so none is drawn twice."""

import base64
import html
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from motifdask.report.page import Section

_PNG_SCALE = 4
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]")  # HTML lets a name hold these.


class Figure(NamedTuple):
    title: str
    caption: str
    svg: str


def figures_of(sections: Iterable[Section]) -> Iterator[Figure]:
    """Users' text is escaped in markup, so every tag that is met is the report's own."""
    for section in sections:
        markup = "".join(block for block in section.blocks if hasattr(block, "__html__"))
        for figure in re.findall(r"<figure\b.*?</figure>", markup, re.S):
            caption = html.unescape("".join(re.findall(r"<figcaption>([^<]*)", figure)))
            for inline, embedded in re.findall(r'(<svg\b.*?</svg>)|;base64,([^"]*)"', figure, re.S):
                yield Figure(section.title, caption, inline or base64.b64decode(embedded).decode())


def image_file(svg: str, kind: str) -> bytes:
    """A file of the ``kind`` svg, pdf or png, from an SVG element or document."""
    svg = _NOT_XML.sub("\N{REPLACEMENT CHARACTER}", svg)
    if svg.startswith("<svg"):
        svg = svg.replace("<svg", '<svg xmlns="http://www.w3.org/2000/svg"', 1)
        svg = re.sub(r'^([^>]*) style="[^"]*"', r"\1", svg)  # It only fits the image to a page.
    if kind == "svg":
        return svg.encode()
    import vl_convert

    if kind == "pdf":
        return vl_convert.svg_to_pdf(svg)
    paper = '<rect width="100%" height="100%" fill="#fff"/>'
    return vl_convert.svg_to_png(
        re.sub(r"<svg\b[^>]*>", rf"\g<0>{paper}", svg, count=1), _PNG_SCALE
    )
