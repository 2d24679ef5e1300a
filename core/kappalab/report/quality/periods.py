"""Has anything moved?"""

from collections.abc import Mapping, Sequence

from kappalab.calc.findings import Findings
from kappalab.calc.quality.watch import LABELS_A_PERIOD, Alert, History, Kind, Period
from kappalab.domain import Check, Estimate
from kappalab.phrases import counted, uncapitalised
from kappalab.report.charts import quality as charts
from kappalab.report.quality import measures
from kappalab.report.sections.brief import Brief, Gist
from kappalab.report.sections.section import Section
from kappalab.report.tables import whole_percent
from kappalab.report.wording import with_interval

Marks = Mapping[int, Sequence[str]]  # what changed, by the place of the period

_QUESTION = "Has anything moved?"
_LISTED = 60  # the latest periods


def _title(alert: Alert) -> str:
    if alert.kind is Kind.JUDGE:
        return f"The judge has stopped {'agreeing with labels' if alert.by_labels else 'answering'}"
    return f"Quality has {'risen' if alert.now > alert.before else 'fallen'}"


def _grounds(alert: Alert, found: History, noun: str) -> str:
    plural = "batches" if noun == "batch" else f"{noun}s"
    when = f"the last {noun}" if alert.n_periods == 1 else f"the last {alert.n_periods} {plural}"
    if alert.kind is Kind.JUDGE and not alert.by_labels:
        return (
            f"{whole_percent(alert.now)} of the rows in {when} have no verdict. See why on Checks."
        )
    if alert.kind is Kind.JUDGE:
        return (
            f"in {when} it is at odds with {whole_percent(alert.now)} of "
            f"{counted(alert.n_labels, 'label')}, against {whole_percent(alert.before)} before. "
            "Read its mistakes on Compare."
        )
    spell, source = (
        measures.speller(found.measure),
        "counting only the labelled rows" if alert.by_labels else "as judged",
    )
    moved = (
        f"{source}, the {measures.TITLES[found.measure.unit].lower()} is {spell(alert.now)} in "
        f"{when}, against {spell(alert.before)} before."
    )
    if alert.by_labels:
        return moved
    if 2 * alert.n_labels < LABELS_A_PERIOD:
        return f"{moved} Without fresh labels, it may as well be the judge that has changed."
    return f"{moved} {counted(alert.n_labels, 'fresh label')} show no change in the judge."


def _answer(found: History, noun: str) -> tuple[str, str]:
    last, spell = found.periods[-1], measures.speller(found.measure)
    if alerts := sorted(last.alerts, key=lambda alert: alert.kind is not Kind.JUDGE):
        first, *others = alerts
        also = (f" {_title(alert)} too: {_grounds(alert, found, noun)}" for alert in others)
        return _title(first), _grounds(first, found, noun) + "".join(also)
    title, part = measures.TITLES[found.measure.unit].lower(), last.part
    if isinstance(part.quality, Estimate):
        stands = f"the {title} is {with_interval(part.quality, spell)}"
    elif part.judged is not None:
        stands = f"the {title} is {spell(part.judged)} as judged, which is unverified"
    else:
        return "Nothing to go by", f"{part.name} has no verdicts and no labels yet."
    if len(found.periods) == 1:
        return f"Only one {noun} so far", f"{stands}. A change can show from the second on."
    earlier = [period.part.name for period in found.periods[:-1] if period.alerts]
    before = f" The last alert was in {earlier[-1]}." if earlier else ""
    return "No alert", f"in the latest {noun}, {part.name}, {stands}.{before}"


def _unchecked(found: History, findings: Findings, noun: str) -> list[str]:
    *earlier, last = found.periods
    if not findings.verdicts or not earlier:
        return []
    if 2 * last.n_checked < min(LABELS_A_PERIOD, last.part.n_rows):
        has = (
            f"only {counted(last.n_checked, 'fresh label')}"
            if last.n_checked
            else "no fresh labels"
        )
        return [
            f"The last {noun} has {has}, so a judge that has stopped agreeing with labels would go "
            f"unnoticed. Label about {LABELS_A_PERIOD} rows of each {noun}, drawn at random."
        ]
    if sum(period.n_checked for period in earlier) < LABELS_A_PERIOD:
        return ["Earlier periods have too few labels to say whether the judge has changed since."]
    return []


def _line(period: Period, found: History, has_judges: bool, noun: str) -> dict[str, str]:
    figures = measures.line(period.part, found.measure, has_judges)
    alerts = ", ".join(alert.kind.capitalize() for alert in period.alerts)
    return {noun.capitalize(): period.part.name, **figures, "Alert": alerts}


def _gist(found: History, findings: Findings, noun: str) -> Gist | None:
    last, assumed = found.periods[-1], measures.assumption(findings, noun, intervals="")
    for alert in last.alerts:
        if alert.kind is Kind.QUALITY:
            return Gist(f"{_title(alert)}:", _grounds(alert, found, noun), assumed, is_alert=True)
    if len(found.periods) == 1 or not (stands := measures.standing(last.part, found.measure)):
        return None
    value, *small = stands.split(" ", 1)
    title = measures.TITLES[found.measure.unit].lower()
    rest = " ".join([*small, f"in the latest {noun}, {last.part.name}, with no alert on quality."])
    return Gist(f"The {title} is {value}", rest, assumed)


def _doubt(found: History, noun: str) -> str:
    for alert in found.periods[-1].alerts:
        if alert.kind is Kind.JUDGE:
            what = "agreeing with labels" if alert.by_labels else "answering"
            return f"as of the latest {noun} it has stopped {what}"
    return ""


def brief(check: Check, findings: Findings, found: History, marks: Marks) -> Brief:
    goal, has_judges = check.goal, bool(findings.verdicts)
    noun = goal.every.value if goal.time_column else "batch"
    parts = [period.part for period in found.periods]
    warnings = measures.cautions(findings, parts, int((found.codes < 0).sum()), "time")
    warnings += _unchecked(found, findings, noun)
    changes = [f"In {found.periods[at].part.name}: {', '.join(marks[at])}." for at in sorted(marks)]
    meaning = (
        f"{measures.assumption(findings, noun)} All are judged by the check as it is now. An alert "
        "holds the latest periods against all before them, and allows for looking every time."
    )
    if len(found.periods) > _LISTED:
        meaning += f" The table has the last {_LISTED} of {len(found.periods):,}."
    section = Section(
        f"How has the {measures.TITLES[found.measure.unit].lower()} gone?",
        changes[-3:],
        meaning,
        lambda: [charts.periods(found, marks)],
        [[_line(period, found, has_judges, noun) for period in found.periods[::-1][:_LISTED]]],
    )
    return Brief(
        _QUESTION,
        *_answer(found, noun),
        warnings,
        [section],
        measures.facts(check, Time=goal.time_column),
        found.to_dict() | {"warnings": warnings},
        _gist(found, findings, noun),
        _doubt(found, noun),
    )


def withheld(reason: str) -> Brief:
    return Brief(_QUESTION, "Not known", uncapitalised(reason), [], [], {}, {})
