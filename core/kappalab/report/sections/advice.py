"""The answer in words: whether to trust the panel, and what to try next."""

from kappalab.calc.agreement.cautions import swayed
from kappalab.calc.agreement.confusion import FALSE_FAIL, FALSE_PASS
from kappalab.calc.calibration import Calibration
from kappalab.calc.choosing.thresholds import Thresholds
from kappalab.calc.codes import decided
from kappalab.calc.deciding.advice import FEWEST_LABELS, Decision
from kappalab.domain import Aggregate, Estimate, Undefined
from kappalab.phrases import counted, uncapitalised
from kappalab.report import shown, steps, wording
from kappalab.report.sections import classes, cures, grades, held_out, labels_alone, people, sides
from kappalab.report.steps import Step

IN_FULL = "What stands behind that, and what next?"  # over `paragraphs`, in a file
_NOTABLE_EFFECT = 1.1
_CURES = {
    FALSE_PASS: (
        "Most errors are false passes: it lets bad rows through",
        "spell out in the prompt what must fail",
        "all",
    ),
    FALSE_FAIL: (
        "Most errors are false fails: it rejects good rows",
        "spell out in the prompt what may still pass",
        "any",
    ),
}


def _on_the_panel(calibration: Calibration) -> str:
    if not calibration.judges:
        return labels_alone.decision(calibration)
    advice = calibration.findings.advice
    match steps.by_the_labels(calibration):
        case Step.RUN:
            return "Verdicts are pending"
        case Step.MEND_JUDGE:
            return "Get verdicts first"
        case Step.RELY:
            return "Trust it"
        case Step.IMPROVE if advice.decision is Decision.TOO_CLOSE:
            return "Too close to call"
        case Step.IMPROVE:
            return "Do not trust it"
        case Step.RULE:
            return f"Rule on {counted(calibration.n_to_label, 'tie')}"
        case Step.ADD_ROWS if advice.out_of_rows:
            return f"Add about {counted(advice.more_labels, 'more row')} to label"
        case Step.ADD_ROWS:
            return "Add more rows to label"
    return f"Label about {advice.more_labels:,} more"


def _grounds_on_the_panel(calibration: Calibration) -> str:
    if not calibration.judges:
        return labels_alone.grounds(calibration)
    advice = calibration.findings.advice
    kappa, target = shown.kappa(calibration), f"your target of {advice.target:g}"
    step = steps.by_the_labels(calibration)
    is_stuck = advice.out_of_rows or step is Step.ADD_ROWS
    more_rows = " Every row is labelled, so only more rows can tell." if is_stuck else ""
    if step is Step.RUN:
        return "nothing can be decided until a run has judged more rows."
    if step is Step.MEND_JUDGE:
        who = wording.subject(calibration).lower()
        return f"{who} has no verdict on any row, so more labels would not help."
    if advice.n_labels < FEWEST_LABELS:
        enough = f"nothing is decided on fewer than {FEWEST_LABELS} labelled rows with a verdict."
        if (n_rows := len(calibration.findings.labels)) < FEWEST_LABELS:
            more_rows = f" This table has only {counted(n_rows, 'row')}."
        return f"{enough}{more_rows}"
    if not isinstance(kappa, Estimate):
        return f"kappa cannot be estimated yet, since {kappa.reason}.{more_rows}"
    name = wording.kappa_name(calibration.scale)
    span = f"on rows like these, {name} is {wording.with_interval(kappa)}"
    if advice.decision is Decision.TRUST:
        return f"{span}, which meets {target}."
    if advice.decision is Decision.DO_NOT_TRUST:
        return f"{span}, short of {target}."
    if kappa.low >= advice.target:
        rare = "of the rarer kind" if calibration.scale.size == 2 else "other than the commonest"
        return f"{span}, but hardly any labels are {rare}.{more_rows}"
    return f"{span}, on both sides of {target}.{more_rows}"


def decision(calibration: Calibration) -> str:
    if steps.advised(calibration) is Step.REWRITE:
        return "Rewrite the criterion first"
    return _on_the_panel(calibration)


def grounds(calibration: Calibration) -> str:
    """The rest of the sentence that `decision` begins."""
    people = calibration.findings.people
    if people and steps.advised(calibration) is Step.REWRITE:
        return (
            f"the reviewers' agreement with each other, alpha {wording.with_interval(people.alpha)}"
            ", is too poor to measure a judge by."
        )
    return _grounds_on_the_panel(calibration)


def answer(calibration: Calibration) -> str:
    return f"{decision(calibration)}: {grounds(calibration)}"


def _causes(calibration: Calibration) -> list[str]:
    """The ways of erring that only this kind of scale has."""
    if calibration.scale.is_pairwise:
        return sides.length_cure(calibration)
    if not calibration.scale.is_graded:
        return classes.what_to_try(calibration)
    return grades.what_to_try(calibration) if wording.has_grades(calibration.scale) else []


def _has_a_better_threshold(calibration: Calibration) -> bool:
    findings = calibration.findings
    return any(
        isinstance(sweep, Thresholds) and sweep.suggested != findings.context.scores[name].threshold
        for name, sweep in findings.thresholds.items()
    )


