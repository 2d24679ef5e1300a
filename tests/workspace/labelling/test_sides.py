"""A reviewer sees a pair's sides shuffled and unnamed, and the log holds labels by column."""

from dataclasses import replace
from uuid import uuid4

import polars as pl
import pytest

from kappalab.domain import InputError, Label, Panel, Queue, Role, View
from kappalab.workspace import walls
from kappalab.workspace.defining import checks
from kappalab.workspace.labelling import disputes, label_log, labels, queues, sheets
from kappalab.workspace.reading import showing
from tests.listed import screen
from tests.samples import add_check, give, own_log
from tests.scaled import PAIR, better, check_on, pairs

pytestmark = pytest.mark.parametrize("database", ["sqlite"], indirect=True)
RIGHT = [0, 1, 2] * 14


def sides_of(row):
    return [field.parts[0] for field in row.fields if field.slot.place == "side"]


def served(ws, check):
    return {row.key: row for row in queues.serve(ws, check, Queue.RANDOM).rows}


def answer(ws, check, rows, label=None, **fields):
    def on(row):
        said, shuffle = label or better(*sides_of(row)), row.asks[0].shuffle
        return label_log.Submission(uuid4().hex, check.id, row.key, said, shuffle=shuffle, **fields)

    label_log.record(ws, given := list(map(on, rows)))
    return given


def test_each_reviewer_has_a_steady_shuffle_of_their_own_and_labels_land_by_column(ws):
    check = check_on(ws, PAIR, 42)
    check = checks.save(ws, replace(check, overlap=replace(check.overlap, share=1)))
    mine, anns = served(ws, check), served(ws.acting_as("Ann", Role.REVIEWER), check)
    assert mine == served(ws, check)
    assert {sides_of(row)[0][-1] for row in mine.values()} == {".", "!"}
    assert {sides_of(row) == sides_of(anns[key]) for key, row in mine.items()} == {True, False}
    assert "reply" not in repr(mine)

    given = answer(ws, check, mine.values())
    label_log.record(ws, given)
    assert labels.current(ws, check).codes.tolist() == RIGHT
    assert len(own_log(ws, check)) == 42
    again = [queues.revisit(ws, check, key).rows[0] for key in mine]
    assert all(row.asks[0].label == better(*sides_of(row)) for row in again)
    for line in showing.lines(screen(ws, check, "not.mine=")):
        shown = sides_of(mine[line.key])
        assert (line.marks[0].value, line.text.split(" · ")[1:]) == (better(*shown), shown)


def test_a_late_label_follows_its_column_through_another_name_and_a_swap_of_the_sides(ws):
    check = check_on(ws, PAIR, 42)
    rows = served(ws.acting_as("ann", Role.REVIEWER), check).values()
    swapped = replace(check.panel, scale=replace(PAIR, pair=PAIR.pair[::-1]))
    check = checks.save(ws, replace(check, panel=swapped))
    answer(ws.acting_as("Ann", Role.REVIEWER), check, rows)
    assert labels.current(ws, check).codes.tolist() == [2 - code for code in RIGHT]


def test_a_late_label_on_other_columns_is_kept_as_a_skip_with_a_note(ws):
    check = check_on(ws, PAIR)
    row = served(ws, check)["0"]
    other = replace(check.panel, scale=replace(PAIR, pair=("text", "omega_reply")))
    answer(ws, checks.save(ws, replace(check, panel=other)), [row], "left")
    [entry] = own_log(ws, check)
    assert (entry.label, '"left"' in entry.note) == (Label.SKIP, True)


def test_disputes_and_rulings_are_in_the_owners_left_and_right(ws):
    check = check_on(ws, PAIR, 42)
    ann, bo = (ws.acting_as(name, Role.REVIEWER) for name in ("Ann", "Bo"))
    anns = served(ann, check)
    answer(ann, check, anns.values(), note="see the left")
    for key in anns:
        give(bo, check, key, PAIR.values[(int(key) + 1) % 3])
    found = disputes.dispute_list(ws, check)
    waiting = disputes.serve(ws, found, found.waiting)
    for row, dispute in waiting:
        assert dispute.opinions[0].label == better(*sides_of(row))
        assert dispute.opinions[0].is_mirrored == (sides_of(row) != sides_of(anns[row.key]))
    answer(ws, check, [row for row, _ in waiting], queue=Queue.RULING)
    assert labels.current(ws, check).codes.tolist() == RIGHT
    for row, dispute in disputes.serve(ws, disputes.dispute_list(ws, check), found.positions):
        assert row.asks[0].label == dispute.used == better(*sides_of(row))


def test_the_sides_are_shown_whatever_they_look_like_but_never_verdicts(ws):
    rows = pairs().rename({"alpha_reply": "explanation_a"})
    scale = replace(PAIR, pair=("explanation_a", "omega_reply"))
    panel = Panel(("column:judge_x",), "Better?", ("text",), scale=scale)
    check = add_check(ws, rows, panel, view=View(hide_judged=True))
    assert walls.shown_columns(ws, check) == list(scale.pair)
    with pytest.raises(InputError, match='cannot be shown "judge_x"'):
        add_check(ws, rows, replace(panel, scale=replace(PAIR, pair=("judge_x", "text"))))


def test_a_pair_is_labelled_with_no_check_that_would_name_one_of_its_sides(ws):
    pair = check_on(ws, PAIR)

    def on(column):
        panel = Panel(("openai:m",), column, (column,))
        return checks.save(ws, replace(pair, id=0, name=column, panel=panel))

    question, side = on("text"), on("alpha_reply")
    assert queues.companions(ws, pair) == queues.companions(ws, side) == [question]
    assert queues.companions(ws, question) == [pair]
    assert "reply" not in repr(queues.serve(ws, question, Queue.RANDOM, [pair]).rows)


def test_a_blank_sheet_is_shuffled_and_its_stamp_undoes_that(ws):
    check = check_on(ws, PAIR, 42)
    blank = sheets.blank(ws, check)
    assert blank.columns == ["id", "text", "left", "right", "label", "note", "kappalab_sheet"]
    assert set(blank["left"].str.tail(1)) == {".", "!"}
    keys = {"left": "A", "tie": "t", "right": "Right"}
    typed = [keys[better(*sides)] for sides in blank["left", "right"].rows()]
    sheet = blank.with_columns(label=pl.Series(typed)).reverse()
    with pytest.raises(InputError, match="sides in this sheet are shuffled"):
        sheets.import_labels(ws, check, sheet.drop("kappalab_sheet"))
    with pytest.raises(InputError, match='has "alpha_reply"'):
        sheets.import_labels(ws, check, sheet.with_columns(label=pl.lit("alpha_reply")))
    exchanged = sheet.with_columns(left="right", right="left")
    assert len(sheets.import_labels(ws, check, exchanged).left_out) == 42
    found = sheets.import_labels(ws.acting_as("Ann", Role.OWNER), check, sheet)
    assert (found.blind, labels.current(ws, check).codes.tolist()) == (True, RIGHT)
