"""The charts of grades, classes and pairs."""

from __future__ import annotations  # naming a class of plotly's would load it

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from kappalab.calc.agreement.confusion import Cell, Confusion
from kappalab.domain import Estimate, Undefined
from kappalab.phrases import counted, shortened
from kappalab.report import wording
from kappalab.report.charts.style import (
    GREY,
    NEUTRAL_COLOUR,
    axis_of,
    dots,
    figure_of,
    label_above,
    line_at,
    plain,
)
from kappalab.report.tables import whole_percent

MOST_NUMBERED = 16  # values on a side of a matrix whose cells have room for their counts
_LONGEST_NAME = 22
_SHADES = [[0, "rgba(124, 111, 208, 0.04)"], [1, "rgba(124, 111, 208, 0.5)"]]

Found = Sequence[Estimate | Undefined]


def _defined(found: Found) -> dict[int, Estimate]:
    return {place: each for place, each in enumerate(found) if isinstance(each, Estimate)}


def _names(values: Sequence[str]) -> dict[str, Any]:
    return axis_of(shortened(value, _LONGEST_NAME) for value in values)


def matrix(figures: Confusion, codes: Sequence[int]) -> go.Figure:
    """Labels down and verdicts across, for the values with these codes.

    A heat map's cells cannot be clicked, so each that has rows also has a clear marker.
    """
    counts, size = figures.cells[np.ix_(codes, codes)].astype(int), len(codes)
    shades = go.Heatmap(
        z=np.sqrt(counts).tolist(),  # or the diagonal would leave every error pale
        zmin=0,
        colorscale=_SHADES,
        showscale=False,
        xgap=2 if size <= MOST_NUMBERED else 0,
        ygap=2 if size <= MOST_NUMBERED else 0,
        hoverinfo="skip",
    )
    filled, side = np.argwhere(counts).tolist(), min(56, 480 // size)
    marks = go.Scatter(
        x=[x for _, x in filled],
        y=[y for y, _ in filled],
        mode="markers+text" if size <= MOST_NUMBERED else "markers",
        text=[f"{counts[y, x]:,}" for y, x in filled],
        textfont={"size": 14 if size < 8 else 11, "weight": 600},
        marker={"symbol": "square", "size": side, "color": "rgba(0, 0, 0, 0)"},
        hovertext=[
            plain(f"{Cell(codes[y], codes[x]).title(figures.scale)}: ", 60)
            + f" {counted(counts[y, x], 'row')}"
            for y, x in filled
        ],
        hoverinfo="text",
    )
    values = [figures.scale.values[code] for code in codes]
    names, step = _names(values), -(-size // MOST_NUMBERED)
    names |= {ticks: names[ticks][::step] for ticks in ("tickvals", "ticktext")}
    longest = min(_LONGEST_NAME, max(map(len, values)))
    is_crowded = longest * len(names["tickvals"]) > 55
    figure = figure_of(
        [shades, marks],
        70 + side * size + (5 * longest if is_crowded else 0),
        margin={"t": 5},
        xaxis=names
        | {"range": [-0.5, size - 0.5], "title": "Verdict", "tickangle": -45 if is_crowded else 0},
        yaxis=names | {"range": [size - 0.5, -0.5], "title": "Label"},
    )
    corners = " ".join(
        f"M{a},{a}L{b},{a}L{b},{b}L{a},{b}Z" for a, b in np.arange(size)[:, None] + [-0.5, 0.5]
    )
    return figure.add_shape(
        type="path",
        path=corners,
        line={"color": NEUTRAL_COLOUR, "width": 2 if size <= MOST_NUMBERED else 1},
    )


def leans(
    names: Sequence[str], found: Found, ends: tuple[str, str], title: str, as_share: bool = False
) -> go.Figure:
    """A dot for each judge, on one side of zero or the other. `ends` name the sides."""
    drawn, spell = _defined(found), wording.points if as_share else wording.signed
    texts = [spell(each.value) for each in drawn.values()]
    trace = dots(drawn.values(), "x", spell, y=list(drawn), text=texts, textposition="top center")
    reach = 1.15 * max([0.25, *(max(-each.low, each.high) for each in drawn.values())])
    across = {"range": [-reach, reach], "title": title, "showgrid": False, "zeroline": False}
    return figure_of(
        [trace],
        100 + 44 * len(names),
        xaxis=across | {"showticklabels": not as_share},
        yaxis=axis_of(names),
        shapes=[line_at(0)],
        annotations=[
            label_above(f"← {ends[0]}  ", 0, "right"),
            label_above(f"  {ends[1]} →", 0, "left"),
        ],
    )


def shares(names: Sequence[str], series: Mapping[str, Found]) -> go.Figure:
    """Two shares for each name, with their intervals."""
    looks = ((-0.15, NEUTRAL_COLOUR, "circle"), (0.15, GREY, "diamond"))
    traces = []
    for (title, found), (shift, colour, symbol) in zip(series.items(), looks, strict=True):
        drawn = _defined(found)
        trace = dots(drawn.values(), "x", whole_percent, y=[y + shift for y in drawn], name=title)
        marker = {"color": colour, "symbol": symbol, "size": 9}
        traces.append(trace.update(mode="markers", marker=marker, error_x_color=colour))
    return figure_of(
        traces,
        80 + (44 if len(names) < 8 else 30) * len(names),
        showlegend=True,
        legend={"itemclick": False, "itemdoubleclick": False},
        xaxis={"range": [-0.02, 1.02], "tickformat": ".0%", "zeroline": False},
        yaxis=_names(names) | {"showgrid": True},
    )
