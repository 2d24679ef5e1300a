"""Tables of figures, as rows of text under their headings."""

from collections.abc import Sequence

from kappalab.calc.agreement.confusion import (
    reading,
)
from kappalab.calc.calibration import Calibration, Figures
from kappalab.calc.estimation.estimates import Estimates
from kappalab.calc.findings import Findings
from kappalab.domain import Estimate, Scale, Undefined
from kappalab.report import errors, shown, wording
from kappalab.report.contents import JudgeAccount
from kappalab.report.wording import UNDEFINED, decimal, percent, with_interval

Table = list[dict[str, str]]


def as_fail_title(scale: Scale) -> str:
    return f"No verdict, as {wording.as_fail(scale)}"


def judge_title(findings: Findings, name: str) -> str:
    marks = {"mapped": findings.context.mapped, "no vote": findings.context.advisers}
    said = ", ".join(mark for mark, names in marks.items() if name in names)
    return f"{name} ({said})" if said else name


def subjects(calibration: Calibration) -> list[tuple[str | None, str, Figures]]:
    """The panel, where there is more than one judge, and each judge: (judge, title, figures)."""
    found: list[tuple[str | None, str, Figures]] = [
        (name, judge_title(calibration.findings, name), figures)
        for name, figures in calibration.judges.items()
    ]
    panel = (None, f"Panel ({calibration.aggregate})", calibration)
    return [panel, *found] if len(found) > 1 else found


def agreement_table(calibration: Calibration) -> Table:
    scale = calibration.scale
    missing = as_fail_title(scale) if calibration.findings.as_fail_caution else "No verdict"
    agreement = "Agreement" if calibration.findings.random_sample else "Estimated agreement"

    def line(judge: str | None, title: str, figures: Figures) -> dict[str, str]:
        kappa = shown.kappa(calibration, judge)
        return {
            "Judge": title,
            "Labels": f"{figures.n_labeled:,}",
            agreement: percent(shown.agreement(calibration, judge)),
            wording.kappa_name(scale).capitalize(): with_interval(kappa),
            "Reading": reading(kappa.value) if isinstance(kappa, Estimate) else UNDEFINED,
            missing: f"{figures.n_no_verdict + figures.n_no_verdict_as_fail:,}",
        }

    return [line(*subject) for subject in subjects(calibration)]


def _rate(counted: float | None, whole_table: Estimate | Undefined) -> str:
    """Where no label gives a rate, the whole table's would rest on its prior alone."""
    if counted is None or isinstance(whole_table, Undefined) or whole_table.low == whole_table.high:
        return percent(counted)
    return with_interval(whole_table, whole_percent)


def confusion_table(calibration: Calibration) -> Table:
    def line(judge: str | None, title: str, figures: Figures) -> dict[str, str]:
        whole = shown.whole_table(calibration, judge)
        return {
            "Judge": title,
            **{
                kind.name.capitalize(): f"{kind.count(figures):,}"
                for kind in errors.quarters(figures.scale)
            },
            "False pass rate": _rate(figures.false_pass_rate, whole.false_pass_rate),
            "False fail rate": _rate(figures.false_fail_rate, whole.false_fail_rate),
        }

    return [line(*subject) for subject in subjects(calibration)]


def whole_percent(share: float) -> str:
    return f"{share:.0%}" if 0.01 <= share <= 0.99 or share in (0, 1) else percent(share)


def estimates_line(found: Estimates, scale: Scale) -> dict[str, str]:
    line = {
        "Kappa": with_interval(found.kappa),
        "Agreement": with_interval(found.agreement, whole_percent),
    }
    if scale.cut is not None:
        line["False pass rate"] = with_interval(found.false_pass_rate, whole_percent)
        line["False fail rate"] = with_interval(found.false_fail_rate, whole_percent)
    return line


def accounts_table(accounts: Sequence[JudgeAccount]) -> Table:
    """Columns that no judge has a figure for are left out."""

    def line(account: JudgeAccount) -> dict[str, str]:
        usage, flips = account.usage, account.flips
        why = f" ({wording.causes(account)})" if account.causes else ""
        cells = {
            "Judge": account.name,
            "Verdicts": f"{account.n_verdicts:,}",
            "No verdict": f"{account.n_no_verdict:,}{why}",
            "Pending": f"{account.n_pending:,}",
        }
        if account.n_not_asked:
            cells["Not asked"] = f"{account.n_not_asked:,}"
        if flips:
            cells["Flips on repeats"] = f"{percent(flips.rate)} of {flips.n_repeated:,}"
        if usage and usage.calls:
            cells["Tokens in / out"] = f"{usage.input_tokens:,} / {usage.output_tokens:,}"
            cells["Cost"] = wording.money(usage.cost)
            if usage.seconds_a_call is not None:
                cells["Seconds a call"] = decimal(usage.seconds_a_call)
        return cells

    lines = [line(account) for account in accounts]
    headings = dict.fromkeys(heading for cells in lines for heading in cells)
    return [{heading: cells.get(heading, UNDEFINED) for heading in headings} for cells in lines]
