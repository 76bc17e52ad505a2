"""Simple charts as inline SVG. They take a millisecond, where loading matplotlib takes 500."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from markupsafe import Markup, escape
from numpy.typing import ArrayLike, NDArray

from motifdask.arraytypes import Floats
from motifdask.core.logo import logo_letters
from motifdask.core.motif import informative_span
from motifdask.report.figures import COLOURS, GREY
from motifdask.runs.progress import printable

MOST_LABELLED = 64
"""Columns of a heat map."""

_LEFT, _RIGHT, _BOTTOM = 54, 14, 38
_LINE, _LETTER = 16, 7.0  # A line's height and a letter's mean width, in pixels.
_ROC_POINTS = 200
_LONGEST, _MOST_CELLS = 36, 240
_LOGO_WIDTH, _KEY_HEIGHT = 150, 96
# ColorBrewer's RdBu, by Cynthia Brewer.
_BLUE_TO_RED = (33, 102, 172), (146, 197, 222), (247, 247, 247), (244, 165, 130), (178, 24, 43)
_INK = "#333"
_STYLES = {
    "line": 'fill="none" stroke="{}" stroke-width="1.5"',
    "dotted": 'fill="none" stroke="{}" stroke-dasharray="2 3"',
    "area": 'fill="{}" fill-opacity="0.3"',
    "solid": 'fill="{}"',
}


class Series(NamedTuple):
    """Points to join. One with a ``label`` is in the legend."""

    x: ArrayLike
    y: ArrayLike
    colour: str
    label: str = ""
    style: Literal["line", "dotted", "area", "solid"] = "line"


def bin_edges(values: ArrayLike, bins: int) -> Floats:
    """Of a histogram. Values that differ only by rounding count as one, as no bins part them."""
    low, high = np.asarray(values, float).min(), np.asarray(values, float).max()
    if high - low <= 1e-9 * max(abs(low), abs(high)):
        margin = max(0.5, 1e-6 * abs(high))
        low, high = low - margin, high + margin
    return np.linspace(low, high, bins + 1)


def steps(heights: ArrayLike, edges: ArrayLike) -> tuple[Floats, Floats]:
    """The outline of a histogram."""
    return np.repeat(edges, 2), np.pad(np.repeat(heights, 2), 1)


def bars(places: ArrayLike, heights: ArrayLike) -> tuple[Floats, Floats]:
    """The outline of a bar at each whole number."""
    sides = np.add.outer(np.asarray(places), [-0.4, -0.4, 0.4, 0.4])
    return sides.ravel(), np.outer(np.asarray(heights), [0, 1, 1, 0]).ravel()


def chart(
    series: Sequence[Series],
    x_label: str,
    y_label: str,
    caption: str,
    *,
    size: tuple[int, int] = (460, 280),
    x_ticks: dict[float, str] | None = None,
) -> Markup:
    """A figure with its caption. The y axis starts at 0, and ``size`` is in pixels."""
    width, height = size
    legend, top = _legend(series, width)
    left, right, bottom = _LEFT, width - _RIGHT, height - _BOTTOM
    points = [np.array([one.x, one.y], float) for one in series]
    points = [one[:, np.isfinite(one).all(axis=0)] for one in points]
    xs, ys = np.hstack(points)
    low, high = xs.min(), max(xs.max(), xs.min() + 1e-9)
    tallest = ys.max() * 1.03 or 1.0

    def across(x: ArrayLike) -> Floats:
        return np.interp(np.asarray(x, float), (low, high), (left, right))

    def up(y: ArrayLike) -> Floats:
        return np.interp(np.asarray(y, float), (0, tallest), (bottom, top))

    parts, axes = [legend], f"M{left} {top}V{bottom}H{right}"
    for one, (x, y) in zip(series, points, strict=True):
        outline = " ".join(map("{:.1f},{:.1f}".format, across(x).tolist(), up(y).tolist()))
        parts.append(f'<polyline points="{outline}" {_STYLES[one.style].format(one.colour)}/>')
    for value, label in (x_ticks or dict(_ticks(low, high))).items():
        axes += f"M{across(value):.1f} {bottom}v4"
        parts.append(_text(label, across(value), bottom + 16))
    for value, label in _ticks(0, tallest):
        axes += f"M{left} {up(value):.1f}h-4"
        parts.append(_text(label, left - 6, up(value) + 4, "end"))
    parts += [
        f'<path d="{axes}" fill="none" stroke="{_INK}" stroke-width="0.8"/>',
        _text(x_label, (left + right) / 2, height - 5),
        _upright(y_label, 12, (top + bottom) / 2),
    ]
    return _framed(parts, width, height, caption)


def roc_chart(curves: Mapping[str, tuple[ArrayLike, ArrayLike]]) -> Markup:
    """A ROC curve for each name's labels (1 or 0) and scores."""
    series = [Series([0, 1], [0, 1], GREY, style="dotted")]
    for (name, (labels, scores)), colour in zip(curves.items(), COLOURS, strict=False):
        values = np.asarray(scores)
        cuts = np.quantile(values, np.linspace(1, 0, _ROC_POINTS))
        ordered = (np.sort(values[np.equal(labels, label)]) for label in (0, 1))
        wrong, right = (np.r_[0, 1 - np.searchsorted(one, cuts) / len(one)] for one in ordered)
        series.append(Series(wrong, right, colour, name))
    caption = "Held-out ROC curves. The diagonal is chance."
    return chart(series, "false positive rate", "true positive rate", caption)


