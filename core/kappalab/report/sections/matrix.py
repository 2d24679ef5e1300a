"""Which verdict goes with which label, on a scale of more than pass and fail."""

import numpy as np

from kappalab.calc.agreement.confusion import Cell, Confusion
from kappalab.calc.agreement.leanings import most_confused
from kappalab.calc.calibration import Calibration
from kappalab.domain import ScaleKind
from kappalab.phrases import counted
from kappalab.report import shown, wording
from kappalab.report.charts import scales
from kappalab.report.contents import Report
from kappalab.report.sections.section import Section
from kappalab.report.tables import Table

MOST_PAIRS = 6
_MOST_IN_A_TABLE = 7  # values across
_QUESTIONS = {
    ScaleKind.GRADED: "Which grades does {} give for each label?",
    ScaleKind.CLASSES: "Which classes does {} confuse?",
    ScaleKind.PAIRWISE: "Which side does {} choose for each label?",
}


def both_ways(cell: Cell) -> tuple[Cell, Cell]:
    return cell, Cell(cell.verdict, cell.label)


def confusion(figures: Confusion, cell: Cell) -> str:
    """As in: the commonest mix-up is ... ."""
    label, verdict = (figures.scale.values[code] for code in cell)
    there, back = map(figures.count, both_ways(cell))
    if back and figures.scale.is_classes:  # which are ranked by both ways together
        rows = f'{there + back:,} rows ({there:,} of them labelled "{label}")'
        return f'between "{label}" and "{verdict}", on {rows}'
    reverse = f" (the reverse: {back:,})" if back else ""
    return f'"{verdict}" where the label is "{label}", on {counted(there, "row")}{reverse}'


def codes_shown(figures: Confusion) -> list[int]:
    """All, but of too many classes those that are confused most, in the scale's order."""
    scale = figures.scale
    if scale.is_graded or scale.size <= scales.MOST_NUMBERED:
        return list(range(scale.size))
    ranked = [code for cell in most_confused(figures.cells) for code in cell]
    ranked += np.argsort(-figures.cells.sum(axis=1), kind="stable").tolist()
    return sorted(list(dict.fromkeys(ranked))[: scales.MOST_NUMBERED])


def cells_with_rows(figures: Confusion) -> dict[str, Cell]:
    """By a title for each: the errors first, and of those the commonest."""
    cells = [Cell(*place) for place in np.argwhere(figures.cells).tolist()]
    cells.sort(key=lambda cell: (cell.label == cell.verdict, -figures.count(cell)))
    return {f"{c.title(figures.scale)} · {counted(figures.count(c), 'row')}": c for c in cells}


def _counts_table(figures: Confusion) -> Table:
    values = figures.scale.values
    return [
        {"Label": label} | {f"Judged {v}": f"{n:,}" for v, n in zip(values, line, strict=True)}
        for label, line in zip(values, figures.confusion, strict=True)
    ]


def _confused_table(figures: Confusion) -> Table:
    return [
        {
            "Label": figures.scale.values[cell.label],
            "Verdict": figures.scale.values[cell.verdict],
            "Rows": f"{figures.count(cell):,}",
            "The reverse": f"{figures.count(both_ways(cell)[1]):,}",
        }
        for cell in most_confused(figures.cells)[:MOST_PAIRS]
    ]


def of(calibration: Calibration, judge: str | None = None) -> Section:
    figures, scale = shown.counts(calibration, judge), calibration.scale
    who = judge or wording.subject(calibration).lower()
    question = _QUESTIONS[scale.kind].format(who)
    if not figures.n_labeled:
        return Section(question, ["No labelled row has its verdict."])
    answer = [f"It differs from the label on {figures.n_wrong:,} of {figures.n_labeled:,} rows."]
    if confused := most_confused(figures.cells):
        # A grade too high and one too low are different errors; two classes confused are one.
        is_unordered = scale.kind is ScaleKind.CLASSES
        worst = confused[0] if is_unordered else max(confused, key=figures.count)
        answer.append(f"Its commonest mix-up is {confusion(figures, worst)}.")
    if not calibration.findings.random_sample:
        answer.append("The counts are of the labelled rows alone, which are no random sample.")
    meaning, codes = "In the outlined cells, verdict and label agree.", codes_shown(figures)
    if scale.pair:
        a, b = scale.pair
        meaning += f' A is "{a}" and B is "{b}", on whichever side they were shown.'
    if len(codes) < scale.size:
        meaning += f" The chart has the {len(codes)} most confused of {scale.size} classes."
    tables = [_counts_table(figures)] if scale.size <= _MOST_IN_A_TABLE else []
    if confused and (scale.kind is ScaleKind.CLASSES or not tables):
        tables.append(_confused_table(figures))
    return Section(question, answer, meaning, lambda: [scales.matrix(figures, codes)], tables)


def of_panel(report: Report) -> list[Section]:
    return [of(report.calibration)]
