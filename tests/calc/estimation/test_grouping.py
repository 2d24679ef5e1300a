import numpy as np
import polars as pl
import pytest
from scipy import stats

import kappalab
from kappalab.calc.agreement.slices import by_slice
from kappalab.calc.calibration import calibrate
from kappalab.calc.choosing.thresholds import thresholds
from kappalab.calc.codes import only
from kappalab.calc.context import Context, Slicing
from kappalab.calc.estimation.correction import ErrorRates, corrected_pass_rate
from kappalab.calc.estimation.grouping import wider
from kappalab.domain import PASS_FAIL, Aggregate, Estimate
from kappalab.scales import PAIRWISE, parse


def test_copies_of_a_row_in_one_group_earn_no_more_trust_than_the_row():
    rng = np.random.default_rng(1)
    truth = rng.random(40) < 0.5
    rows = pl.DataFrame({"ok": truth, "judge": truth ^ (np.arange(40) < 5), "source": range(40)})
    copies = rows[np.arange(40).repeat(10)]

    def advice(table, **options):
        return kappalab.calibrate(table, "ok", "column:judge", **options).to_dict()["advice"]

    once, ungrouped, grouped = advice(rows), advice(copies), advice(copies, group="source")
    assert ungrouped["decision"] == "trust" and grouped["decision"] != "trust"
    widths = [np.ptp(each["kappa_interval"]) for each in (grouped, once)]
    assert widths[0] == pytest.approx(widths[1], rel=0.15)
    assert advice(rows, group="source") == once


def test_copies_in_one_group_narrow_no_interval_that_a_choice_rests_on():
    rng = np.random.default_rng(2)
    labels = rng.integers(0, 5, 80).astype(np.int8)
    harsh, noisy = (
        (labels + rng.choice(steps, 80)).clip(0, 4).astype(np.int8)
        for steps in ([-2, -1, -1], [-3, -1, 0, 1, 3])
    )
    scores = labels + rng.normal(size=80)

    def widths(n_copies):
        rows = np.arange(80).repeat(n_copies)
        verdicts, context = (
            {"a": harsh[rows], "b": noisy[rows]},
            Context(scale=parse("1-5"), groups=rows),
        )
        found = calibrate(verdicts, labels[rows], Aggregate.MAJORITY, context=context).findings
        sweep = thresholds(scores[rows], ">=", (labels[rows] > 2).astype(np.int8), rows)
        chosen = (found.best_panel, found.grade_maps["a"], sweep)
        gaps = (found.gap("a", "b"), found.mean_gap("a"), found.grade_maps["a"].gain)
        return [e.high - e.low for e in (*gaps, *(each.cross_validated.kappa for each in chosen))]

    assert widths(9) == pytest.approx(widths(1), rel=0.35)


def _widths(found, path=""):
    """Of every interval in a calibration's JSON, by where it stands."""
    if isinstance(found, dict) and "low" in found:
        return {path: found["high"] - found["low"]}
    if isinstance(found, list) and "interval" in path:
        return {path: found[1] - found[0]}
    inner = enumerate(found) if isinstance(found, list) else ()
    inner = found.items() if isinstance(found, dict) else inner
    return {
        at: width for key, each in inner for at, width in _widths(each, f"{path}/{key}").items()
    }


@pytest.mark.parametrize(
    ("scale", "shown"),
    [
        (PASS_FAIL, "/whole_table/pass_rate"),
        (parse("a,b,c"), "/classes/a/recall"),
        (PAIRWISE, "/bias/intervals/longer_lead"),
    ],
)
def test_copies_in_one_group_narrow_no_interval_at_all(scale, shown):
    rng = np.random.default_rng(3)
    truth, longer = rng.integers(0, scale.size, (2, 400)).astype(np.int8)
    guesses = rng.integers(0, scale.size, (3, 400)).astype(np.int8)
    judge, swapped, other = np.where(rng.random((3, 400)) < 0.6, truth, guesses)
    labels, other = (only(codes, np.arange(400) < 160) for codes in (truth, other))

    def widths(n_copies):
        rows = np.arange(400).repeat(n_copies)
        context = Context(
            scale=scale,
            groups=rows,
            order=range(160 * n_copies),
            slicings={"half": Slicing(rows % 2, "xy")},
            reviewers={"ann": labels[rows], "bo": other[rows]},
            held_out=rows < 50,
            orders={"j": np.array([judge[rows], swapped[rows]])},
            longer=longer[rows] if scale.is_pairwise else None,
        )
        found = calibrate({"j": judge[rows]}, labels[rows], Aggregate.MAJORITY, context=context)
        findings = found.findings
        unlisted = [findings.held_out.kappa, findings.trend[-1].kappa, found.blind.kappa_estimate]
        unlisted += findings.label_shares.values()
        if scale.is_pass_fail:
            unlisted.append(findings.annotation(None, labels[rows] < 0).error)
        return _widths(found.to_dict() | {"unlisted": [each.to_dict() for each in unlisted]})

    once = widths(1)
    assert shown in once and widths(5) == pytest.approx(once, rel=0.25)


def test_a_slice_is_not_flagged_for_one_bad_group_unless_it_is_that_group():
    groups, labels = np.arange(300) // 10, (np.arange(300) % 2).astype(np.int8)

    def flag(wrong, codes, named):
        return by_slice(labels ^ wrong, labels, codes, groups=named)[0].flag

    assert flag(groups == 0, groups % 3, None) == "worse"
    assert flag(groups == 0, groups % 3, groups) is None
    assert flag(groups == 0, groups, groups) == "worse"
    assert flag(groups % 3 == 0, groups % 3, groups) == "worse"
    # Every group has rows of both slices.
    across = np.arange(300) % 2
    assert flag((groups < 8) & (across == 0), across, groups) == "worse"


@pytest.mark.parametrize("is_paired", [True, False])
def test_a_judge_that_fails_in_two_groups_has_not_drifted(is_paired):
    number = np.arange(400)
    rows = pl.DataFrame({"ok": number % 2 == 0, "source": number // 20})

    def calibrated(n_wrong, **options):
        table = rows.with_columns(judge=pl.col("ok") ^ pl.Series(number < n_wrong))
        return kappalab.calibrate(table, "ok", "column:judge", **options)

    def has_drifted(**options):
        before = calibrated(20, **options).to_dict() | ({} if is_paired else {"trace": None})
        return calibrated(60, **options).drift(before)["drifted"]

    assert has_drifted() and not has_drifted(group="source")


def test_copies_in_one_group_do_not_narrow_a_corrected_pass_rate():
    rates = ErrorRates(*[Estimate(0.1, 0.09, 0.11, 3000)] * 2)
    groups = np.arange(900) // 9
    copies = corrected_pass_rate((groups % 2).astype(np.int8), rates, groups)
    once = corrected_pass_rate((np.arange(100) % 2).astype(np.int8), rates)
    assert (copies.low, copies.high) == pytest.approx((once.low, once.high), abs=0.005)


def test_a_share_without_an_error_is_widened_as_for_fewer_rows():
    def wilson(n_rows):
        return stats.binomtest(n_rows, n_rows).proportion_ci(method="wilson").low

    assert wider(Estimate(1, wilson(50), 1, 50), 5, 0, 1).low == pytest.approx(wilson(10))
