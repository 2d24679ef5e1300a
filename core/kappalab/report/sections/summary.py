"""A report's first screen, for someone with one minute: three answers and one chart.

Each answer is in two pieces, of which the first is stressed.
"""

import re
from collections.abc import Sequence

import numpy as np

from kappalab import demo
from kappalab.calc.calibration import Calibration
from kappalab.calc.codes import PASS, as_pass_fail, decided
from kappalab.calc.deciding.advice import FEWEST_LABELS
from kappalab.calc.estimation.failure_kinds import FailureKind, FailureKinds
from kappalab.calc.estimation.patterns import is_complete
from kappalab.calc.quality.means import means
from kappalab.calc.quality.sample import sample_of
from kappalab.domain import Check, Dataset, Estimate
from kappalab.phrases import capitalised, counted, shortened
from kappalab.report import steps, wording
from kappalab.report.charts.summary import Share, shares
from kappalab.report.contents import Report
from kappalab.report.sections import advice
from kappalab.report.sections.brief import Brief
from kappalab.report.sections.failures import noted
from kappalab.report.sections.labels_alone import n_labels
from kappalab.report.sections.run_summary import mean_grade, value_counts
from kappalab.report.sections.section import Section
from kappalab.report.steps import Step
from kappalab.report.tables import whole_percent
from kappalab.report.wording import decimal, interval, with_interval

WITH_CARE = "Only with care"
_MOST_KINDS, _MOST_VALUES = 3, 7
_LONGEST_TITLE = 120
_INTERVAL = re.compile(r"\([-\d.%]+ to [-\d.%]+\)")


def title(check: Check) -> str:
    """A check is mostly named by its criterion, which alone would read as the finding."""
    return f"Report on the check “{shortened(check.name, _LONGEST_TITLE).removesuffix('.')}”"


def title_of_all(dataset: Dataset) -> str:
    return f"Report on the checks of “{dataset.name}”"


def leading_brief(report: Report) -> Brief | None:
    """Where there are systems or periods, a figure for all rows together would blur them."""
    return next((brief for brief in report.briefs.values() if brief.gist), None)


def _values(calibration: Calibration) -> list[Share]:
    """Pass and fail where the scale has them, else its values: all, or the commonest."""
    findings, scale = calibration.findings, calibration.scale
    # Labelled rows are judged first, so beside labels a part of the verdicts is no fair sample.
    is_fair = is_complete(findings.panel) or not n_labels(calibration)
    given = findings.panel[decided(findings.panel) & is_fair]
    if scale.cut is not None:
        rate = findings.whole_table.pass_rate
        found = rate if isinstance(rate, Estimate) else None
        failing = found and Estimate(1 - found.value, 1 - found.high, 1 - found.low, found.n_rows)
        judged = float(np.mean(as_pass_fail(given, scale) == PASS)) if len(given) else None
        return [
            Share("Pass", found, judged, "pass"),
            Share("Fail", failing, None if judged is None else 1 - judged, "fail"),
        ]
    every = [
        Share(value, findings.label_shares.get(value), n / len(given) if len(given) else None)
        for value, n in value_counts(given, scale).items()
    ]
    ranked = sorted(every, key=lambda share: -share.size)[:_MOST_VALUES]
    return ranked if scale.is_classes else [share for share in every if share in ranked]


def _mean_grade(calibration: Calibration) -> list[str] | None:
    findings, scale = calibration.findings, calibration.scale
    on = f"on the scale {scale.values[0]} to {scale.values[-1]},"
    if (plain := mean_grade(findings.labels, scale)) is None:
        judged = mean_grade(findings.panel, scale)
        return None if judged is None else [f"As judged, the mean grade is {decimal(judged)}", on]
    if decided(findings.labels).all():
        return [f"The mean grade is {decimal(plain)}", on]
    found = means(sample_of(findings), np.zeros(len(findings.labels), int), 1).quality(0)
    if not isinstance(found, Estimate):
        return None
    return [f"The mean grade is about {decimal(found.value)}", f"({interval(found, decimal)})", on]