def heat_map(
    values: pd.DataFrame,
    scale: str,
    caption: str,
    *,
    marked: pd.DataFrame | None = None,
    logos: Sequence[Floats] = (),
    reach: float | None = None,
) -> Markup:
    """Signed values from blue to red, with their labels and a dot where ``marked``.

    ``logos`` has a (w, 4) matrix of counts for each row. Colours end at ``reach``, by default the
    largest value. Columns that are too many to label are averaged with their neighbours.
    """
    rows, columns = ([_cut(str(name)) for name in names] for names in values.axes)
    cells, (count, across) = values.to_numpy(float), values.shape
    if across > MOST_LABELLED:
        groups = np.arange(across) * min(across, _MOST_CELLS) // across
        cells, columns, marked = pd.DataFrame(cells.T).groupby(groups).mean().to_numpy().T, [], None
    reach = reach or max(np.nan_to_num(np.abs(cells)).max(), 0.1)
    tall, wide = 26 if len(logos) else 18, min(30, 720 / cells.shape[1])
    names_end = 6 + _LETTER * max(map(len, rows))
    left = names_end + 6 + (_LOGO_WIDTH + 6) * bool(len(logos))
    top = 10 + _LETTER * max(map(len, columns), default=2)
    right = left + wide * cells.shape[1]

    parts = ['<g shape-rendering="crispEdges">']
    for (row, column), colour in np.ndenumerate(_diverging(cells / reach)):
        parts.append(_box(left + column * wide, top + row * tall, wide, tall, colour))
    shades = _diverging(np.linspace(1, -1, _KEY_HEIGHT // 2))
    parts += [_box(right + 14, top + 2 * at, 12, 2, shade) for at, shade in enumerate(shades)]
    parts.append("</g>")
    for row, column in [] if marked is None else np.argwhere(marked.eq(True).to_numpy()):
        centre = f'cx="{left + (column + 0.5) * wide:.1f}" cy="{top + (row + 0.5) * tall:.1f}"'
        parts.append(f'<circle {centre} r="2.5" fill="#fff" stroke="#000" stroke-width="0.7"/>')
    for row, name in enumerate(rows):
        parts.append(_text(name, names_end, top + (row + 0.5) * tall + 4, "end"))
    for row, counts in enumerate(logos):
        box = names_end + 6, top + row * tall + 1, _LOGO_WIDTH, tall - 2
        parts.append(logo_letters(counts[informative_span(counts / counts.sum(1)[:, None])], *box))
    for column, name in enumerate(columns):
        parts.append(_upright(name, left + (column + 0.5) * wide + 4, top - 4, "start"))
    if not columns:
        parts.append(_text(f"{across:,} columns", (left + right) / 2, top - 6))
    for value, label in _ticks(-reach, reach, 4):
        parts.append(
            _text(label, right + 30, top + 4 + _KEY_HEIGHT * (1 - value / reach) / 2, "start")
        )
    parts.append(_upright(scale, right + 66, top + _KEY_HEIGHT / 2))
    height = top + max(count * tall, _KEY_HEIGHT) + 8
    return _framed(parts, round(right + 74), round(height), caption)


def _framed(parts: Sequence[str], width: int, height: int, caption: str) -> Markup:
    """SVG elements as a figure with its caption."""
    image = Markup(
        f'<svg role="img" aria-label="{escape(printable(caption))}" viewBox="0 0 {width} {height}" '
        f'width="{width}" height="{height}" style="max-width:100%;height:auto" '
        f'font-family="Arial,sans-serif" font-size="11" fill="{_INK}">{"".join(parts)}</svg>'
    )
    frame = Markup('<figure style="max-width:{}px">{}<figcaption>{}</figcaption></figure>')
    return frame.format(max(width, 460), image, caption)


def _diverging(shares: Floats) -> NDArray[np.str_]:
    """The colour of each value from -1 to 1, and grey for NaN."""
    stops = np.linspace(-1, 1, len(_BLUE_TO_RED))
    red, green, blue = (
        np.nan_to_num(np.interp(shares, stops, channel), nan=187).astype(int)
        for channel in np.transpose(_BLUE_TO_RED)
    )
    return np.char.mod("#%06x", red << 16 | green << 8 | blue)


def _box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<path d="M{x:.1f} {y:.1f}h{width + 0.1:.1f}v{height}H{x:.1f}" fill="{colour}"/>'


def _cut(name: str) -> str:
    return name if len(name) <= _LONGEST else f"{name[: _LONGEST - 1]}\N{HORIZONTAL ELLIPSIS}"


def _upright(text: str, x: float, y: float, anchor: str = "middle") -> str:
    return f'<g transform="rotate(-90)">{_text(text, -y, x, anchor)}</g>'


def _ticks(low: float, high: float, most: int = 6) -> Iterator[tuple[float, str]]:
    """Round values, with their labels."""
    least = (high - low) / most
    step = next(s for s in np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(least)) if s >= least)
    for multiple in range(int(np.ceil(low / step - 1e-6)), int(np.floor(high / step + 1e-6)) + 1):
        yield multiple * step, f"{multiple * step:,g}"


def _legend(series: Sequence[Series], width: int) -> tuple[str, int]:
    """Above the axes, where it hides no data. Also gives where they may start."""
    parts, x, y = [], float(_LEFT), 0
    for one in (one for one in series if one.label):
        room = 34 + _LETTER * len(one.label)
        if not y or x + room > width:
            x, y = _LEFT, y + _LINE
        swatch = _STYLES["area" if one.style == "area" else "solid"].format(one.colour)
        parts.append(f'<rect x="{x:.0f}" y="{y - 9}" width="10" height="10" {swatch}/>')
        parts.append(_text(one.label, x + 14, y, "start"))
        x += room
    return "".join(parts), y + 10


def _text(text: str, x: float | Floats, y: float | Floats, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(printable(text))}</text>'
