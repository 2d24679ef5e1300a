from dataclasses import replace

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kappalab.calc.codes import FAIL, NONE, PASS
from kappalab.domain import Example, Goal, InputError, Label, Panel, Queue
from kappalab.runner.job import finish
from kappalab.runner.options import RunOptions
from kappalab.tables.identity.inheritance import inherit
from kappalab.tables.identity.keys import index_rows
from kappalab.tables.identity.matching import match_rows
from kappalab.workspace.calibrating import evaluation
from kappalab.workspace.defining import checks
from kappalab.workspace.held_out import given_as_examples, held_out
from kappalab.workspace.improving import versions
from kappalab.workspace.judging import runs
from kappalab.workspace.labelling import labels, queues
from kappalab.workspace.loading import datasets, updates
from kappalab.workspace.scripting import scripts
from tests.samples import PROMPT, REVIEWS, add_check, cells, give, own_log

NEW_ROW = REVIEWS.head(1).with_columns(id=pl.lit("r8"), review=pl.lit("Lid fits"))


def edited(rows, review, to):
    return rows.with_columns(pl.col("review").replace(review, to))


def table(rows, name="reviews.csv"):
    return datasets.prepare(name, rows)


def update(ws, check, rows):
    changes = updates.compare(ws, checks.by_id(ws, check.id).dataset, table(rows))
    updates.apply(ws, changes)
    return changes, checks.by_id(ws, check.id)


def label_reviews(ws, check, by_review):
    rows = ws.rows(check.dataset)
    reviews = rows.whole(["review"])["review"].to_list()
    for review, label in by_review.items():
        give(ws, check, rows.keys_at([reviews.index(review)])[0], label)


def labelled(ws, check):
    reviews = ws.rows(check.dataset).whole(["review"])["review"]
    codes = labels.current(ws, check).codes.tolist()
    return {review: code for review, code in zip(reviews, codes, strict=True) if code != NONE}


GIVEN = {"Great mug": Label.PASS, "Came late": Label.FAIL, "Torn box": Label.FAIL}


def test_labels_follow_unchanged_rows_and_a_changed_rows_label_is_set_aside(ws):
    check = add_check(ws)
    label_reviews(ws, check, GIVEN | {"Odd taste": Label.PASS})
    rows = pl.concat([NEW_ROW, edited(REVIEWS, "Came late", "Came broken").reverse()])
    changes, check = update(ws, check, rows.filter(pl.col("id") != "r3"))
    assert "1 row added, 1 changed, 1 gone, 5 unchanged" in changes.summary
    assert labelled(ws, check) == {"Great mug": PASS, "Torn box": FAIL}
    assert cells(evaluation.load(ws, check).calibration) == (1, 1, 0, 0)
    assert (labels.current(ws, check).n_set_aside, len(own_log(ws, check))) == (1, 4)


@pytest.mark.parametrize("rows", [REVIEWS, REVIEWS.drop("id")], ids=["by id", "by cells"])
def test_labels_count_again_when_the_earlier_file_comes_back(ws, rows):
    check = add_check(ws, rows)
    label_reviews(ws, check, GIVEN)
    _, check = update(ws, check, edited(rows, "Came late", "Came broken").tail(6))
    assert labelled(ws, check) == {"Torn box": FAIL}
    _, check = update(ws, check, rows)
    assert labelled(ws, check) == {"Great mug": PASS, "Came late": FAIL, "Torn box": FAIL}


@pytest.mark.parametrize("before", [REVIEWS, REVIEWS.drop("id")], ids=["id", "no id"])
@pytest.mark.parametrize("after", [REVIEWS, REVIEWS.drop("id")], ids=["id", "no id"])
def test_new_verdicts_columns_and_padding_change_no_row(ws, before, after):
    check = add_check(ws, before)
    label_reviews(ws, check, GIVEN)
    rows = after.with_columns(pl.col("review") + " ", judge_a=pl.lit("fail"), shop=pl.lit("A"))
    changes, check = update(ws, check, rows.reverse())
    assert changes.n_unchanged == 7
    assert cells(evaluation.load(ws, check).calibration) == (0, 0, 1, 2)


def test_equal_rows_without_ids_keep_one_label_each(ws):
    rows = pl.DataFrame({"review": ["Same", "Same", "Other"], "judge_a": [True, False, True]})
    check = add_check(ws, rows)
    give(ws, check, ws.rows(check.dataset).keys_at([0])[0], Label.FAIL)
    changes, check = update(ws, check, rows[[2, 1, 0, 0]])
    assert changes.added.tolist() == [3]
    assert labels.current(ws, check).codes.tolist() == [NONE, FAIL, NONE, NONE]
    assert ws.rows(check.dataset).index["key"].n_unique() == 4