def _main_share(calibration: Calibration, values: Sequence[Share]) -> list[str] | None:
    scale = calibration.scale
    main = values[0] if scale.cut is not None else max(values, key=lambda share: share.size)
    claim = "pass" if scale.cut is not None else f"get “{main.name}”"
    rank = []
    if scale.cut is None:
        is_level = sum(share.size == main.size for share in values) > 1
        noun = "class" if scale.is_classes else "grade" if scale.is_graded else "choice"
        rank = [f"{'among the commonest' if is_level else f'the commonest {noun}'},"]
    if scale.pass_from is not None:
        claim += f" with a grade from {scale.pass_from} up"
    if main.labelled is None:
        if main.judged is None:
            return None
        return [f"As judged, {whole_percent(main.judged)} of the rows {claim},", *rank]
    said = f"{whole_percent(main.labelled.value)} of the rows {claim}"
    if decided(calibration.findings.labels).all():
        return [f"{said},", *rank]
    return [f"About {said}", f"({interval(main.labelled, whole_percent)}),", *rank]


def _of_all_rows(calibration: Calibration, values: Sequence[Share]) -> tuple[list[str], str]:
    """The answer, and what it assumes."""
    findings, number = calibration.findings, n_labels(calibration)
    said = _mean_grade(calibration) if calibration.scale.cut is None else None
    is_mean = said is not None
    if not (said := said or _main_share(calibration, values)):
        return ["Not known yet:", "there is no verdict to go by, and no label that counts."], ""
    lead, *rest = said
    if not number:
        n_judged = int(np.count_nonzero(decided(findings.panel)))
        basis = f"by {counted(n_judged, 'verdict')} that no label has checked."
        return [lead, " ".join([*rest, basis])], ""
    if decided(findings.labels).all():
        return [lead, " ".join([*rest, f"by the labels on all {counted(number, 'row')}."])], ""
    basis = f"estimated from {counted(number, 'label')}"
    if number < FEWEST_LABELS:
        basis = f"a rough guess from only {counted(number, 'label')}"
    if calibration.scale.cut is not None and (judged := values[0].judged) is not None:
        basis += f"; {wording.subject(calibration).lower()} alone would say {whole_percent(judged)}"
    drawn = "at random or by their verdicts alone" if calibration.judges else "at random"
    assumed = f"The estimate assumes that the labelled rows were chosen {drawn}."
    if is_mean and calibration.judges:
        assumed += " The mean draws on the verdicts too, and the bars on the labels alone."
    return [lead, " ".join([*rest, f"{basis}."])], assumed


def _commonest(found: FailureKinds | None) -> list[FailureKind]:
    return [kind for kind in found.kinds[:_MOST_KINDS] if kind.n_at_random] if found else []


def product(report: Report) -> list[Section]:
    calibration = report.calibration
    question = (
        "What is in the data?" if calibration.scale.is_classes else "How good is the product?"
    )
    if (brief := leading_brief(report)) and (gist := brief.gist):
        others = (each.gist for each in report.briefs.values() if each is not brief)
        alerts = [f"{each.lead} {each.rest}" for each in others if each and each.is_alert]
        answer = [gist.lead, " ".join([gist.rest, *alerts])]
        charts = brief.sections[0].charts if brief.sections else tuple
        return [Section(question, answer, gist.assumed, charts)]
    values = _values(calibration)
    lines = [share for share in values if share.labelled or share.judged is not None]
    tags = [
        Share(f"Tag: {kind.tag.name}", kind.share, None, "fail", "tags")
        for kind in _commonest(report.failures)
        if isinstance(kind.share, Estimate)
    ]
    answer, assumed = _of_all_rows(calibration, values)
    if tags and any(share.labelled for share in lines):
        assumed += " A tag's bar is for rows like those read, and the others for this very table."
    lines += tags
    return [Section(question, answer, assumed.strip(), lambda: [shares(lines)] if lines else [])]


def _doubts(report: Report) -> list[str]:
    """What the kappa on all labels together does not show."""
    calibration = report.calibration
    found = [brief.doubt for brief in report.briefs.values() if brief.doubt]
    context, held = calibration.findings.context, calibration.held_out
    if held and isinstance(kappa := held.figures.kappa, Estimate):
        if kappa.value < context.goal.target_kappa:
            labels = counted(held.n_labeled, "held-out label")
            found.insert(0, f"on the {labels} alone its kappa is {with_interval(kappa)}")
    elif context.held_out is not None and calibration.n_labeled and not calibration.n_held_out:
        found.append("no held-out label has tested what was tuned on these labels")
    elif tuning := calibration.findings.tuning:
        found.append(f"the same labels chose the {' and the '.join(tuning.chosen)}")
    return found


