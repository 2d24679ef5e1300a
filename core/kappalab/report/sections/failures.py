"""What readers found to go wrong in a dataset's rows."""

from __future__ import annotations  # naming a class of plotly's would load it

import plotly.graph_objects as go

from kappalab.calc.estimation.failure_kinds import QUIET_ROWS, FailureKinds
from kappalab.domain import Dataset, Estimate
from kappalab.phrases import counted, shortened
from kappalab.report.charts.style import FAIL_COLOUR, NEUTRAL_COLOUR, axis_of, figure_of
from kappalab.report.contents import FailNotes, Report
from kappalab.report.sections.section import Section
from kappalab.report.tables import whole_percent
from kappalab.report.wording import with_interval

MOST_BARS = 15
_LONGEST_NOTE = 300  # characters


def _bars(found: FailureKinds) -> go.Figure:
    """Each bar's `customdata` is its tag's id."""
    kinds = found.kinds[:MOST_BARS]
    shares = [kind.share for kind in kinds if isinstance(kind.share, Estimate)]
    bars = go.Bar(
        x=[share.value for share in shares],
        y=list(range(len(kinds))),
        customdata=[kind.tag.id for kind in kinds],
        orientation="h",
        width=0.6,
        marker={"color": FAIL_COLOUR, "opacity": 0.55},
        error_x={
            "array": [share.high - share.value for share in shares],
            "arrayminus": [share.value - share.low for share in shares],
            "color": FAIL_COLOUR,
        },
        hovertext=[with_interval(share, whole_percent) for share in shares],
        hoverinfo="text",
    )
    return figure_of(
        [bars],
        max(220, 90 + 44 * len(kinds)),
        xaxis={"title": "Share of rows, and 95% interval", "tickformat": ".0%"},
        yaxis=axis_of((f"{k.tag.name} ({k.n_at_random:,})" for k in kinds), width=24),
    )


def _arrivals(found: FailureKinds) -> go.Figure:
    n_kinds = len(found.arrivals)
    line = go.Scatter(
        x=[0, *found.arrivals, found.n_read],
        y=[*range(n_kinds + 1), n_kinds],
        mode="lines",
        line={"shape": "hv", "color": NEUTRAL_COLOUR},
        hoverinfo="skip",
    )
    kinds = {"title": "Kinds found", "rangemode": "tozero", "dtick": 1 + n_kinds // 6}
    return figure_of([line], 220, xaxis={"title": "Rows read at random"}, yaxis=kinds)


def _commonest(found: FailureKinds) -> str:
    if not found.n_read:
        return "No row has been read at random, so nothing says how common a failure is."
    read = f"Of {counted(found.n_read, 'row')} read at random, {found.n_fine:,} seemed fine."
    if not found.arrivals:
        return read
    first, *others = (k for k in found.kinds if k.n_at_random == found.kinds[0].n_at_random)
    rank = "Among the commonest failures is" if others else "The commonest failure is"
    share = with_interval(first.share, whole_percent)
    return f"{read} {rank} “{first.tag.name}”, in {share} of rows."


def _turning_up(found: FailureKinds) -> str:
    if found.still_turning_up:
        last = f"{found.arrivals[-1]:,} of {found.n_read:,}"
        return f"New kinds are still turning up: the latest came with row {last}. Read on."
    if found.still_turning_up is False:
        return (
            f"No new kind has turned up in the last {found.n_quiet:,} rows: the common ones are "
            "probably found, though rare ones may remain."
        )
    if found.n_read < QUIET_ROWS:
        return "It is too early to say whether more kinds will turn up."
    return "Whether new kinds are still turning up cannot be told until the latest notes have tags."


def section(found: FailureKinds, dataset: Dataset, with_table: bool = True) -> Section:
    answer = [_commonest(found), _turning_up(found)]
    if number := len(found.ungrouped):
        more = ", so failures may be more common" if found.arrivals else ""
        answer.insert(1, f"On {counted(number, 'row')} the note has no tag yet{more}.")
    meaning = (
        "Shares rest on the rows read at random, and not on those tagged by hand. They assume "
        "that rows read before a tag was made were given it afterwards, and are too low otherwise."
    )
    if dataset.version > 1:
        meaning += " They also assume that rows added or changed since the reading fail as often."
    if len(found.kinds) > MOST_BARS:
        meaning += f" The chart has the {MOST_BARS} commonest of {len(found.kinds):,} kinds."
    lines = [
        {
            "Tag": kind.tag.name,
            "Definition": kind.tag.definition,
            "Read at random": f"{kind.n_at_random:,}",
            "Share of rows": with_interval(kind.share, whole_percent),
            "Tagged by hand": f"{kind.n_rows - kind.n_at_random:,}",
        }
        for kind in found.kinds
    ]
    return Section(
        "What goes wrong, and how often?",
        answer,
        meaning if found.arrivals else "",
        lambda: [_bars(found), _arrivals(found)] if found.arrivals else [],
        [lines] if lines and with_table else [],
    )


def noted(found: FailNotes) -> str:
    failing = counted(found.n_failing, "failing row")
    return f"reviewers wrote a note on {found.n_noted:,} of {failing}"


def of_labels(report: Report) -> list[Section]:
    if not (found := report.fail_notes) or not found.quoted:
        return []
    quotes = (f"“{shortened(note, _LONGEST_NOTE)}” (row {n})" for n, note in found.quoted.items())
    meaning = (
        "Notes are quoted in the table's order, without repeats or held-out rows, and do not say "
        "how common a failure is. To read them all and tag their rows, filter the Rows page by "
        "label."
    )
    answer = [f"{noted(found).capitalize()}, such as {'; '.join(quotes)}."]
    return [Section("Why did reviewers fail rows?", answer, meaning)]


def of_dataset(report: Report) -> list[Section]:
    return [section(report.failures, report.check.dataset)] if report.failures else []