def what_to_try(calibration: Calibration) -> list[str]:
    if not calibration.judges:
        return []
    findings, sentences = calibration.findings, sides.position_cure(calibration)
    advice = findings.advice
    if steps.advised(calibration) is Step.REWRITE:
        otherwise = _on_the_panel(calibration).lower()
        return [
            *sentences,
            "Read the rows that they dispute, and let the criterion settle such cases.",
            f"By the labels as they stand, the advice would be: {otherwise}.",
        ]
    if advice.n_labels < FEWEST_LABELS:
        return sentences
    is_trusted = advice.decision is Decision.TRUST
    sentences = cures.sparingly([*sentences, *_causes(calibration)], is_trusted)
    if advice.dominant_error:
        error, by_wording, aggregate = _CURES[advice.dominant_error]
        if (lowest := calibration.scale.pass_from) is not None:
            error = f"With a pass from {lowest} up, {uncapitalised(error)}"
        cure = cures.cure(calibration, by_wording)
        ways = [] if cures.is_repeated(cure, sentences) else [cure]
        if _has_a_better_threshold(calibration):
            ways.append("move a score's threshold")
        if len(findings.voters) > 1 and findings.gains_by(Aggregate(aggregate)):
            ways.append(f'try the aggregate "{aggregate}"')
        read = "To do better still, read" if is_trusted else "Read"
        then = f", and {', or '.join(ways)}" if ways else ""
        sentences.append(f"{error}. {read} them{then}.")
    elif not sentences and (n_wrong := calibration.working.n_wrong):
        where = " on working rows" if calibration.n_held_out else ""
        wrong = counted(n_wrong, "disagreement") + where
        lead = "Neither error" if calibration.scale.is_pass_fail else "No one cause"
        why = " for what they share" if n_wrong > 1 else ""
        sentences.append(f"{lead} clearly dominates. Read the {wrong}{why}.")
    if len(findings.voters) > 1 and not is_trusted:
        sentences.append("The best panel shows whether fewer judges would do better.")
    return sentences


def _grounds_give_kappa(calibration: Calibration) -> bool:
    """Or say why there is none."""
    is_of_something_else = steps.advised(calibration) in (Step.REWRITE, Step.RUN, Step.MEND_JUDGE)
    return not is_of_something_else and calibration.findings.advice.n_labels >= FEWEST_LABELS


def figures(calibration: Calibration) -> list[str]:
    """The main figures that the answer has not given, and why the counts can mislead if they do."""
    if not calibration.judges:
        return [*labels_alone.assumption(calibration), labels_alone.next_step(calibration)]
    findings, who = calibration.findings, wording.subject(calibration)
    if not calibration.n_labeled:
        return ["There are no figures yet: no labelled row has a verdict."]
    kappa, agreement = shown.kappa(calibration), wording.percent(shown.agreement(calibration))
    phrase, is_told = (
        wording.kappa_phrase(kappa, calibration.scale),
        _grounds_give_kappa(calibration),
    )
    if findings.random_sample:
        verb = "agrees exactly" if wording.has_grades(calibration.scale) else "agrees"
        agrees = f"{who} {verb} with {agreement} of {counted(calibration.n_labeled, 'label')}"
        if is_told:
            return [f"{agrees}."]
        if decided(findings.labels).all() or isinstance(kappa, Undefined):
            return [f"{agrees}: {phrase}."]
        return [f"{agrees}. Estimated for the whole table: {phrase}."]
    why = (
        "the queue favoured disputed and rare verdicts"
        if findings.context.chosen_by
        else "their verdicts are unlike those of the other rows. If anything but verdicts chose "
        "them, such as being hard, the whole-table figures are off too"
    )
    if findings.uneven_periods:
        why = "some periods have a larger share of their rows labelled than others"
    caution = f"The labelled rows alone can mislead: they are no random sample, since {why}."
    if isinstance(kappa, Estimate):
        also = "" if is_told else f" and {phrase}"
        return [f"Estimated for the whole table: agreement {agreement}{also}.", caution]
    lacking = f"There is no figure for the whole table yet, since {kappa.reason}."
    return [caution] if is_told else [lacking, caution]


def on_groups(calibration: Calibration) -> list[str]:
    findings = calibration.findings
    if not calibration.judges or (effect := findings.design_effect()) < _NOTABLE_EFFECT:
        return []
    column = findings.context.goal.group_column or findings.context.goal.item_column
    return [
        f'Rows that share a "{column}" may err together, so the interval '
        f"counts the labels as about {round(calibration.n_labeled / effect):,} independent ones."
    ]


def warnings(calibration: Calibration) -> list[str]:
    """Those to show under the advice, which has named the judges' biases already."""
    told = swayed(calibration.findings.biases)
    return [warning for warning in calibration.warnings if warning not in told]


def paragraphs(calibration: Calibration) -> list[list[str]]:
    """What follows the answer: what to try, the figures, and what else bears on them."""
    besides = [
        *on_groups(calibration),
        *held_out.opening(calibration),
        *people.opening(calibration),
    ]
    return list(filter(None, [what_to_try(calibration), figures(calibration), besides]))
