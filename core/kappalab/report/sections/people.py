"""What is said where several people have labelled: their agreement, and the human baseline."""

from kappalab.calc.agreement.human_baseline import HumanBaseline
from kappalab.calc.agreement.people import People
from kappalab.calc.calibration import Calibration
from kappalab.domain import Undefined
from kappalab.phrases import counted
from kappalab.report import tables, wording
from kappalab.report.charts import plots
from kappalab.report.contents import Report
from kappalab.report.sections.section import Section
from kappalab.report.wording import percent, signed, with_interval

MOST_PAIRS = 15


def ties(people: People) -> list[str]:
    if not (number := people.n_ties):
        return []
    if number == 1:
        return ["1 row is a tie between reviewers, and is left out until it has a ruling."]
    return [
        f"{number:,} rows are ties between reviewers, and are left out until they have rulings."
    ]


def against_a_person(calibration: Calibration, baseline: HumanBaseline) -> str:
    who = wording.subject(calibration)
    figures = (
        f"against the remaining reviewers its kappa is {wording.bare(baseline.panel.kappa)}, "
        f"and a person's {wording.bare(baseline.people)}"
    )
    if baseline.as_good_as_a_person is None:
        rows = counted(baseline.n_rows, "shared row")
        return f"{who} cannot yet be placed beside a second person: on {rows}, {figures}."
    verdict = "is as good as" if baseline.as_good_as_a_person else "is worse than"
    return f"{who} {verdict} a second person: {figures}."


def opening(calibration: Calibration) -> list[str]:
    """What the answer adds. Matching people who hardly agree would be no praise."""
    findings = calibration.findings
    if findings.people is None:
        return []
    baseline = None if findings.rewrite_criterion else findings.baseline
    if baseline is None or baseline.as_good_as_a_person is None:
        return ties(findings.people)
    return [against_a_person(calibration, baseline), *ties(findings.people)]


def agreement(report: Report) -> list[Section]:
    findings, question = report.calibration.findings, "Do the reviewers agree with each other?"
    if (people := findings.people) is None:
        return []
    if isinstance(people.alpha, Undefined):
        return [Section(question, [f"That cannot be said yet, since {people.alpha.reason}."])]
    shown = sorted(people.pairs.items(), key=lambda pair: -pair[1].n_labeled)[:MOST_PAIRS]
    answer = [
        f"Krippendorff's alpha is {with_interval(people.alpha)}, on the "
        f"{counted(len(people.rows), 'row')} with two labels or more.",
        *ties(people),
    ]
    if len(shown) < len(people.pairs):
        answer.append(f"These {len(shown)} of {len(people.pairs):,} pairs share the most rows.")
    lines = [
        {
            "Reviewers": " and ".join(pair),
            "Rows": f"{found.n_labeled:,}",
            "Agreement": percent(found.agreement),
            "Kappa": with_interval(found.kappa_estimate),
        }
        for pair, found in shown
    ]
    meaning = (
        "Alpha reads like kappa, and allows for any number of reviewers and for missing labels. "
        "The intervals are 95%. Rulings on disputes do not count."
    )
    if wording.has_grades(findings.scale):
        meaning += " Alpha is ordinal and kappa weighted, so a near miss costs less than a far one."
    if findings.context.chosen_by:
        meaning += " The queue favoured rows that judges dispute, where people may agree less."
    return [Section(question, answer, meaning, tables=[lines])]


def second_person(report: Report) -> list[Section]:
    calibration = report.calibration
    if (baseline := calibration.findings.baseline) is None:
        return []
    who = wording.subject(calibration)
    answer = [against_a_person(calibration, baseline)]
    if calibration.findings.rewrite_criterion:
        answer.append("That says little while the people agree so poorly.")
    if left_out := [name for name in calibration.judges if name not in baseline.judges]:
        answer.append(f"Left out, for want of verdicts: {', '.join(left_out)}.")
    stand_ins = {
        title: baseline.judges[judge] if judge else baseline.panel
        for judge, title, _ in tables.subjects(calibration)
        if judge is None or judge in baseline.judges
    }
    dots = [(title, found.kappa) for title, found in stand_ins.items()]
    dots.append(("A second person", baseline.people))
    judges = [
        {
            "Judge": title,
            "Kappa against the others": with_interval(found.kappa),
            "Gap to a person": with_interval(found.gap, signed),
        }
        for title, found in stand_ins.items()
    ]
    reviewers = [
        {
            "Reviewer": name,
            "Rows": f"{seat.n_rows:,}",
            "Kappa against the others": with_interval(seat.kappa),
            f"{who} in their place": with_interval(seat.panel_kappa),
        }
        for name, seat in baseline.reviewers.items()
    ]
    section = Section(
        f"Is {who.lower()} as good as a second person?",
        answer,
        "Each reviewer is held against the remaining ones, and each judge against those same "
        f"labels, on the {counted(baseline.n_rows, 'shared row')} with every verdict. A person's "
        "kappa pools all the reviewers' turns, so it can be lower than each one's own. "
        '"As good" means that the gap is surely no worse than −0.1, and may be none. A '
        "reviewer who labelled only some of those rows, such as the disputed ones, is not "
        "comparable with the others.",
        lambda: [plots.kappas(dots, calibration)],
        [judges, reviewers],
    )
    return [section]
