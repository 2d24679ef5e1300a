"""What all charts share."""

from __future__ import annotations  # naming a class of plotly's would load it

import textwrap
from collections.abc import Callable, Collection, Iterable, Sequence
from html import escape
from typing import Any

import plotly.graph_objects as go

from kappalab.domain import Estimate
from kappalab.report import wording

# Blue and vermilion stay apart under the common kinds of colour blindness.
PASS_COLOUR, FAIL_COLOUR = "#2779bd", "#cf5a0e"
NEUTRAL_COLOUR = "#7c6fd0"
GREY, FAINT = "#8a8f99", "rgba(128, 128, 128, 0.1)"

CONFIG = {"displayModeBar": False, "showSendToCloud": False, "responsive": True}


def plain(text: str, width: int = 30) -> str:
    """Text for a chart, where plotly would read HTML."""
    return "<br>".join(escape(line, quote=False) for line in textwrap.wrap(text, width))


def axis_of(names: Iterable[str], width: int = 30) -> dict[str, Any]:
    """Names at whole-number places, the first on top. As categories, some would become dates."""
    ticks = [plain(name, width) for name in names]
    return {
        "tickvals": list(range(len(ticks))),
        "ticktext": ticks,
        "range": [len(ticks) - 0.5, -0.7],
        "showgrid": False,
        "zeroline": False,
    }


def figure_of(traces: Sequence[Any], height: int, **layout: Any) -> go.Figure:
    """Laid out in one step: plotly's `update_…` and `add_…` cost more than the rest of a chart."""
    axes = {"fixedrange": True, "automargin": True}
    shared: dict[str, Any] = {
        "height": height,
        "dragmode": False,
        "template": "none",
        "showlegend": False,
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "margin": {"l": 10, "r": 20, "t": 30, "b": 45},
        "xaxis": axes,
        "yaxis": axes,
    }
    for name, own in layout.items():
        shared[name] = shared.get(name, {}) | own if isinstance(own, dict) else own
    return go.Figure(traces, shared)


def dots(
    found: Collection[Estimate],
    axis: str,
    spell: Callable[[float], str] = wording.kappa,
    **trace: Any,
) -> go.Scatter:
    """Estimates along the axis "x" or "y", with their intervals. `trace` has the rest."""
    bars = {
        "array": [each.high - each.value for each in found],
        "arrayminus": [each.value - each.low for each in found],
        "color": NEUTRAL_COLOUR,
        "width": 0,
    }
    return go.Scatter(
        {axis: [each.value for each in found], f"error_{axis}": bars},
        mode="markers+text",
        marker={"size": 11, "color": NEUTRAL_COLOUR},
        hovertext=[wording.with_interval(each, spell) for each in found],
        hoverinfo="text",
        cliponaxis=False,
        **trace,
    )


def label_above(text: str, x: float, anchor: str = "center") -> dict[str, Any]:
    return {
        "text": text,
        "x": x,
        "y": 1,
        "yref": "paper",
        "xanchor": anchor,
        "yanchor": "bottom",
        "showarrow": False,
        "font": {"size": 11},
    }


def _upright(start: float, end: float, **look: Any) -> dict[str, Any]:
    """A shape behind the traces, as high as the chart."""
    place = {"x0": start, "x1": end, "xref": "x", "y0": 0, "y1": 1, "yref": "y domain"}
    return {**place, "layer": "below", **look}


def band(start: float, end: float) -> dict[str, Any]:
    return _upright(start, end, type="rect", fillcolor=FAINT, line={"width": 0})


def line_at(x: float) -> dict[str, Any]:
    return _upright(x, x, type="line", line=dashed())


def dashed(colour: str = GREY) -> dict[str, Any]:
    return {"color": colour, "dash": "dash", "width": 1.5}
