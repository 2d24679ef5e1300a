"""Two prompts or two judges side by side, in words."""

import re
from difflib import SequenceMatcher
from html import escape
from typing import Any

from kappalab.calc.agreement.comparison import Agreement, Comparison
from kappalab.calc.agreement.confusion import Confusion
from kappalab.calc.calibration import HeldOutUse
from kappalab.calc.estimation.estimates import json_of, value_of
from kappalab.calc.estimation.matrices import pass_fail_cells
from kappalab.domain import Estimate, Undefined
from kappalab.phrases import counted
from kappalab.report import wording
from kappalab.report.tables import Table


def diff_html(before: str, after: str) -> str:
    """Word by word, since a prompt is often one long line."""
    old, new = (re.findall(r"\s*(?:\w+|\S)|\s+", text) for text in (before, after))
    parts = []
    for kind, a, b, c, d in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        gone, come = escape("".join(old[a:b])), escape("".join(new[c:d]))
        if kind == "equal":
            parts.append(gone)
        else:
            parts += [gone and f"<del>{gone}</del>", come and f"<ins>{come}</ins>"]
    return f'<p class="diff">{"".join(parts)}</p>'


def _reading(change: Comparison, gain: Estimate, held_out: bool) -> str:
    if change.drops_rows:
        return "Too many rows lost their verdict to call that a gain or a loss."
    if change.is_real_gain and held_out:
        return "The gain is real."
    if change.is_real_gain:
        return "The gain is beyond noise here. Only the held-out rows can show that it holds."
    if gain.high < 0:
        return "The loss is real."
    return f"The {'gain' if gain.value > 0 else 'change'} is within noise."


def sentences(change: Comparison, held_out: bool = False, since: int | None = None) -> list[str]:
    """`since` is the earlier version's number, where nothing else says what is compared."""
    rows = "held-out" if held_out else "working"
    if not change.n_rows:
        return [f"No labelled {rows} row has a verdict on both sides."]
    among, fixed, broken = counted(change.n_rows, f"{rows} row"), change.fixed, change.broken
    said = [
        f"Compared with version {since}, this version fixes {len(fixed):,} of {among} and breaks "
        f"{len(broken):,}."
        if since
        else f"On {among}: {len(fixed):,} fixed, {len(broken):,} broken."
    ]
    if (scale := change.after.counts.scale).is_graded and scale.size > 2:
        said.append("A grade counts as fixed if it came nearer to the label.")
    if isinstance(gain := change.gain, Undefined):
        said.append(f"The change in kappa is undefined, since {gain.reason}.")
    else:
        before, after = (wording.kappa(value_of(s.kappa)) for s in (change.before, change.after))
        said += [
            f"Kappa goes from {before} to {after}, a change of {wording.signed(gain.value)} "
            f"(95% interval {wording.interval(gain, wording.signed)}).",
            _reading(change, gain, held_out),
        ]
    if change.n_no_verdict:
        lost = f", {change.n_lost:,} of which had one before" if change.n_lost else ""
        said.append(f"Left out: {counted(change.n_no_verdict, 'row')} with no verdict{lost}.")
    if change.n_pending:
        said.append(f"Left out: {counted(change.n_pending, 'row')} not yet judged on both sides.")
    return said


def readings(use: HeldOutUse) -> list[str]:
    read = counted(use.n_versions_read, "version")
    said = [f"The held-out rows have been read for {read}; with each, luck has another chance."]
    if use.n_seen_before:
        said.append(f"{use.n_seen_before:,} of them had been seen before.")
    return said


def trade_table(change: Comparison, before: str, after: str) -> Table:
    def line(title: str, side: Agreement) -> dict[str, str]:
        return {
            "": title,
            "Kappa": wording.with_interval(side.kappa),
        } | _errors(side.counts)

    return [line(before, change.before), line(after, change.after)]


def to_dict(change: Comparison) -> dict[str, Any]:
    def side(agreement: Agreement) -> dict[str, float | None]:
        counts = agreement.counts
        errors = {"false_pass": counts.false_pass, "false_fail": counts.false_fail}
        return {"kappa": value_of(agreement.kappa), "n_wrong": counts.n_wrong, **errors}

    return {
        "n_labeled": change.n_rows,
        "before": side(change.before),
        "after": side(change.after),
        "gain": json_of(change.gain),
        "n_fixed": len(change.fixed),
        "n_broken": len(change.broken),
        "n_no_verdict": change.n_no_verdict,
        "n_lost": change.n_lost,
    }


def _errors(counts: Confusion) -> dict[str, str]:
    scale, found = counts.scale, {}
    if not scale.is_pass_fail:
        found["Disagreements"] = f"{counts.n_wrong:,} of {counts.n_labeled:,}"
        if counts.mean_gap is not None:
            found["Mean gap, in grades"] = wording.signed(counts.mean_gap)
    if scale.cut is not None:
        tp, fp, ff, tf = map(int, pass_fail_cells(counts.cells, scale))
        found["False passes"] = f"{fp:,} of {fp + tf:,}"
        found["False fails"] = f"{ff:,} of {ff + tp:,}"
    return found
