"""The one chart of a report's first screen."""

from __future__ import annotations  # naming a class of plotly's would load it

from collections.abc import Sequence
from dataclasses import dataclass

import plotly.graph_objects as go

from kappalab.domain import Estimate
from kappalab.phrases import shortened
from kappalab.report.charts.style import (
    FAIL_COLOUR,
    GREY,
    NEUTRAL_COLOUR,
    PASS_COLOUR,
    axis_of,
    figure_of,
)
from kappalab.report.tables import whole_percent
from kappalab.report.wording import with_interval

_COLOURS = {"pass": PASS_COLOUR, "fail": FAIL_COLOUR, "": NEUTRAL_COLOUR}
_LONGEST_NAME = 44
_ABOVE = 0.3  # of a line: on the whisker, the judges' mark would pass for the estimate


@dataclass(frozen=True)
class Share:
    """Of all rows."""

    name: str
    labelled: Estimate | None  # as people would say
    judged: float | None
    tone: str = ""  # see `wording.tone`
    source: str = "labels"  # of `labelled`

    @property
    def size(self) -> float:
        return self.labelled.value if self.labelled else self.judged or 0


def shares(lines: Sequence[Share]) -> go.Figure:
    """A bar with its interval for what people say, and a mark for what the judges say.
    Where only the judges speak, theirs is the bar, hatched."""
    known = {at: line.labelled for at, line in enumerate(lines) if line.labelled}
    every = {at: line.judged for at, line in enumerate(lines) if line.judged is not None}
    judged = {at: share for at, share in every.items() if at in known}
    alone = {at: share for at, share in every.items() if at not in known}
    whiskers = {
        "array": [each.high - each.value for each in known.values()],
        "arrayminus": [each.value - each.low for each in known.values()],
        "visible": any(each.low < each.high for each in known.values()),
        "color": GREY,
    }
    bars = go.Bar(
        x=[each.value for each in known.values()],
        y=list(known),
        name=f"By {' and '.join(dict.fromkeys(lines[at].source for at in known))}",
        orientation="h",
        width=0.6,
        marker={"color": [_COLOURS[lines[at].tone] for at in known], "opacity": 0.55},
        error_x=whiskers,
        hovertext=[with_interval(each, whole_percent) for each in known.values()],
        hoverinfo="text",
    )
    hatched = go.Bar(
        x=list(alone.values()),
        y=list(alone),
        name="As judged, unverified",
        orientation="h",
        width=0.6,
        marker={
            "color": [_COLOURS[lines[at].tone] for at in alone],
            "opacity": 0.55,
            "pattern": {"shape": "/", "solidity": 0.5},
        },
        hovertext=[f"As judged: {whole_percent(share)}" for share in alone.values()],
        hoverinfo="text",
    )
    marks = go.Scatter(
        x=list(judged.values()),
        y=[at - _ABOVE for at in judged],
        name="As judged",
        mode="markers",
        marker={"symbol": "diamond", "size": 11, "color": GREY},
        hovertext=[f"As judged: {whole_percent(share)}" for share in judged.values()],
        hoverinfo="text",
        cliponaxis=False,
    )
    names = (f"{shortened(x.name, _LONGEST_NAME)} ({whole_percent(x.size)})" for x in lines)
    title = "Share of rows" + (", and 95% interval" if whiskers["visible"] else "")
    return figure_of(
        [trace for trace, drawn in ((bars, known), (hatched, alone), (marks, judged)) if drawn],
        95 + 36 * len(lines),
        barmode="overlay",
        showlegend=True,
        legend={"itemclick": False, "itemdoubleclick": False},
        xaxis={
            "title": title,
            "range": [0, 1],
            "tickformat": ".0%",
            "zeroline": False,
            "gridcolor": "rgba(128, 128, 128, 0.2)",
        },
        yaxis=axis_of(names, width=26) | {"ticklabelstandoff": 6},
    )