def needs_care(report: Report) -> bool:
    """Whether there is a doubt about judges that the advice trusts."""
    return steps.advised(report.calibration) is Step.RELY and bool(_doubts(report))


def judge(report: Report) -> list[Section]:
    calibration = report.calibration
    question = f"Can {wording.subject(calibration).lower()} be trusted?"
    if not calibration.judges:
        rest = (
            "the figures rest on labels alone." if n_labels(calibration) else "none is added yet."
        )
        return [Section(question, ["There is no judge:", rest])]
    if not n_labels(calibration) and not calibration.findings.people:
        rest = f"it takes at least {FEWEST_LABELS} labels to tell, and there are none to go by."
        return [Section(question, ["Not known yet:", rest])]
    step, doubts = steps.advised(calibration), _doubts(report)
    lead, rest = f"{advice.decision(calibration)}:", advice.grounds(calibration)
    if needs_care(report):
        lead, rest = f"{WITH_CARE}:", f"{rest.removesuffix('.')}, but {', and '.join(doubts)}."
    elif doubts:
        rest = f"{rest.removesuffix('.')}; besides, {', and '.join(doubts)}."
    if step not in (Step.RELY, Step.IMPROVE):
        lead, rest = "Not known yet.", f"{lead} {rest}"
    meaning = "Kappa is agreement with the labels beyond chance: 1 is perfect, 0 is guessing."
    return [Section(question, [lead, rest], meaning if "kappa" in rest else "")]


def _listed(pieces: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(pieces[:-1]), pieces[-1]]))


def _named_failures(found: FailureKinds | None) -> list[str]:
    if not found or not found.n_read:
        if found and (kinds := [kind for kind in found.kinds[:_MOST_KINDS] if kind.n_rows]):
            names = _listed([f"“{kind.tag.name}”" for kind in kinds])
            return ["Not known yet:", f"readers found {names}, but read no rows at random."]
        return ["Not known yet:", "nobody has read and tagged rows on the Rows page."]
    read, n_open = f"{counted(found.n_read, 'row')} read at random", len(found.ungrouped)
    if not (kinds := _commonest(found)):
        if n_open:
            return ["Not known yet:", f"of {read}, {n_open:,} had a note, but none has a tag."]
        return ["Nothing so far:", f"no failure was noted in {read}."]
    first, *others = kinds
    rest = f"in {with_interval(first.share, whole_percent)} of {read}"
    if others:
        each = [f"“{k.tag.name}” in {whole_percent(k.n_at_random / found.n_read)}" for k in others]
        is_level = others[0].n_at_random == first.n_at_random
        rest += f", {'beside' if is_level else 'then'} {_listed(each)}"
    untagged = f"; on {n_open:,} more the note has no tag yet" if n_open else ""
    return [f"“{first.tag.name}”,", f"{rest}{untagged}."]


def failures(report: Report) -> list[Section]:
    meaning = "Failures are those that readers tagged in the dataset, whatever the check."
    answer = _named_failures(report.failures)
    if (notes := report.fail_notes) and not _commonest(report.failures):
        where = " (see further down)" if notes.quoted else ""
        of_tags = capitalised(answer[1])
        answer = ["Not sorted into kinds yet:", f"{noted(notes)}{where}. {of_tags}"]
    return [Section("What goes wrong most?", answer, meaning * bool(_commonest(report.failures)))]


def small_print(sections: Sequence[Section]) -> str:
    said = [section.meaning for section in sections if section.meaning]
    has_interval = any(_INTERVAL.search(" ".join(section.answer)) for section in sections)
    return " ".join(["In brackets are 95% intervals."] * has_interval + said)


def of_demo(report: Report) -> list[str]:
    return [demo.CAVEAT] if demo.LABEL_COLUMN in report.check.label_columns else []


def warnings(report: Report) -> list[str]:
    of_briefs = (warning for brief in report.briefs.values() for warning in brief.warnings)
    return list(dict.fromkeys([*of_demo(report), *advice.warnings(report.calibration), *of_briefs]))
