"""The charts, the same on the page and in the report."""

from __future__ import annotations  # naming a class of plotly's would load it

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

import plotly.graph_objects as go

from kappalab.calc.agreement.confusion import Confusion, reading
from kappalab.calc.agreement.trend import TrendPoint
from kappalab.calc.calibration import Calibration
from kappalab.calc.choosing.best_panel import Candidate
from kappalab.calc.choosing.cheapest import ROWS, Offer, Offers
from kappalab.calc.choosing.thresholds import Thresholds
from kappalab.domain import Estimate, Scale, Undefined, Verdict
from kappalab.report import wording
from kappalab.report.charts.style import (
    FAIL_COLOUR,
    GREY,
    NEUTRAL_COLOUR,
    PASS_COLOUR,
    axis_of,
    band,
    dashed,
    dots,
    figure_of,
    label_above,
    line_at,
    plain,
)
from kappalab.report.contents import JudgedRow
from kappalab.report.errors import across_the_cut, kinds
from kappalab.report.tables import subjects


def kappas(
    lines: Sequence[tuple[str, Estimate | Undefined]], calibration: Calibration
) -> go.Figure:
    """Dots with their intervals, a line for each judge, slice or reviewer."""
    drawn = {place: found for place, (_, found) in enumerate(lines) if isinstance(found, Estimate)}
    values = [wording.kappa(found.value) for found in drawn.values()]
    trace = dots(drawn.values(), "x", y=list(drawn), text=values, textposition="top center")
    left = min([0, *(found.low for found in drawn.values())]) - 0.02
    target = calibration.findings.context.goal.target_kappa
    name = wording.kappa_name(calibration.scale).capitalize()
    title = f"{name} and 95% interval. Dashed: target {target:g}"
    bands = list(pairwise([left, 0.4, 0.6, 0.8, 1]))
    middles = [(start + end) / 2 for start, end in bands]
    return figure_of(
        [trace],
        100 + 44 * len(lines),
        xaxis={"range": [left, 1.02], "title": title, "showgrid": False, "zeroline": False},
        yaxis=axis_of(name for name, _ in lines),
        shapes=[*(band(*ends) for ends in bands[1::2]), line_at(target)],
        annotations=[label_above(reading(middle), middle) for middle in middles],
    )


def errors(calibration: Calibration) -> go.Figure:
    """False passes to the left, false fails to the right."""
    every, wrong = subjects(calibration), across_the_cut(calibration.scale)
    counts = [[kind.count(figures) for _, _, figures in every] for kind in wrong]
    are_known = [figures.n_labeled > 0 for _, _, figures in every]  # or 0 would look flawless
    bars = [
        go.Bar(
            x=[side * number for number in numbers],
            y=list(range(len(every))),
            orientation="h",
            width=0.6,
            marker_color=colour,
            text=[f"{n:,}" if known else "" for n, known in zip(numbers, are_known, strict=True)],
            textposition="outside",
            hovertemplate=f"{kind.name}: %{{text}}<extra></extra>",
        )
        for kind, numbers, side, colour in zip(
            wrong, counts, (-1, 1), (PASS_COLOUR, FAIL_COLOUR), strict=True
        )
    ]
    longest = 1.3 * max(1, *counts[0], *counts[1])
    return figure_of(
        bars,
        60 + 40 * len(every),
        barmode="overlay",
        margin={"b": 10},
        xaxis={"range": [-longest, longest], "showticklabels": False, "showgrid": False},
        yaxis=axis_of(title for _, title, _ in every),
        annotations=[
            label_above("← false passes  ", 0, "right"),
            label_above("  false fails →", 0, "left"),
        ],
    )


def pairs(judges: Sequence[str], found: Mapping[tuple[str, str], Confusion]) -> go.Figure:
    """One point a pair, in the order of `found`. A heat map's cells could not be clicked."""
    squares = go.Scatter(
        x=[judges.index(one) for one, _ in found],
        y=[judges.index(other) - 1 for _, other in found],
        mode="markers+text",
        text=[wording.decimal(pair.kappa) for pair in found.values()],
        marker={
            "symbol": "square",
            "size": 44,
            "color": NEUTRAL_COLOUR,
            "opacity": [0.1 + 0.55 * max(0, pair.kappa or 0) for pair in found.values()],
        },
        hovertext=[
            f"agree on {wording.percent(pair.agreement)} of {pair.n_labeled:,} rows"
            for pair in found.values()
        ],
        hoverinfo="text",
    )
    side = len(judges) - 1
    return figure_of(
        [squares],
        (70 if side < 4 else 150) + 52 * side,
        width=min(700, 200 + 130 * side),
        margin={"t": 5},
        xaxis=axis_of(judges[:-1], 18 if side < 4 else 60)
        | {"range": [-0.5, side - 0.5], "tickangle": 0 if side < 4 else -30},
        yaxis=axis_of(judges[1:]),
    )


def trend(points: Sequence[TrendPoint], target: float) -> go.Figure:
    x = [point.n_labels for point in points]
    interval = go.Scatter(
        x=x + x[::-1],
        y=[point.kappa.high for point in points] + [point.kappa.low for point in points[::-1]],
        mode="none",
        fill="toself",
        fillcolor="rgba(124, 111, 208, 0.18)",
        hoverinfo="skip",
    )
    line = go.Scatter(
        x=x,
        y=[point.kappa.value for point in points],
        mode="lines",
        line_color=NEUTRAL_COLOUR,
        hovertext=[f"{p.n_labels} labels: {wording.with_interval(p.kappa)}" for p in points],
        hoverinfo="text",
    )
    figure = figure_of([interval, line], 280, xaxis={"title": "Labels"}, yaxis={"title": "Kappa"})
    return figure.add_hline(target, line=dashed(), annotation_text="target")


