"""A list shows nothing hidden until it is asked to, and records all that it then gives away."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from kappalab.domain import InputError, Label, NotAllowed, Panel, Queue, Role, View
from kappalab.runner.job import finish
from kappalab.runner.options import RunOptions
from kappalab.workspace.defining import checks
from kappalab.workspace.held_out import held_out
from kappalab.workspace.improving import versions
from kappalab.workspace.judging import runs
from kappalab.workspace.labelling import queues
from kappalab.workspace.reading import download, facets, listing, reader, showing
from tests.listed import find, given_away, screen
from tests.noting import jot, numbered
from tests.samples import PROMPT, add_check, give, own_log
from tests.scaled import PAIR, check_on

pytestmark = pytest.mark.parametrize("database", ["sqlite"], indirect=True)
N = pl.int_range(100)
ROWS = numbered(100).with_columns(
    topic=pl.format("PLAIN {}", N % 2),
    judge=pl.when(N % 3 == 0).then(pl.lit("fail")).otherwise(pl.lit("pass")),
    judge_reason=pl.format("SECRET reason {}.", N),
    gold=pl.when(N < 10).then(pl.lit("pass")),
)
PANEL = Panel(("column:judge",), PROMPT, ("text",))


def keys(*ranges):
    return {f"r{n}" for some in ranges for n in some}


@pytest.fixture
def check(ws):
    return add_check(ws, ROWS, PANEL, imported=(("gold", "gold"),))


def everything_in(found):
    rows = (showing.open_row(replace(found, at=at)) for at in range(len(found.keys)))
    return repr([showing.lines(found), *rows])


def test_a_blind_list_has_no_verdict_reason_or_label_but_ones_own(ws, check):
    give(ws.acting_as("ann", Role.OWNER), check, "r11", Label.FAIL, note="SECRET of Ann")
    give(ws, check, "r12", Label.SKIP, note="Mine")
    found = screen(ws, check, "sort=-column.topic&search=row")
    said = everything_in(screen(ws, check)) + everything_in(found)
    table = download.table(ws, find(ws, check))
    assert table["label_note"].drop_nulls().to_list() == ["Mine"]
    said += table.write_csv()
    assert "Mine" in said and "PLAIN" in said
    assert [word for word in ("SECRET", "pass", "fail", "ann", "gold") if word in said] == []
    assert given_away(ws, check) == set()


@pytest.mark.parametrize(
    ("query", "row", "wanted"),
    [
        ("show=verdicts", None, keys(range(25))),
        ("show=verdicts", "r99", keys(range(75, 100))),
        ("show=labels", None, keys(range(10))),
        ("search=SECRET 7.&show=verdicts", None, keys(range(7, 100, 10))),
        ("cell=false fail", None, keys([0, 3, 6, 9])),
        # 25 fails reach to row 72, and the rows among them are passes.
        ("verdict=fail", None, keys(range(75))),
        ("verdict=fail", 25, keys(range(73, 100))),
        ("column.judge=fail&column.topic=PLAIN 1", None, keys(range(1, 100, 2))),
        ('verdict=fail&search="no. 98"', None, keys([98])),
        ("verdict=fail", "r98", keys(range(75), [98])),
        ("label=fail", None, keys(range(10))),
        # The fails end on the second screen, so all rows after it pass.
        ("sort=verdict&min.column.id=r4&max.column.id=r7", None, keys(range(4, 8), range(40, 80))),
    ],
)
def test_what_is_shown_and_what_is_seen_to_be_missing_is_recorded(ws, check, query, row, wanted):
    screen(ws, check, query, row)
    assert given_away(ws, check) == wanted
    assert given_away(ws.acting_as("ann", Role.OWNER), check) == set()


def test_equals_in_a_hidden_order_are_shuffled_so_that_their_gaps_tell_nothing(ws, check):
    found = screen(ws, check, "sort=verdict")
    assert all(p % 3 == 0 for p in found.positions) and found.positions != sorted(found.positions)
    assert given_away(ws, check) == set(found.keys)


def test_absence_among_very_many_rows_is_not_recorded(ws, check, monkeypatch):
    monkeypatch.setattr(listing, "MOST_PASSED_OVER", 49)
    found = screen(ws, check, "verdict=fail")
    assert given_away(ws, check) == set(found.keys)


def test_a_row_not_yet_judged_stays_blind_even_if_a_run_ends_while_it_is_listed(ws, llm):
    check = add_check(ws, numbered(3), replace(PANEL, judges=("openai:m",)))
    found = screen(ws, check, "show=verdicts")
    llm.answer = lambda _: '{"reason": "SECRET", "verdict": "fail"}'
    finish(runs.start(ws, check, RunOptions()))
    assert "SECRET" not in everything_in(found) + download.table(ws, found.listing).write_csv()
    assert given_away(ws, check) == set()
    assert "SECRET" in everything_in(screen(ws, check, "show=verdicts"))
    assert given_away(ws, check) == keys(range(3))


def test_labels_in_sight_spoil_a_label_but_not_a_ruling_and_imported_ones_are_still_asked(
    ws, check
):
    give(ws.acting_as("ann", Role.OWNER), check, "r20", Label.FAIL)
    said = everything_in(screen(ws, check, "show=labels"))
    assert "ann" in said and "SECRET" not in said
    assert queues.serve(ws, check, Queue.RANDOM).n_waiting == 99
    give(ws, check, "r20", Label.PASS, queue=Queue.RULING)
    for key in ("r1", "r21"):
        give(ws, check, key, Label.PASS)
    give(ws, check, "r20", Label.FAIL)
    assert [entry.blind for entry in own_log(ws, check)] == [True, False, True, False]


def test_a_download_has_the_listed_rows_in_order_and_records_them_all(ws, check):
    jot(ws, check.dataset, 97, "Odd", ["Late"])
    table = download.table(
        ws, find(ws, check, "column.topic=PLAIN 1&sort=-column.id&show=verdicts")
    )
    assert table["id"].to_list() == sorted(keys(range(1, 100, 2)), reverse=True)
    assert table["verdict", "note", "tags", "reason:column:judge"].row(1) == (
        "pass",
        "Odd",
        "Late",
        "SECRET reason 97.",
    )
    assert given_away(ws, check) == set(table["id"])


def test_held_out_rows_stay_blind_in_every_list_and_file(ws, check):
    check = versions.start_improving(ws, check)
    held = np.flatnonzero(held_out(ws, check)).tolist()
    give(ws.acting_as("ann", Role.OWNER), check, f"r{held[0]}", Label.FAIL, note="SECRET of Ann")
    for query in ("verdict=pass", "sort=column.judge", "label=fail", "search=SECRET&show=verdicts"):
        assert not set(listing.reveal_all(find(ws, check, query))) & set(held)
    only_those = "&".join(["show=verdicts", *(f"column.id=r{p}" for p in held)])
    found, table = screen(ws, check, only_those), download.table(ws, find(ws, check, only_those))
    said = everything_in(found) + table.write_csv(include_header=False)
    assert len(table) == len(held) and "held out" in said
    assert [word for word in ("SECRET", "pass", "fail") if word in said] == []
    assert not given_away(ws, check) & keys(held)

    # A hidden column holds the same verdicts, whichever check is open.
    other = checks.save(ws, replace(check, id=0, name="Other", hold_out=None, imported=()))
    other = checks.save(ws, replace(other, panel=replace(PANEL, judges=())))
    assert "SECRET" not in everything_in(screen(ws, other, only_those))
    assert not set(listing.reveal_all(find(ws, other, "column.judge=pass"))) & set(held)


def test_what_a_check_hides_from_its_reviewers_is_hidden_in_the_list(ws):
    check = add_check(ws, ROWS.head(4), PANEL, view=View(hide_judged=True, also=("topic",)))
    assert "Row no." not in everything_in(screen(ws, check))
    assert screen(ws, check, "search=no.").keys == []
    assert "Row no." in everything_in(screen(ws, check, "show=verdicts"))


def test_a_reviewer_gets_what_the_label_page_shows_and_their_own_words(ws, check):
    ann = ws.acting_as("ann", Role.REVIEWER)
    jot(ws, check.dataset, 1, "SECRET note", ["SECRET tag"])
    jot(ann, check.dataset, 2, "Hers", ["Own"])
    give(ws, check, "r1", Label.FAIL, note="SECRET too")
    found = screen(ann, check)
    offered = facets.offered(found.listing.scope)
    said = everything_in(found) + repr([facets.choices(f, 0) for f in offered.values()][:2])
    assert "Hers" in said and "SECRET" not in said and "PLAIN" not in said
    assert [facet.title for facet in offered.values()] == ["Tag", "Note", "My label", "text"]
    assert [screen(ann, check, f"search={word}").keys for word in ("SECRET", "PLAIN")] == [[], []]
    for query in (
        "show=labels",
        "verdict=fail",
        "sort=label",
        "column.judge=fail",
        "column.topic=",
    ):
        with pytest.raises((NotAllowed, InputError)):
            find(ann, check, query)
    with pytest.raises(NotAllowed):
        download.table(ann, found.listing)


def test_a_pairs_sides_are_shuffled_as_on_the_label_page_until_verdicts_are_shown(ws):
    check = check_on(ws, PAIR)
    ann = ws.acting_as("ann", Role.REVIEWER)
    served = {row.key: row.fields for row in queues.serve(ann, check, Queue.RANDOM).rows}
    for key, fields in served.items():
        assert showing.open_row(screen(ann, check, row=key)).fields == fields
    assert {
        leaf.row.key: leaf.row.fields for leaf in reader.serve(ann, check.dataset, check).rows
    } == served
    with pytest.raises(InputError):
        find(ann, check, f"has.column.{check.panel.scale.pair[0]}=x")
    named = showing.open_row(screen(ws, check, "show=verdicts")).fields[-2:]
    assert [cell.slot.column for cell in named] == list(check.panel.scale.pair)