def test_only_added_and_changed_rows_are_judged_again(ws, llm):
    check = add_check(ws, panel=Panel(("openai:m",), PROMPT, ("review",)))
    finish(runs.start(ws, check, RunOptions()))
    llm.calls.clear()
    _, check = update(ws, check, pl.concat([NEW_ROW, edited(REVIEWS, "Torn box", "Torn lid")]))
    finish(runs.start(ws, check, RunOptions()))
    assert sorted(call.rows[0]["review"] for call in llm.calls) == ["Lid fits", "Torn lid"]


def test_the_preview_shows_what_changed_and_no_verdict(ws):
    check = add_check(ws)
    rows = pl.concat([NEW_ROW, edited(REVIEWS, "Came late", "Came broken").head(6)])
    added, changed, gone = updates.preview(ws, updates.compare(ws, check.dataset, table(rows)))
    assert added.rows() == [("r8", "Lid fits")]
    assert changed.rows() == [(3, "review", "Came late", "Came broken")]
    assert gone.rows() == [("r7", "Nice colour")]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (REVIEWS.drop("judge_a"), 'needs "judge_a"'),
        (REVIEWS.with_columns(judge_a=pl.lit("maybe")), '"maybe"'),
    ],
)
def test_a_file_that_a_check_cannot_work_on_changes_nothing(ws, rows, cause):
    check = add_check(ws)
    with pytest.raises(InputError, match=cause):
        update(ws, check, rows)
    assert datasets.every(ws) == [check.dataset]


def test_labels_stay_while_their_id_comes_to_be_shared_and_ceases_to_be(ws):
    check = add_check(ws)
    label_reviews(ws, check, GIVEN)
    before = labelled(ws, check)
    namesake = NEW_ROW.with_columns(id=pl.lit("r1"))
    changes, check = update(ws, check, pl.concat([namesake, REVIEWS]))
    assert (changes.added.tolist(), labelled(ws, check)) == ([0], before)
    assert ws.rows(check.dataset).index["key"].n_unique() == 8
    changes, check = update(ws, check, REVIEWS)
    assert (changes.gone.tolist(), labelled(ws, check)) == ([0], before)


def test_whoever_still_holds_the_earlier_version_reads_no_cell_of_the_new_one(ws):
    check = add_check(ws)
    earlier = ws.rows(check.dataset)
    update(ws, check, REVIEWS.reverse())
    with pytest.raises(InputError, match="updated or deleted meanwhile"):
        earlier.take([0], ["review"])


def test_a_script_follows_its_file_but_not_another_table_of_that_name(ws):
    add_check(ws)
    other = REVIEWS.with_columns(pl.col("review") + " indeed")
    assert scripts.follow(ws, table(other)) is None
    assert scripts.follow(ws, table(REVIEWS.head(5), "others.csv")) is None
    assert "2 gone" in scripts.follow(ws, table(REVIEWS.head(5)))
    assert [(d.n_rows, d.version) for d in datasets.every(ws)] == [(5, 2)]


@pytest.mark.parametrize("rows", [REVIEWS, REVIEWS.drop("id")], ids=["by id", "by cells"])
def test_labels_count_again_when_their_rows_come_back_beside_other_verdicts(ws, rows):
    check = add_check(ws, rows)
    label_reviews(ws, check, GIVEN)
    for wrong in (edited(rows, "Came late", "Came broken").tail(6), rows.tail(2)):
        _, check = update(ws, check, wrong)
    _, check = update(ws, check, rows.with_columns(judge_a=pl.lit("n")).reverse())
    assert labelled(ws, check) == {"Great mug": PASS, "Came late": FAIL, "Torn box": FAIL}
    assert ws.rows(check.dataset).index["key"].n_unique() == 7


def test_an_empty_column_that_is_filled_with_labels_changes_no_row(ws):
    check = add_check(ws, REVIEWS.with_columns(anna=pl.lit(None, pl.String)))
    label_reviews(ws, check, GIVEN)
    changes = updates.compare(ws, check.dataset, table(REVIEWS.with_columns(anna="human")))
    assert changes.n_unchanged == 7
    more = table(pl.concat([NEW_ROW, REVIEWS]).with_columns(anna="human"))
    assert updates.preview(ws, updates.compare(ws, check.dataset, more))[0].width == 2


