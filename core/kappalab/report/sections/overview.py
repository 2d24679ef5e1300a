"""Several checks at a glance."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from kappalab.calc.calibration import Calibration
from kappalab.calc.codes import PASS, as_pass_fail, decided
from kappalab.calc.estimation.patterns import is_complete
from kappalab.domain import Estimate
from kappalab.phrases import counted, shortened
from kappalab.report import shown, steps
from kappalab.report.contents import Report
from kappalab.report.sections import advice, summary
from kappalab.report.sections.labels_alone import n_labels
from kappalab.report.sections.run_summary import mean_grade, value_counts
from kappalab.report.sections.section import Section
from kappalab.report.steps import Step
from kappalab.report.tables import whole_percent
from kappalab.report.wording import UNDEFINED, decimal, has_grades, subject, with_interval

_LONGEST_NAME = 60
_NOTABLE_GAP = 0.05  # between two pass rates


def _verdicts(calibration: Calibration) -> str:
    """What the panel says of the rows, in a few words."""
    panel, scale = calibration.findings.as_judged, calibration.scale
    counts = value_counts(panel, scale)
    if scale.is_pass_fail or not (total := sum(counts.values())):  # that has its own columns
        return UNDEFINED
    if (mean := mean_grade(panel, scale)) is not None:
        return f"judged mean {decimal(mean)}"
    named = list(counts) if scale.is_pairwise else [max(counts, key=counts.__getitem__)]
    shares = ", ".join(f"{value} {whole_percent(counts[value] / total)}" for value in named)
    return shares if scale.is_pairwise else f"most often {shares}"


def _judged_rate(calibration: Calibration) -> float | None:
    passes = as_pass_fail(calibration.findings.as_judged, calibration.scale)
    judged = passes[decided(passes)]
    return float((judged == PASS).mean()) if len(judged) else None


def _pass_rates(calibration: Calibration) -> dict[str, str]:
    findings, judged = calibration.findings, _judged_rate(calibration)
    return {
        "Judged pass rate": UNDEFINED if judged is None else whole_percent(judged),
        "True pass rate": with_interval(findings.whole_table.pass_rate, whole_percent),
    }


def _labels(calibration: Calibration) -> str:
    """Kappa and the advice rest only on those with a verdict."""
    n_all = calibration.n_labeled + calibration.n_no_verdict + calibration.n_pending
    if not calibration.judges or calibration.n_labeled == n_all:
        return f"{n_all:,}"
    return f"{n_all:,} ({calibration.n_labeled:,} with a verdict)"


def _is_flattered(calibration: Calibration) -> bool:
    findings = calibration.findings
    is_tuned = findings.tuning is not None or findings.context.held_out is not None
    return is_tuned and isinstance(shown.kappa(calibration), Estimate)


def _standing(calibration: Calibration) -> dict[str, str]:
    return {
        "Labels": _labels(calibration),
        "Kappa": with_interval(shown.kappa(calibration)) + ", tuned" * _is_flattered(calibration),
        "Advice": advice.decision(calibration) if calibration.judges else "No judge yet",
    }


def _trust(calibrations: Mapping[str, Calibration], doubted: Collection[str]) -> str:
    if not any(found.judges for found in calibrations.values()):
        return "No check has a judge yet."
    n_trusted = sum(steps.advised(found) is Step.RELY for found in calibrations.values())
    if not n_trusted:
        return "The judges cannot yet be trusted on any check."
    care = f", but on {len(doubted):,} only with care" if doubted else ""
    checks = counted(len(calibrations), "check")
    return f"The judges can be trusted on {n_trusted:,} of {checks}{care}."


def _widest_gap(calibrations: Mapping[str, Calibration]) -> list[str]:
    """Which of two pass rates to believe, for the check on which they are furthest apart."""
    gaps = {}
    for name, found in calibrations.items():
        judged, true = _judged_rate(found), found.findings.whole_table.pass_rate
        # Labelled rows are judged first, so a part of the verdicts is no fair sample.
        is_fair = is_complete(found.findings.panel)
        if judged is None or not isinstance(true, Estimate) or not is_fair:
            continue
        gap = abs(true.value - judged)
        if gap >= _NOTABLE_GAP and not true.low <= judged <= true.high:
            gaps[gap] = (
                f"On “{shortened(name, _LONGEST_NAME).removesuffix('.')}”, "
                f"{with_interval(true, whole_percent)} of the rows pass by the labels, where "
                f"{subject(found).lower()} alone would say {whole_percent(judged)}."
            )
    return [gaps[max(gaps)]] if gaps else []


def _unlabelled(calibrations: Mapping[str, Calibration]) -> list[str]:
    number = sum(not n_labels(found) for found in calibrations.values())
    verb = "has" if number == 1 else "have"
    return [f"{counted(number, 'check')} {verb} no labels to go by."] if number else []


def _meaning(every: Collection[Calibration]) -> str:
    said = []
    if passing := [found for found in every if found.scale.cut is not None]:
        estimated = [f for f in passing if n_labels(f) and not decided(f.findings.labels).all()]
        assumed = ", and assumes that the labelled rows are like the others" * bool(estimated)
        if any(found.judges for found in estimated):
            assumed = ", and assumes that the judges err alike on the unlabelled rows"
        said.append(f"The true pass rate is by the labels{assumed}.")
    weighted = ", weighted on grades" if any(has_grades(found.scale) for found in every) else ""
    said.append(f"Kappa is agreement with the labels beyond chance{weighted}.")
    if any(map(_is_flattered, every)):
        said.append("A tuned one is flattered: it counts labels by which the judges were tuned.")
    return " ".join([*said, "In brackets are 95% intervals."])


def of_checks(calibrations: Mapping[str, Calibration], doubted: Collection[str] = ()) -> Section:
    """A column that means nothing for any of them is left out. `doubted` names those that their
    reports trust only with care."""
    scales = [found.scale for found in calibrations.values()]
    has_passes = any(scale.cut is not None for scale in scales)
    has_others = not all(scale.is_pass_fail for scale in scales)
    lines = [
        {"Check": name}
        | ({"Verdicts": _verdicts(found)} if has_others else {})
        | (_pass_rates(found) if has_passes else {})
        | _standing(found)
        | ({"Advice": summary.WITH_CARE} if name in doubted else {})
        for name, found in calibrations.items()
    ]
    return Section(
        "Where does each check stand?",
        [_trust(calibrations, doubted), *_widest_gap(calibrations), *_unlabelled(calibrations)],
        meaning=_meaning(calibrations.values()),
        tables=[lines],
    )


def of_reports(reports: Sequence[Report]) -> Section:
    doubted = [report.check.name for report in reports if summary.needs_care(report)]
    found = of_checks({report.check.name: report.calibration for report in reports}, doubted)
    caveats = {caveat for report in reports for caveat in summary.of_demo(report)}
    return replace(found, meaning=" ".join([found.meaning, *caveats]))
