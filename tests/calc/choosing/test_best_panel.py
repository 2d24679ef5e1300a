from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.replay import draw, kappa
from benchmarks.tables import simulate
from kappalab.calc.agreement.panel import combine
from kappalab.calc.choosing.best_panel import TIE, best_panel
from kappalab.calc.codes import FAIL, NONE, PASS, PENDING
from kappalab.calc.context import Context
from kappalab.calc.findings import Findings
from kappalab.domain import Aggregate, Undefined


def test_one_good_judge_is_chosen_from_among_poor_ones():
    table = simulate([0.2, 0.2, 1.6, 0.2])
    assert best_panel(table.verdicts, draw(table, "random", 150, 0)).best.judges == ("j2",)


def test_three_independent_judges_do_best_as_a_majority():
    table = simulate([1.0] * 3, correlation=0)
    found = best_panel(table.verdicts, table.labels)
    assert (found.best.judges, found.best.aggregate) == (("j0", "j1", "j2"), Aggregate.MAJORITY)
    assert len(found.ranking) == 3 + 3 * 2 + 3
    for candidate in found.ranking:
        panel = combine((table.verdicts[name] for name in candidate.judges), candidate.aggregate)
        assert candidate.kappa == pytest.approx(kappa(panel, table.labels))


def test_a_tie_goes_to_the_smaller_panel_and_then_the_cheaper():
    table = simulate([1.0])
    verdicts = dict.fromkeys("abc", table.verdicts["j0"])
    assert best_panel(verdicts, table.labels, costs={"a": 3, "b": 1, "c": 2}).best.judges == ("b",)


@pytest.mark.parametrize(("weight", "aggregate"), [(10, Aggregate.ALL), (0.1, Aggregate.ANY)])
def test_the_cost_of_a_false_pass_sets_how_strict_the_panel_is(weight, aggregate):
    table = simulate([1.0] * 2, correlation=0)
    found = best_panel(table.verdicts, table.labels, false_pass_weight=weight)
    assert found.best.aggregate is aggregate


def test_a_judge_cannot_win_by_abstaining():
    table = simulate([1.0])
    shy = np.where(np.arange(2000) % 5, NONE, table.labels).astype(np.int8)
    found = best_panel(table.verdicts | {"shy": shy}, table.labels)
    alone = next(each for each in found.ranking if each.judges == ("shy",))
    assert found.best.judges == ("j0",)
    assert (alone.kappa, alone.no_verdict_share) == pytest.approx((1, 0.8))


def test_on_judges_that_guess_the_winner_looks_skilled_and_cross_validation_does_not():
    tables = [simulate([0] * 5, n_rows=60, correlation=0, seed=seed) for seed in range(15)]
    found = [best_panel(table.verdicts, table.labels) for table in tables]
    assert np.mean([each.best.kappa for each in found]) > 0.15
    assert np.mean([each.cross_validated.kappa.value for each in found]) < 0.08


def test_labels_from_the_informative_queue_give_the_figures_of_the_table():
    table = simulate([1.8, 1.5, 1.2], 6000, fail_share=0.05)
    found = best_panel(table.verdicts, draw(table, "most informative", 600, 0))
    alone = next(each for each in found.ranking if each.judges == ("j2",))
    assert alone.kappa == pytest.approx(kappa(table.verdicts["j2"], table.labels), abs=0.04)


def test_a_judge_run_on_labelled_rows_only_is_ranked_and_one_not_run_is_not():
    table = simulate([0.5, 2.0])
    labels = draw(table, "random", 100, 0)
    trial = np.where(labels == NONE, PENDING, table.verdicts["j1"]).astype(np.int8)
    verdicts = table.verdicts | {"j1": trial, "new": np.full(2000, PENDING, np.int8)}
    found = best_panel(verdicts, labels)
    assert (found.best.judges, found.best.no_verdict_share) == (("j1",), 0)
    assert found.not_ranked == ("new",)


def test_labels_of_one_kind_rank_nothing():
    table = simulate([1.0, 1.0], fail_share=0)
    assert best_panel(table.verdicts, table.labels) == Undefined("every label is the same")


@settings(max_examples=40)
@given(st.data(), st.integers(1, 3), st.integers(2, 14))
def test_on_a_labelled_table_no_panel_has_a_higher_kappa_than_the_best(data, n_judges, size):
    def column():
        cells = data.draw(st.lists(st.sampled_from([PASS, FAIL]), min_size=size, max_size=size))
        return np.array(cells, np.int8)

    verdicts, labels = {str(j): column() for j in range(n_judges)}, column()
    labels[:2] = PASS, FAIL
    best = best_panel(verdicts, labels).best
    kappas = {
        (names, rule): kappa(combine([verdicts[name] for name in names], rule), labels)
        for n in range(n_judges)
        for names in combinations(verdicts, n + 1)
        for rule in Aggregate
    }
    assert best.kappa == pytest.approx(kappas[best.judges, best.aggregate])
    assert best.kappa >= max(kappas.values()) - TIE - 1e-9


def test_of_many_judges_panels_are_made_from_the_best_and_each_is_still_ranked_alone():
    table = simulate([0.1] * 37 + [1.2] * 3, n_rows=600, correlation=0)
    found = best_panel(table.verdicts, table.labels)
    assert found.best.judges == ("j37", "j38", "j39")
    in_panels = {name for each in found.ranking if each.judges[1:] for name in each.judges}
    assert len(in_panels) == 12
    assert sum(len(each.judges) == 1 for each in found.ranking) == 40


def test_a_period_with_most_labels_neither_picks_the_panel_nor_sets_its_kappa():
    rng, periods = np.random.default_rng(0), np.arange(1800) // 300
    truth = (rng.random(1800) < 0.5).astype(np.int8)
    errors = {"early": np.where(periods == 0, 0.01, 0.4), "steady": 0.12}
    verdicts = {name: truth ^ (rng.random(1800) < rate) for name, rate in errors.items()}
    labels = np.where(np.arange(1800) % 300 < np.where(periods == 0, 300, 20), truth, np.int8(NONE))

    def findings(*names):
        kept = {name: verdicts[name] for name in names}
        return Findings(kept, labels, Aggregate.MAJORITY, Context(strata=periods))

    found = findings("early", "steady").best_panel
    assert found.best.judges == ("steady",)
    for each in (each for each in found.ranking if len(each.judges) == 1):
        assert each.kappa == pytest.approx(findings(*each.judges).kappa().value, abs=0.02)
