from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from kappalab.calc.agreement.comparison import kappa_gap
from kappalab.calc.codes import NONE, PASS
from kappalab.domain import (
    Check,
    Dataset,
    Example,
    Goal,
    HoldOut,
    InputError,
    Label,
    NotAllowed,
    Panel,
    Role,
)
from kappalab.runner.job import finish
from kappalab.runner.options import RunOptions
from kappalab.workspace.calibrating import evaluation
from kappalab.workspace.defining import checks
from kappalab.workspace.held_out import held_out
from kappalab.workspace.improving import versions
from kappalab.workspace.improving.versions import with_prompt
from kappalab.workspace.judging import runs
from kappalab.workspace.labelling import labels
from kappalab.workspace.loading import datasets
from kappalab.workspace.scripting.in_memory import judge_draft
from kappalab.workspace.scripting.scripts import Draft
from tests.samples import RECORDED, REVIEWS, add_check, cells, give, own_log
from tests.topics import GOOD, JUDGE, TOO_STRICT, WEAK, by_wording, on_topic, reviews, weak_check

LABELS = (("human", "human"),)

# For what is worked out from rows and labels, and stores nothing of its own.
only_sqlite = pytest.mark.parametrize("database", ["sqlite"], indirect=True)


def example_of(position):
    return Example((("review", reviews()["review"][position]),), "pass")


def set_up(ws, prompt=WEAK, examples=(), name=None, **more):
    panel = Panel((JUDGE,), prompt, ("review",), examples=examples)
    return checks.set_up(
        ws, datasets.prepare("reviews.csv", reviews()), panel, name, LABELS, **more
    )


def test_each_change_of_prompt_or_examples_is_a_version_and_labels_stay(ws):
    check = weak_check(ws)
    give(ws, check, "0", Label.FAIL)
    check = checks.save(ws, replace(check, name="Renamed"))
    check = checks.save(ws, with_prompt(check, GOOD))
    check = set_up(ws, GOOD, (example_of(0),), "Renamed")
    kept = [(v.number, v.prompt, len(v.examples)) for v in versions.every(ws, check)]
    assert kept == [(1, WEAK, 0), (2, GOOD, 0), (3, GOOD, 1)]
    restored = versions.restore(ws, check, 1)
    assert (restored.panel.prompt, restored.panel.examples) == (WEAK, ())
    assert (len(versions.every(ws, check)), versions.in_use(ws, restored).number) == (3, 1)
    assert len(own_log(ws, restored)) == 1
    with pytest.raises(InputError, match="no version 4"):
        versions.restore(ws, check, 4)


def test_a_script_finds_its_check_by_an_earlier_prompt_or_by_its_criterion(ws):
    first = checks.save(ws, with_prompt(set_up(ws), GOOD))
    assert set_up(ws, WEAK).id == first.id
    made = set_up(ws, TOO_STRICT, criterion="On topic?", title="Topic")
    assert (made.name, made.criterion) == ("Topic", "On topic?")
    assert set_up(ws, "Other words.", criterion="On topic?", title="Topic").id == made.id


def test_any_reviewers_label_fixes_the_criterion(ws):
    check = set_up(ws, name="topic")
    give(ws.acting_as("ann", Role.REVIEWER), check, "0", Label.PASS)
    assert checks.criterion_is_fixed(ws, check)
    with pytest.raises(InputError, match="criterion stays"):
        set_up(ws, name="topic", criterion="Is polite.")


@only_sqlite
def test_imported_labels_fix_the_criterion_too(ws):
    with pytest.raises(InputError, match="criterion stays"):
        checks.save(ws, replace(weak_check(ws), criterion="Is polite."))


def test_a_new_criterion_keeps_the_labels_or_leaves_them_with_the_old_check(ws):
    check = weak_check(ws)
    give(ws, check, "0", Label.FAIL)
    same = checks.change_criterion(ws, check, GOOD, labels_hold=True)
    assert (same.id, same.criterion, same.panel.prompt) == (check.id, GOOD, GOOD)
    new = checks.change_criterion(ws, same, "Is polite.", labels_hold=False)
    assert checks.every(ws) == [same, new]
    assert (labels.current(ws, new).codes == NONE).all()
    assert len(own_log(ws, same)) == 1


@only_sqlite
def test_two_fifths_are_held_out_whatever_the_order_ids_and_labels(ws):
    rows = reviews(1000)
    other = rows.reverse().with_columns(id=pl.col("id") + "x", human=pl.lit("pass"))
    one, two = (
        held_out(ws, versions.start_improving(ws, weak_check(ws, r))) for r in (rows, other)
    )
    assert 0.36 < one.mean() < 0.44
    assert (one == two[::-1]).all()
    assert np.flatnonzero(one[:12]).tolist() == [0, 1, 3, 4, 6, 11]  # in every release