def costs(offers: Offers, title: Callable[[Candidate], str], target: float) -> go.Figure:
    """Every panel that has a price. The steps are the most kappa that a budget buys."""

    def points(some: Sequence[Offer], **look: object) -> go.Scatter:
        return go.Scatter(
            x=[offer.cost for offer in some],
            y=[offer.panel.kappa for offer in some],
            hovertext=[
                f"{plain(title(offer.panel), 50)}<br>kappa {wording.kappa(offer.panel.kappa)}, "
                + wording.money(offer.cost)
                for offer in some
            ],
            hoverinfo="text",
            cliponaxis=False,
            **look,
        )

    priced = [offer for offer in offers.ranking if offer.cost is not None]
    line = {"color": NEUTRAL_COLOUR, "shape": "hv"}
    traces = [
        points(priced, mode="markers", marker={"color": GREY, "size": 7, "opacity": 0.6}),
        points(offers.frontier, mode="lines+markers", line=line, marker={"size": 10}),
    ]
    named = {offers.best: "best"} | ({offers.cheapest[0]: "recommended"} if offers.cheapest else {})
    ring = {"color": NEUTRAL_COLOUR, "size": 20, "symbol": "circle-open", "line": {"width": 2}}
    for offer, name in named.items():
        if offer.cost is not None:
            look = {"marker": ring, "text": [name], "textposition": "top center"}
            traces.append(points([offer], mode="markers+text", **look))
    prices = [offer.cost or 0.0 for offer in priced]
    across = {"title": f"US dollars for {ROWS:,} rows", "zeroline": False}
    if 0 < 10 * min(prices) <= max(prices):
        across |= {"type": "log", "dtick": "D2", "tickformat": "~f"}
    figure = figure_of(traces, 320, xaxis=across, yaxis={"title": "Kappa", "zeroline": False})
    return figure.add_hline(target, line=dashed(), annotation_text="target", layer="below")


def thresholds(sweep: Thresholds, present: float) -> go.Figure:
    x = [point.threshold for point in sweep.points]
    curves = (
        ("kappa", [point.kappa for point in sweep.points], NEUTRAL_COLOUR, "solid"),
        ("false pass rate", [point.false_pass_rate for point in sweep.points], PASS_COLOUR, "dot"),
        (
            "false fail rate",
            [point.false_fail_rate for point in sweep.points],
            FAIL_COLOUR,
            "dashdot",
        ),
    )
    lines = [
        go.Scatter(x=x, y=y, name=name, mode="lines", line={"color": colour, "dash": dash})
        for name, y, colour, dash in curves
    ]
    figure = figure_of(
        lines,
        330,
        showlegend=True,
        hovermode="x unified",
        xaxis={"title": "Threshold"},
        yaxis={"hoverformat": ".2f"},
    )
    # Each name stands on the side that is away from the other line.
    sides = ("top left", "top right") if present < sweep.suggested else ("top right", "top left")
    marks = (("now", present, GREY), ("suggested", sweep.suggested, NEUTRAL_COLOUR))
    for (name, threshold, colour), side in zip(marks, sides, strict=True):
        figure.add_vline(
            threshold, line=dashed(colour), annotation_text=name, annotation_position=side
        )
    return figure


def roc(sweep: Thresholds) -> go.Figure:
    x, y = zip(*sweep.roc, strict=True)
    chance = go.Scatter(x=[0, 1], y=[0, 1], mode="lines", line=dashed(), hoverinfo="skip")
    curve = go.Scatter(x=x, y=y, mode="lines", line_color=NEUTRAL_COLOUR, hoverinfo="x+y")
    shares = {"range": [-0.02, 1.02], "tickformat": ".0%"}
    return figure_of(
        [chance, curve],
        330,
        width=360,
        xaxis=shares | {"title": "False pass rate"},
        yaxis=shares | {"title": "True positive rate"},
    )


def grid(rows: Sequence[JudgedRow], judges: Sequence[str], scale: Scale) -> go.Figure:
    """Rows across and judges down. Each point carries its row's number."""
    wrong, looks = kinds(scale), [(NEUTRAL_COLOUR, "x", 10), (NEUTRAL_COLOUR, "diamond-open", 9)]
    if scale.is_graded:
        looks = [(PASS_COLOUR, "triangle-up", 11), (FAIL_COLOUR, "triangle-down", 11)]
    marks = {
        **{each.name: look for each, look in zip(wrong, looks, strict=False)},
        "agrees": (GREY, "circle", 4),
        "no verdict": (GREY, "circle-open", 8),
    }

    def kind(row: JudgedRow, judge: str) -> str:
        if not isinstance(result := row.results[judge], Verdict):
            return "no verdict"
        cell = scale.values.index(row.label), scale.values.index(result.value)
        return next((each.name for each in wrong if each.cells[cell]), "agrees")

    places = [
        (x, y, kind(row, judge)) for x, row in enumerate(rows) for y, judge in enumerate(judges)
    ]
    traces = [
        go.Scatter(
            x=[x for x, _, found in places if found == name],
            y=[y for _, y, found in places if found == name],
            customdata=[rows[x].number for x, _, found in places if found == name],
            name=name,
            mode="markers",
            marker={"color": colour, "symbol": symbol, "size": size},
            hovertemplate=f"Row %{{customdata}}: {name}<extra></extra>",
        )
        for name, (colour, symbol, size) in marks.items()
    ]
    return figure_of(
        traces,
        70 + 36 * len(judges),
        showlegend=True,
        legend={"itemclick": False, "itemdoubleclick": False},
        margin={"b": 5},
        xaxis={"visible": False, "range": [-1, max(len(rows), 20)]},
        yaxis=axis_of(judges),
    )
