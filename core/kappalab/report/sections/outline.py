"""The one list of sections, from which the Compare page, the reports and the terminal draw."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Flag, StrEnum, auto

from kappalab.calc.codes import decided
from kappalab.domain import ScaleKind
from kappalab.report import wording
from kappalab.report.contents import Report
from kappalab.report.sections import (
    agreement,
    choices,
    classes,
    failures,
    grades,
    held_out,
    labels_alone,
    matrix,
    people,
    sides,
    slices,
    summary,
)
from kappalab.report.sections.section import Section


class Tab(StrEnum):
    """Of the Compare page, in its order."""

    LABELS = "Labels"
    AGREEMENT = "Agreement"
    DISAGREEMENTS = "Disagreements"
    REVIEWERS = "Reviewers"
    BEST_PANEL = "Best panel"
    THRESHOLDS = "Thresholds"
    SLICES = "Slices"


class Opens(Flag):
    """Whose first screen a section is on. A report on one check has both parts."""

    NOTHING = 0
    CHECK = auto()
    DATASET = auto()


def always(_: Report) -> bool:
    return True


def has_judges(report: Report) -> bool:
    return bool(report.calibration.judges)


def has_any_label(report: Report) -> bool:
    return bool(decided(report.calibration.findings.labels).any())


def has_labels(report: Report) -> bool:
    """And a judge to hold against them."""
    return has_judges(report) and has_any_label(report)


def has_labels_alone(report: Report) -> bool:
    return not has_judges(report) and has_any_label(report)


def has_slices(report: Report) -> bool:
    """With no judge, a pass rate is all that a slice has to show."""
    has_cut = report.calibration.scale.cut is not None
    return has_labels(report) or (has_labels_alone(report) and has_cut)


def has_passes(report: Report) -> bool:
    return has_labels(report) and report.calibration.scale.cut is not None


def has_other_values(report: Report) -> bool:
    return has_labels(report) and not report.calibration.scale.is_pass_fail


def has_grades(report: Report) -> bool:
    return has_labels(report) and wording.has_grades(report.calibration.scale)


def has_classes(report: Report) -> bool:
    return has_labels(report) and report.calibration.scale.kind is ScaleKind.CLASSES


def has_sides(report: Report) -> bool:
    return bool(report.calibration.findings.biases)


def has_reviewers(report: Report) -> bool:
    return report.calibration.findings.people is not None


def has_a_choice_of_judges(report: Report) -> bool:
    return has_labels(report) and len(report.calibration.judges) > 1


def has_scores(report: Report) -> bool:
    return has_labels(report) and bool(report.calibration.findings.context.scores)


@dataclass(frozen=True)
class Entry:
    sections: Callable[[Report], list[Section]]  # none, where it has nothing to say
    tab: Tab | None  # which appears if one of its entries applies; None for files alone
    applies: Callable[[Report], bool] = has_labels  # must be quick: every redrawing asks
    is_detail: bool = False  # folded away on the page, and left out in the terminal
    opens: Opens = Opens.NOTHING


def _of_the_product(report: Report) -> list[Section]:
    """Without the chart that the first screen has."""
    leading = summary.leading_brief(report)
    drawn = leading.sections[0] if leading and leading.sections else None
    every = (section for brief in report.briefs.values() for section in brief.as_sections())
    return [replace(section, charts=tuple) if section is drawn else section for section in every]


SECTIONS = (
    Entry(summary.product, None, always, opens=Opens.CHECK),
    Entry(summary.judge, None, always, opens=Opens.CHECK),
    Entry(summary.failures, None, always, opens=Opens.DATASET),
    Entry(_of_the_product, None, lambda report: bool(report.briefs)),
    Entry(failures.of_labels, None, always, is_detail=True),
    Entry(labels_alone.shares, Tab.LABELS, has_labels_alone),
    Entry(held_out.figures, Tab.AGREEMENT),
    Entry(agreement.kappa, Tab.AGREEMENT),
    Entry(grades.gaps, Tab.AGREEMENT, has_grades),
    Entry(grades.mappings, Tab.AGREEMENT, has_grades),
    Entry(sides.position, Tab.AGREEMENT, has_sides),
    Entry(sides.length, Tab.AGREEMENT, has_sides),
    Entry(matrix.of_panel, Tab.AGREEMENT, has_other_values),
    Entry(classes.of_panel, Tab.AGREEMENT, has_classes),
    Entry(agreement.errors, Tab.AGREEMENT, has_passes),
    Entry(agreement.pass_rate, Tab.AGREEMENT, has_passes),
    Entry(agreement.recheck, Tab.AGREEMENT),
    Entry(people.agreement, Tab.REVIEWERS, has_reviewers),
    Entry(people.second_person, Tab.REVIEWERS, has_reviewers),
    Entry(choices.cheapest, Tab.BEST_PANEL, has_a_choice_of_judges),
    Entry(choices.best_panel, Tab.BEST_PANEL, has_a_choice_of_judges),
    Entry(choices.duels, Tab.BEST_PANEL, has_a_choice_of_judges),
    Entry(choices.thresholds, Tab.THRESHOLDS, has_scores),
    Entry(slices.by_column, Tab.SLICES, has_slices),
    Entry(agreement.between_judges, Tab.AGREEMENT, has_judges),
    Entry(agreement.trend, Tab.AGREEMENT, is_detail=True),
    Entry(classes.all_of_panel, Tab.AGREEMENT, has_classes, is_detail=True),
    Entry(agreement.rates, Tab.AGREEMENT, has_passes, is_detail=True),
    Entry(agreement.coverage, Tab.AGREEMENT, has_judges, is_detail=True),
    Entry(agreement.grid, Tab.DISAGREEMENTS),
    Entry(failures.of_dataset, None, lambda report: report.failures is not None),
)


def entries(report: Report) -> list[Entry]:
    """Those that follow the first screen."""
    return [entry for entry in SECTIONS if not entry.opens and entry.applies(report)]


def opening(report: Report, of: Opens = Opens.CHECK | Opens.DATASET) -> list[Section]:
    if Opens.DATASET not in of:
        report = replace(report, failures=None)
    if Opens.CHECK not in of:
        report = replace(report, fail_notes=None)
    wanted = [entry for entry in SECTIONS if entry.opens & of and entry.applies(report)]
    return [section for entry in wanted for section in entry.sections(report)]


def sections(report: Report, with_details: bool = True) -> list[Section]:
    wanted = [entry for entry in entries(report) if with_details or not entry.is_detail]
    return [section for entry in wanted for section in entry.sections(report)]