@only_sqlite
def test_a_group_stays_together_and_a_row_equal_to_a_held_out_one_is_held_out(ws):
    rows = reviews(200).with_columns(shop=pl.int_range(200) // 4)
    check = versions.start_improving(ws, weak_check(ws, rows), "shop")
    held = held_out(ws, check)
    assert set(held.reshape(-1, 4).sum(axis=1)) == {0, 4}
    with pytest.raises(InputError, match='drawn by "shop"'):
        versions.start_improving(ws, check, "id")
    inside, outside = int(held.argmax()), int(held.argmin())
    rows[outside, "review"] = rows[inside, "review"]
    assert held_out(ws, versions.start_improving(ws, weak_check(ws, rows), "shop"))[outside]


@only_sqlite
def test_a_row_that_judges_cannot_tell_from_a_held_out_one_is_no_working_row(ws):
    rows = reviews(40).with_columns(shop=pl.lit("same"))
    check = versions.start_improving(ws, weak_check(ws, rows))
    narrowed = checks.save(ws, replace(check, panel=replace(check.panel, columns=("shop",))))
    assert not versions.working(ws, evaluation.load(ws, narrowed)).any()


@only_sqlite
def test_rows_stay_held_out_from_a_stale_copy_and_from_a_new_check_on_the_same_labels(ws):
    stale = set_up(ws)
    versions.start_improving(ws, stale)
    assert checks.save(ws, stale).hold_out == set_up(ws, GOOD).hold_out == HoldOut(("review",))


def test_an_earlier_check_on_the_same_labels_holds_out_the_same_rows_and_shares_their_count(ws):
    earlier = set_up(ws, examples=tuple(map(example_of, range(10))))
    check = versions.start_improving(ws, set_up(ws, GOOD))
    earlier, held = checks.by_id(ws, earlier.id), held_out(ws, check)
    assert earlier.hold_out == check.hold_out
    assert len(earlier.panel.examples) == (~held[:10]).sum() < 10
    assert [versions.note_held_out_read(ws, c).n_versions_read for c in (earlier, check)] == [1, 2]


@only_sqlite
def test_a_check_that_takes_over_a_column_of_labels_gives_up_its_held_out_examples(ws):
    check = versions.start_improving(ws, set_up(ws))
    other = with_prompt(check, GOOD, list(map(example_of, range(10))))
    other = checks.save(ws, replace(other, id=0, name="", imported=(), hold_out=None))
    other = checks.save(ws, replace(other, imported=LABELS))
    assert len(other.panel.examples) == (~held_out(ws, check)[:10]).sum() < 10


def test_an_example_leaves_the_figures_without_a_workspace_too():
    examples = (Example((("review", "Great mug"),), "pass"),)
    dataset = Dataset(0, "reviews", tuple(REVIEWS.columns), len(REVIEWS))
    check = Check(dataset, "", "", replace(RECORDED, examples=examples), imported=LABELS)
    found = judge_draft(Draft(check, REVIEWS, REVIEWS), RunOptions()).evaluation.calibration
    assert (cells(found), found.n_examples) == ((1, 1, 1, 1), 1)


@only_sqlite
def test_an_example_is_outdated_once_its_row_has_the_other_label(ws):
    check = weak_check(ws)
    assert not versions.is_outdated(ws, evaluation.load(ws, check), example_of(0))
    give(ws, check, "0", Label.FAIL)
    assert versions.is_outdated(ws, evaluation.load(ws, check), example_of(0))


@only_sqlite
def test_a_trial_run_shows_no_held_out_row(ws, llm):
    check = versions.start_improving(ws, weak_check(ws, reviews(12)))
    runs.trial(ws, check)
    asked = {row["review"] for call in llm.calls for row in call.rows}
    assert len(asked - set(reviews(12)["review"].filter(held_out(ws, check)))) == 3


@only_sqlite
def test_an_example_takes_every_row_out_that_a_judge_cannot_tell_from_it(ws):
    rows = pl.DataFrame({"text": [7, 7, 7, 8], "tags": [["a"], ["a"], None, ["a"]]})
    rows = rows.with_columns(id=pl.int_range(4), human=True)
    check = add_check(ws, rows, Panel((JUDGE,), WEAK, ("text", "tags")), imported=LABELS)
    examples = versions.examples_from(ws, evaluation.load(ws, check), [0])
    check = with_prompt(check, WEAK, examples)
    assert evaluation.load(ws, check).counted.tolist() == [NONE, NONE, PASS, PASS]
    narrowed = replace(check, panel=replace(check.panel, columns=("text",)))
    assert evaluation.load(ws, narrowed).counted.tolist() == [NONE, NONE, NONE, PASS]


@only_sqlite
@pytest.mark.parametrize(
    ("read", "group", "is_real"), [("id", None, True), ("text", None, False), ("id", "text", False)]
)
def test_copies_of_one_fixed_row_or_one_group_are_no_proof_of_a_gain(ws, read, group, is_real):
    truth = [n % 2 == 0 for n in range(40)] + [False] * 10
    texts = [str(min(n, 40)) for n in range(50)]
    before = truth[:40] + [True] * 10
    rows = pl.DataFrame({"id": range(50), "text": texts, "a": before, "b": truth, "human": truth})
    panel = Panel(("column:a", "column:b"), "Is fine.", (read,))
    check = add_check(ws, rows, panel, imported=LABELS, goal=Goal(group_column=group))
    now = evaluation.load(ws, check)
    found = versions.compare(ws, now, now, ("column:a", "column:b"))
    assert (len(found.fixed), found.is_real_gain) == (10, is_real)
    assert found.gain.value == pytest.approx(1 - found.before.counts.kappa)


@only_sqlite
def test_a_held_out_row_becomes_an_example_by_no_way(ws):
    early = set_up(ws, examples=tuple(map(example_of, range(10))))
    check = versions.start_improving(ws, early)
    held = held_out(ws, check)
    assert check.panel.examples == tuple(example_of(n) for n in range(10) if not held[n])
    assert versions.restore(ws, check, 1) == check != early
    position = int(held.argmax())
    for attempt in (
        lambda: checks.save(ws, with_prompt(check, WEAK, [example_of(position)])),
        lambda: set_up(ws, examples=(example_of(position),)),
        lambda: set_up(ws, GOOD, (example_of(position),), "Another"),
        lambda: versions.run_on_labelled_rows(ws, with_prompt(check, WEAK, early.panel.examples)),
        lambda: versions.examples_from(ws, evaluation.load(ws, check), [position]),
    ):
        with pytest.raises(InputError, match=r"held-out row|working row"):
            attempt()
    assert checks.every(ws) == [check]


@only_sqlite
def test_versions_are_compared_on_the_working_rows_that_are_an_example_in_neither(ws, llm):
    llm.answer = by_wording
    check = versions.start_improving(ws, weak_check(ws, reviews(40)))
    finish(runs.start(ws, check, RunOptions(batch_size=40)))
    before = evaluation.load(ws, check)
    working = versions.working(ws, before)
    shown, *sellers = on_topic("seller", working)
    examples = versions.examples_from(ws, before, [shown])
    check = checks.save(ws, with_prompt(check, TOO_STRICT, examples))
    finish(versions.run_on_labelled_rows(ws, check))
    after = evaluation.load(ws, check)
    forth, back = versions.compare(ws, before, after), versions.compare(ws, after, before)
    assert forth.fixed == back.broken == sellers
    assert forth.broken == back.fixed == on_topic("wrapping", working) != []
    assert forth.n_rows == back.n_rows == working.sum() - 1
    assert (forth.before.counts.false_pass, forth.after.counts.false_pass) == (len(sellers), 0)
    assert forth.gain.value == pytest.approx(forth.after.counts.kappa - forth.before.counts.kappa)
    assert after.calibration.n_labeled == 39


@only_sqlite
def test_two_judges_are_compared_with_weights_where_the_labels_are_no_random_sample(ws):
    rng = np.random.default_rng(0)
    truth = rng.random(2000) < 0.8
    one, two = (truth ^ (rng.random(2000) < error) for error in (0.3, 0.05))
    picked = rng.random(2000) < np.where(one != two, 0.9, 0.1)
    human = [bool(label) if pick else None for label, pick in zip(truth, picked, strict=True)]
    rows = pl.DataFrame({"id": range(2000), "a": one, "b": two, "human": human})
    check = add_check(ws, rows, Panel(("column:a", "column:b"), "Is fine."), imported=LABELS)
    now = evaluation.load(ws, check)
    gain = versions.compare(ws, now, now, ("column:a", "column:b")).gain
    judges = now.verdicts["column:b"], now.verdicts["column:a"]
    true_gain = kappa_gap(*judges, truth.astype(np.int8)).value
    assert gain.low < true_gain < gain.high < kappa_gap(*judges, now.counted).value


def test_reading_the_held_out_figure_counts_versions_and_rows_seen_before(ws):
    check = weak_check(ws)
    assert versions.note_held_out_read(ws, check) is None
    evaluation.show_rows(ws, evaluation.load(ws, check), range(20))
    check = versions.start_improving(ws, check)
    n_seen = held_out(ws, check)[:20].sum()
    uses = [
        versions.note_held_out_read(ws, checks.save(ws, with_prompt(check, prompt)))
        for prompt in (WEAK, WEAK, GOOD, WEAK)
    ]
    assert [(use.version, use.n_versions_read) for use in uses] == [(1, 1), (1, 1), (2, 2), (1, 2)]
    assert {use.n_seen_before for use in uses} == {n_seen}


@only_sqlite
def test_a_reviewer_can_change_no_check(ws):
    check, reviewer = weak_check(ws), ws.acting_as("ann", Role.REVIEWER)
    for attempt in (checks.save, checks.delete, versions.start_improving, versions.every):
        with pytest.raises(NotAllowed):
            attempt(reviewer, check)
