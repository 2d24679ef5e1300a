"""Quality by system and by period."""

from __future__ import annotations  # naming a class of plotly's would load it

from collections.abc import Mapping, Sequence
from typing import Any

import plotly.graph_objects as go

from kappalab.calc.quality.means import Part
from kappalab.calc.quality.sample import Measure, Unit
from kappalab.calc.quality.systems import Comparison
from kappalab.calc.quality.watch import History, Kind
from kappalab.domain import Estimate
from kappalab.report.charts.style import (
    FAIL_COLOUR,
    GREY,
    axis_of,
    dots,
    figure_of,
    label_above,
    line_at,
    plain,
)
from kappalab.report.quality.measures import TITLES, speller

_MOST_TICKS = 8
_ALERTS = {Kind.QUALITY: ("Alert: quality", "triangle-down"), Kind.JUDGE: ("Alert: judge", "x")}
_LEGEND = {"orientation": "h", "x": 0, "y": 1.08, "yanchor": "bottom"}


def _axis(measure: Measure) -> dict[str, Any]:
    margin = measure.span / 25
    return {
        "title": TITLES[measure.unit],
        "range": [measure.low - margin, measure.low + measure.span + margin],
        "tickformat": "" if measure.unit is Unit.MEAN_GRADE else ".0%",
        "gridcolor": "rgba(128, 128, 128, 0.2)",
        "zeroline": False,
    }


def _traces(parts: Sequence[Part], measure: Measure, along: str, mode: str) -> list[go.Scatter]:
    """Quality lies along the axis "x" or "y", and the parts at whole numbers of the other."""
    spell, across = speller(measure), "y" if along == "x" else "x"
    known = {at: p.quality for at, p in enumerate(parts) if isinstance(p.quality, Estimate)}
    judged = {at: part.judged for at, part in enumerate(parts) if part.judged is not None}
    places: dict[str, Any] = {across: list(known)}
    traces = [
        go.Scatter(
            {along: list(judged.values()), across: list(judged)},
            name="As judged",
            mode=mode,
            marker={"symbol": "diamond-open", "size": 9, "color": GREY},
            line={"color": GREY, "width": 1},
            hovertext=[f"As judged: {spell(value)}" for value in judged.values()],
            hoverinfo="text",
        ),
        dots(known.values(), along, spell, name="Estimated from labels", **places),
    ]
    return [trace for trace, drawn in zip(traces, (judged, known), strict=True) if drawn]


def systems(found: Comparison) -> go.Figure:
    ranked = found.ranked
    return figure_of(
        _traces(ranked, found.measure, "x", "markers"),
        110 + 36 * len(ranked),
        showlegend=True,
        xaxis=_axis(found.measure),
        yaxis=axis_of(system.name for system in ranked),
    )


def periods(found: History, marks: Mapping[int, Sequence[str]]) -> go.Figure:
    parts, measure = [period.part for period in found.periods], found.measure
    traces = _traces(parts, measure, "y", "lines+markers")
    for number, (kind, (name, symbol)) in enumerate(_ALERTS.items()):
        at = [n for n, p in enumerate(found.periods) if any(a.kind is kind for a in p.alerts)]
        height = [measure.low + number * measure.span / 16] * len(at)
        look = {"symbol": symbol, "size": 12, "color": FAIL_COLOUR}
        alerts = go.Scatter(
            x=at, y=height, name=name, mode="markers", marker=look, hoverinfo="name"
        )
        traces += [alerts] if at else []
    ticks = list(range(len(parts)))[:: -(-len(parts) // _MOST_TICKS)]
    marked = sorted(marks)[-_MOST_TICKS:]
    return figure_of(
        traces,
        360,
        showlegend=True,
        legend=_LEGEND,
        margin={"t": 60},
        xaxis={
            "tickvals": ticks,
            "ticktext": [plain(parts[at].name, 10) for at in ticks],
            "tickangle": 0,
            "range": [-0.6, len(parts) - 0.4],
            "showgrid": False,
            "zeroline": False,
        },
        yaxis=_axis(measure),
        shapes=[line_at(at - 0.4) for at in marked],
        annotations=[label_above(plain(", ".join(marks[at]), 60), at - 0.4) for at in marked],
    )
