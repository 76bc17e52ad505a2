import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from motifdask.report.charts import Series, bin_edges, chart, heat_map, roc_chart
from motifdask.report.page import p_value
from tests.helpers import seeded

HOSTILE = '</svg><b>"\x1b $x$ 肝臓'


def image(figure):
    return ElementTree.fromstring(re.search("<svg.*</svg>", figure)[0])


def lines(figure):
    points = (line.get("points").split() for line in image(figure).iter("polyline"))
    return [np.array([point.split(",") for point in own], float) for own in points]


@pytest.mark.parametrize("value", [0.0, -8.24, 3e15])
def test_values_that_differ_by_rounding_are_drawn_as_one(value):
    values = [value, value * (1 + 3e-16)]
    edges = bin_edges(values, 40)
    assert (np.diff(edges) > 0).all()
    assert edges[19] < value < edges[21]
    assert bin_edges([2, 0, 1], 4).tolist() == [0, 0.5, 1, 1.5, 2]


def test_a_point_lies_at_its_ticks_and_names_stay_text():
    series = Series([0, 20, np.nan, 50], [0, 3, 1, 4], "#000", HOSTILE)
    figure = chart([series], HOSTILE, "y", HOSTILE)
    labels = {text.text: text for text in image(figure).iter("text")}
    (points,) = lines(figure)
    assert len(points) == 3
    assert points[1] == pytest.approx(
        [float(labels["20"].get("x")), float(labels["3"].get("y")) - 4]
    )
    assert "<b>" not in figure and "$x$ 肝臓" in "".join(labels)


def test_the_area_under_the_drawn_curve_is_the_auroc():
    labels = np.arange(2000) % 2
    scores = seeded().normal(labels).round(1)
    diagonal, curve = lines(roc_chart({"model": (labels, scores)}))
    x, y = ((curve - diagonal[0]) / (diagonal[1] - diagonal[0])).T
    assert np.trapezoid(y, x) == pytest.approx(roc_auc_score(labels, scores), abs=0.005)


def test_a_heat_map_runs_from_blue_to_red_and_dots_what_is_marked():
    values = pd.DataFrame([[-2, 0], [np.nan, 2]], [HOSTILE, "b"], ["c", "d"])
    drawn = image(heat_map(values, "z", "", marked=values > 0, logos=[np.eye(4)] * 2))
    cells = list(drawn.iter("path"))[:4]
    assert [cell.get("fill") for cell in cells] == ["#2166ac", "#f7f7f7", "#bbbbbb", "#b2182b"]
    (dot,) = drawn.iter("circle")
    corner = np.array(re.findall(r"[\d.]+", cells[3].get("d"))[:2], float)
    assert (np.array([dot.get("cx"), dot.get("cy")], float) > corner).all()


def test_a_heat_map_of_many_columns_stays_small():
    assert len(heat_map(pd.DataFrame(np.ones((3, 20_000))), "z", "")) < 100_000


@pytest.mark.parametrize(
    ("p", "text"), [(0.04, "0.04"), (1, "1"), (9.52e-6, "1e-5"), (2.4e-50, "2e-50"), (0, "<1e-300")]
)
def test_p_values_have_one_digit(p, text):
    assert p_value(p).striptags() == text


def test_discover_s_report_does_not_wait_for_matplotlib():
    script = "import sys, motifdask.report.discover; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