@pytest.mark.parametrize("goal", [Goal(group_column="shop"), Goal(slice_by=("length:shop",))])
def test_a_version_must_keep_the_columns_that_group_and_slice(ws, goal):
    check = add_check(ws, REVIEWS.with_columns(shop=pl.lit("A")), goal=goal)
    with pytest.raises(InputError, match='"shop"'):
        update(ws, check, REVIEWS)


def test_rows_that_only_a_new_save_has_padded_stay_held_out_or_examples(ws):
    rows = pl.DataFrame({"review": [f"Mug\n{n}" for n in range(40)], "judge_a": True})
    check = versions.start_improving(ws, add_check(ws, rows))
    held = held_out(ws, check).tolist()
    example = Example((("review", rows["review"][held.index(False)]),), "pass")
    check = checks.save(ws, versions.with_prompt(check, PROMPT, [example]))
    _, check = update(
        ws, check, rows.with_columns(pl.col("review").str.replace("\n", "\r\n") + " ")
    )
    assert held_out(ws, check).tolist() == held
    assert given_as_examples(ws, check).nonzero()[0].tolist() == [held.index(False)]


def test_whoever_still_holds_the_earlier_version_stores_no_verdicts_in_its_order(ws):
    check = add_check(ws)
    earlier = replace(ws, _rows={})  # another process
    queues.serve(earlier, check, Queue.RANDOM)
    evaluation.load(earlier, check)
    update(ws, check, REVIEWS.head(5))
    with pytest.raises(InputError, match="updated or deleted meanwhile"):
        queues.serve(earlier, check, Queue.INFORMATIVE)
    update(ws, check, REVIEWS)


def test_figures_warn_until_the_labels_have_caught_up_with_added_rows(ws):
    def warnings(check):
        return [w for w in evaluation.load(ws, check).calibration.warnings if "version" in w]

    def rows(n_rows, n_labels):
        number = pl.int_range(n_rows)
        human = pl.when(number < n_labels).then(number % 2)
        return pl.select(id=number, review=number, judge_a=number % 2, human=human)

    check = add_check(ws, rows(40, 20), imported=(("human", "human"),))
    update(ws, check, rows(90, 20))
    [warning] = warnings(update(ws, check, rows(100, 42).reverse())[1])
    assert warning.startswith("60 rows (60%) came or changed in version 2")
    assert "only 2 of the 42 labels" in warning
    assert warnings(update(ws, check, rows(100, 100))[1]) == []


ROW = st.tuples(st.sampled_from([None, "a", "b", "c"]), st.sampled_from("xyz"), st.booleans())


@given(st.lists(st.lists(ROW, min_size=1, max_size=5), min_size=2, max_size=6))
def test_through_any_versions_keys_stay_unique_and_a_label_never_meets_another_text(versions):
    text_of, before, index, former = {}, None, None, None
    for number, lines in enumerate(versions, 1):
        rows = pl.DataFrame(lines, {"id": str, "text": str, "verdict": bool}, orient="row")
        rows = rows.with_columns(pl.when(pl.col("id").is_first_distinct()).then("id"))
        if before is None:
            index = index_rows(rows)
        else:
            matches = match_rows(before, rows, ["text"])
            index, former = inherit(index, former, index_rows(rows), matches, number)
        before = rows
        assert index["key"].drop_nulls().n_unique() == len(rows)
        for name, text in zip(index["key", "content_hash"].rows(), rows["text"], strict=True):
            assert text_of.setdefault(name, text) == text


def test_the_preview_shows_a_change_at_the_end_of_a_long_cell(ws):
    long = edited(REVIEWS, "Came late", "Came late. " * 20)
    dataset = add_check(ws, long).dataset
    changes = updates.compare(
        ws, dataset, table(edited(long, "Came late. " * 20, "Came late. " * 20 + "Twice"))
    )
    [edit] = updates.preview(ws, changes)[1].to_dicts()
    assert (len(edit["Was"]), edit["Is now"]) == (31, edit["Was"] + "Twice")


def test_a_workbook_that_was_stored_without_its_number_formats_keeps_its_rows(ws):
    bare = {"id": ["1"], "day": ["2026-03-01 00:00:00"], "at": ["1899-12-31 09:30:00"]}
    shown = {"id": ["00001"], "day": ["2026-03-01"], "at": ["09:30"]}
    dataset = datasets.add(ws, datasets.prepare("t.xlsx", pl.DataFrame(bare)))
    before = ws.rows(dataset).index
    changes = updates.suggest(ws, datasets.prepare("t.xlsx", pl.DataFrame(shown)))
    assert ws.rows(updates.apply(ws, changes)).index[before.columns].equals(before)
