"""`similar` and `learned`: what they learn, and which labels they must never go by."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import kappalab
from kappalab.calc.codes import FAIL, NONE, PASS, PENDING, decided
from kappalab.domain import Cause, HoldOut, Label, Panel, Queue
from kappalab.judges.corpus import read_corpus
from kappalab.judges.kinds import make_judges
from kappalab.judges.llm import Credentials
from kappalab.judges.protocol import TrainingData
from kappalab.scales import parse
from kappalab.workspace.calibrating import evaluation
from kappalab.workspace.defining import checks
from kappalab.workspace.held_out import held_out
from kappalab.workspace.judging import training
from kappalab.workspace.labelling import labels, queues
from tests.lab import wait_until
from tests.samples import add_check, give

both = pytest.mark.parametrize("judge", ["similar", "learned"])
only_sqlite = pytest.mark.parametrize("database", ["sqlite"], indirect=True)
IMPORTED = (("human", "human"),)
TOPICS = {
    True: "handle glaze taste colour weight lid size finish".split(),  # noqa: SIM905
    False: "sender parcel late refund invoice tracking depot queue".split(),  # noqa: SIM905
}


def reviews(n_rows, shuffled=False):
    """Half of each text gives its label away, and half is noise."""
    random = np.random.default_rng(0)
    passes = random.random(n_rows) < 0.6
    texts = [
        " ".join([*random.choice(TOPICS[passed], 3), *map(str, random.integers(0, 300, 3))])
        for passed in passes
    ]
    human = random.permutation(passes) if shuffled else passes
    return pl.DataFrame({"id": [f"r{n}" for n in range(n_rows)], "review": texts, "human": human})


def calibrated(rows, judge, **more):
    return kappalab.calibrate(rows, "human", judge, columns="review", **more)


def kappa_by_chance(rows, judge, copies=("{}",), **more):
    """The mean of several shuffles, since one strays by about 0.05. Copies share their label."""
    kappas = []
    for seed in range(8):
        mixed = np.random.default_rng(seed).permutation(rows["human"])
        once = rows.rename({"id": "source"}).with_columns(human=mixed)
        table = pl.concat(once.with_columns(review=pl.format(copy, "review")) for copy in copies)
        kappas.append(calibrated(table, judge, **more).kappa)
    return np.mean(kappas)


def student_of(spec, texts, groups=None):
    [judge] = make_judges(Panel((spec,), columns=("review",)), ["review"], Credentials())
    model_of = judge.model_of(read_corpus(pl.DataFrame({"review": texts}), len(texts), groups))
    return lambda given, **others: model_of(TrainingData(np.array(given, np.int8), others))


@both
@pytest.mark.filterwarnings("ignore:.*copy of the labels")
def test_labels_that_follow_the_text_give_a_high_kappa_and_shuffled_ones_none(judge):
    found = calibrated(reviews(600), judge)
    assert found.kappa > 0.9
    assert "intervals somewhat too narrow" in found.warnings[0]
    assert abs(kappa_by_chance(reviews(600), judge)) < 0.05


@both
def test_duplicates_and_groups_do_not_give_each_other_their_labels(judge):
    rows, reworded = reviews(300), ("{} a", "{} b", "{} c")
    assert abs(kappa_by_chance(rows, judge, ("{}", "{}", " {}!"))) < 0.07
    assert abs(kappa_by_chance(rows, judge, reworded, group="source")) < 0.07
    assert kappa_by_chance(rows, judge, reworded) > 0.4


@both
def test_a_row_is_judged_the_same_whatever_its_own_label_and_without_one(judge):
    rows = reviews(40, shuffled=True)
    texts = [*rows["review"], rows["review"][0]]
    groups = np.array([0, *range(1, 40), 1])  # row 1 is tied to row 0 by the last, a duplicate
    teach, given = student_of(judge, texts, groups), np.where([*rows["human"], True], PASS, FAIL)
    before = teach(given)
    for label in (PASS, FAIL, NONE):
        changed = given.copy()
        changed[[0, 1, 40]] = label
        after = teach(changed)
        assert after.results([0, 1, 40]) == before.results([0, 1, 40])
    assert after.results(range(41)) != before.results(range(41))


def test_similar_names_its_neighbours_and_gives_no_verdict_where_none_is_near():
    texts = ["mug has a fine glaze", "Fine GLAZE", "came late", "很好的杯子", "杯子很好", "zebra"]
    found = student_of("similar", texts)([PASS, NONE, FAIL, FAIL, NONE, NONE])
    assert found.codes.tolist() == [NONE, PASS, NONE, NONE, FAIL, NONE]
    assert found.result(1).reason.endswith(f":\nRow 1, pass, similarity 0.56: {texts[0]}")
    assert found.result(5).cause is Cause.UNSURE


def test_similar_gives_the_same_verdicts_however_the_labels_came_and_went():
    texts, random = reviews(80)["review"], np.random.default_rng(0)
    teach = student_of("similar?k=2", texts)
    for _ in range(6):
        given = random.choice([PASS, FAIL, NONE], 80)
        afresh = student_of("similar?k=2", texts)(given)
        assert teach(given).results(range(80)) == afresh.results(range(80))


def test_learned_finds_the_judge_to_follow_even_one_that_is_always_wrong():
    rows = reviews(200, shuffled=True).with_columns(contrary=~pl.col("human"))
    judges = ["learned", "column:contrary"]
    assert calibrated(rows, judges).judges["learned"].kappa == 1
    assert kappalab.calibrate(rows, "human", judges).judges["learned"].kappa == 1


def test_learned_waits_for_the_other_judges_and_for_labels_of_both_kinds():
    rows = reviews(40, shuffled=True)
    teach, given = student_of("learned", rows["review"]), np.where(rows["human"], PASS, FAIL)
    found = teach(given, other=np.array([PENDING, *given[1:]], np.int8))
    assert found.results([0]) == [None]
    assert found.result(1).reason.endswith('What weighs most: judge "other".')
    for few in ([NONE] * 40, [PASS] * 38 + [FAIL] * 2):
        assert "Label more rows" in teach(few).result(0).detail
        assert (teach(few).codes == NONE).all()


@both
@pytest.mark.parametrize("text", [None, "", "?!"])
def test_a_column_without_a_word_gives_no_verdict(judge, text):
    rows = reviews(12).with_columns(review=pl.lit(text, pl.String))
    assert calibrated(rows, judge).n_no_verdict == 12


@both
@only_sqlite
def test_held_out_labels_teach_nothing(ws, judge):
    check = add_check(ws, reviews(60), Panel((judge,), "Ok.", ("review",)), imported=IMPORTED)
    everything = evaluation.load(ws, check).verdicts[judge]
    check = checks.save(ws, replace(check, hold_out=HoldOut(("review",))))
    held = held_out(ws, check)
    before = evaluation.load(ws, check)

    def contradict(rows):
        for position in np.flatnonzero(rows):
            opposite = Label.FAIL if before.labels.codes[position] == PASS else Label.PASS
            give(ws, check, f"r{position}", opposite)
        return evaluation.load(ws, check).verdicts[judge]

    assert (contradict(held) == before.verdicts[judge]).all()
    turned = contradict(~held)
    assert (decided(turned) & decided(everything) & (turned != everything)).mean() > 0.8


def test_a_row_whose_label_a_reason_showed_cannot_be_labelled_blind(ws):
    rows = pl.DataFrame({"id": list("abc"), "review": ["fine mug", "fine cup", "late"], "human": 1})
    check = add_check(ws, rows, Panel(("similar",), "Ok.", ("review",)), imported=IMPORTED)
    [shown] = evaluation.show_rows(ws, evaluation.load(ws, check), [0])
    assert "Row 2, pass" in shown.results["similar"].reason
    for key in "bc":
        give(ws, check, key, Label.PASS)
    assert labels.current(ws, check).not_blind.tolist() == [False, True, False]


@only_sqlite
def test_a_column_that_comes_to_hold_labels_is_no_longer_learnt_from(ws):
    rows = reviews(30).with_columns(second="human")
    check = add_check(ws, rows, Panel(("learned",), "Ok.", ("second", "review")), imported=IMPORTED)
    assert evaluation.load(ws, check).calibration.kappa == 1
    other = replace(check, id=0, name="Other", panel=Panel(("rule:length?max=9&column=review",)))
    checks.save(ws, replace(other, imported=(("second", "second"),)))
    assert evaluation.load(ws, check).calibration.n_no_verdict == 30


@only_sqlite
def test_no_queue_chooses_by_a_judge_that_learns(ws):
    rows = reviews(60).with_columns(
        human=pl.when(pl.int_range(60) < 30).then("human"), coin=pl.int_range(60) % 7 > 0
    )
    panel = Panel(("column:coin",), "Ok.", ("review",))
    plain = add_check(ws, rows, panel, imported=IMPORTED)
    learning = replace(plain, panel=replace(panel, judges=("column:coin", "similar", "learned")))
    for queue in (Queue.INFORMATIVE, Queue.RECHECK):
        served = [queues.serve(ws, check, queue) for check in (plain, learning)]
        assert served[0].rows
        assert served[0].rows == served[1].rows


@only_sqlite
def test_on_a_large_table_live_figures_do_not_wait_and_catch_up(ws):
    rows = reviews(training.QUICK_ROWS + 1)
    rows = rows.with_columns(human=pl.when(pl.int_range(pl.len()) < 40).then("human"))
    check = add_check(ws, rows, Panel(("learned",), "Ok.", ("review",)), imported=IMPORTED)
    assert evaluation.load(ws, check, live=True).calibration.n_pending == 40
    wait_until(lambda: not evaluation.load(ws, check, live=True).calibration.n_pending)
    give(ws, check, "r100", Label.PASS)
    assert evaluation.load(ws, check, live=True).calibration.n_labeled == 41


@both
@pytest.mark.parametrize("scale", ["low<middle<high<unused", "low,middle,high,unused"])
def test_grades_and_classes_are_learnt_and_each_reason_gives_the_same_value(judge, scale):
    random, scale = np.random.default_rng(0), parse(scale)
    given = random.integers(0, 3, 90).astype(np.int8)
    texts = [" ".join(f"w{code}x{n}" for n in random.integers(0, 6, 4)) for code in given]
    panel = Panel((judge,), columns=("review",), scale=scale)
    [learner] = make_judges(panel, ["review"], Credentials())
    model = learner.model_of(read_corpus(pl.DataFrame({"review": texts}), 90, None))
    found = model(TrainingData(given, {}))
    assert found.codes.tolist() == given.tolist()
    assert [result.value for result in found.results(range(90))] == [scale.values[c] for c in given]
    assert np.mean(model(TrainingData(random.permutation(given), {})).codes == given) < 0.6
    assert (model(TrainingData(np.full(90, NONE, np.int8), {})).codes == NONE).all()
