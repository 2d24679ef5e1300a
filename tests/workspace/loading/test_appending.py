from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

from kappalab.attachments import name_of
from kappalab.calc.codes import FAIL, NONE, PASS
from kappalab.domain import Goal, HoldOut, InputError, Label
from kappalab.tables.meaning.periods import BATCH, batches
from kappalab.workspace.defining import checks
from kappalab.workspace.held_out import held_out
from kappalab.workspace.labelling import labels
from kappalab.workspace.loading import appending, datasets, lining_up, updates
from kappalab.workspace.reading import notes
from kappalab.workspace.session import opened
from tests.files import png
from tests.lab import reviews
from tests.noting import jot
from tests.samples import add_check, give


def week(number, **more):
    texts = [f"week {number}, review {n}" for n in range(3)]
    return pl.DataFrame({"id": ["a", "b", "c"], "review": texts, "judge_a": "pass", **more})


def compare(ws, check, rows, name="next.csv", **options):
    dataset = checks.by_id(ws, check.id).dataset
    return appending.compare(ws, dataset, datasets.prepare(name, rows), **options)


def append(ws, check, rows, **options):
    appending.apply(ws, compare(ws, check, rows, **options))
    return checks.by_id(ws, check.id)


def whole(ws, check):
    return ws.rows(check.dataset).whole(check.dataset.columns)


def test_ids_that_come_again_leave_the_earlier_rows_their_keys_and_labels(ws):
    check = add_check(ws, week(1))
    give(ws, check, "b", Label.FAIL)
    check = append(ws, check, week(2))
    give(ws, check, ws.rows(check.dataset).index["key"][4], Label.PASS)
    check = append(ws, check, week(3))
    keys = ws.rows(check.dataset).index["key"]
    assert (keys[:3].to_list(), keys.n_unique()) == (["a", "b", "c"], 9)
    assert labels.current(ws, check).codes.tolist() == [NONE, FAIL, NONE, NONE, PASS] + [NONE] * 4
    found = batches(whole(ws, check))
    assert found.codes.tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 2]
    assert found.names == [check.dataset.name, "next.csv", "next.csv (2)"]
    assert datasets.column_choices(ws, check.dataset).text == ["review"]


def test_only_the_new_rows_are_judged_and_the_held_out_ones_stay_so(lab):
    check = checks.save(lab.ws, replace(lab.check(20), hold_out=HoldOut()))
    assert lab.run(check) == 20
    before = held_out(lab.ws, check).tolist()
    check = append(lab.ws, check, reviews(25).tail(5))
    assert lab.run(check) == 5
    assert held_out(lab.ws, check).tolist()[:20] == before


def test_a_label_that_was_set_aside_stays_so(ws):
    check = add_check(ws, week(1, human="pass"), imported=(("human", "human"),))
    edited = week(1, human="pass").with_columns(pl.col("review").str.replace("review 0", "other"))
    updates.apply(ws, updates.compare(ws, check.dataset, datasets.prepare("edited", edited)))
    check = append(ws, check, week(2))
    assert labels.current(ws, check).codes.tolist() == [NONE, PASS, PASS, NONE, NONE, NONE]


def test_a_batch_is_added_once_whatever_its_name_order_and_labels(ws):
    check = append(ws, add_check(ws, week(1, human=None), imported=(("human", "human"),)), week(2))
    for again in (week(1), week(2, human="pass").reverse()):
        batch = compare(ws, check, again, "again.csv")
        assert 'has every row of "again.csv" already' in batch.summary
        assert appending.apply(ws, batch) == check.dataset


def test_rows_that_are_there_already_count_twice_unless_they_are_skipped(ws):
    check, both = add_check(ws, week(1)), pl.concat([week(1).head(2), week(2)])
    kept, skipped = compare(ws, check, both), compare(ws, check, both, skip_known=True)
    assert (kept.n_rows, skipped.n_rows) == (5, 3)
    assert kept.remarks == ["The file repeats 2 rows of the dataset, which will count twice."]


def test_columns_may_differ_in_case_type_and_number_and_cells_keep_their_text(ws):
    check = add_check(ws, week(1, n=7, topic="x"))
    rows = week(2, n="007", cost=0.5).rename({"review": "Review"})
    assert compare(ws, check, rows).remarks == [
        'The file lacks "topic": empty in the new rows.',
        'Only the file has "cost": empty in the earlier rows.',
    ]
    found = whole(ws, append(ws, check, rows))["review", "n", "topic", "cost"]
    assert found[2:4].rows() == [
        ("week 1, review 2", "7", "x", None),
        ("week 2, review 0", "007", None, 0.5),
    ]


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        (pl.DataFrame({"other": [1]}), "They share no column"),
        (week(2, day=None).rename({"review": "text"}), 'needs "review".*rename one of "text"'),
        (week(2), 'needs "day". Add that to the file.'),
        (week(2, day="soon"), '"soon" in row 4.*rows are counted from 4'),
        (week(2, day=None, judge_a="maybe"), '"maybe"'),
    ],
)
def test_a_batch_that_a_check_cannot_use_is_refused(ws, rows, said):
    check = add_check(ws, week(1, day="2026-01-05"), goal=Goal(time_column="day"))
    with pytest.raises(InputError, match=f'"next.csv" cannot be added to .*{said}'):
        compare(ws, check, rows)


def test_the_first_file_is_not_taken_for_a_new_version_of_all_batches(ws):
    check = append(ws, add_check(ws, week(1)), week(2))
    assert updates.suggest(ws, datasets.prepare(check.dataset.name, week(1))) is None


def test_rows_stay_in_their_batches_through_a_new_version(ws):
    check = append(ws, add_check(ws, week(1)), week(2))
    give(ws, check, "a", Label.PASS)
    table = datasets.prepare("all.csv", pl.concat([week(3), week(2), week(1)]))
    updates.apply(ws, updates.compare(ws, check.dataset, table))
    check = checks.by_id(ws, check.id)
    assert batches(whole(ws, check)).codes.tolist() == [2, 2, 2, 1, 1, 1, 0, 0, 0]
    assert labels.current(ws, check).codes[6] == PASS
    fewer = datasets.prepare(
        "fewer.csv", whole(ws, check).filter(~pl.col(BATCH).str.contains("all"))
    )
    assert len(updates.compare(ws, check.dataset, fewer).gone) == 3


def test_the_commands_add_a_batch_and_judge_it(command, server):
    reviews(4).write_csv("one.csv")
    reviews(7).tail(4).write_csv("two.csv")
    assert (
        command("run one.csv --judge openai:gpt-4o-mini --prompt Kind --column review").status == 0
    )
    tried = command("import two.csv --append one.csv --dry-run")
    assert "4 rows, which makes 8" in tried.out
    assert "--skip-known" in tried.err
    added = command("import two.csv --append one.csv --skip-known")
    assert added.out == 'New batch of "one.csv": 3 rows, which makes 7.\n'
    assert "nothing is added" in command("import two.csv --append one.csv").out
    assert command("run --out judged.csv").status == 0
    assert (len(server.calls), pl.read_csv("judged.csv")["verdict"].count()) == (7, 7)
    assert "go with a FILE" in command("run --prompt Other").err
    assert "only adds rows" in command("import two.csv --append one.csv --new").err


def test_attachments_and_notes_carry_on_into_a_backup_and_a_line_up(ws, command):
    for n in (1, 2):
        Path(f"{n}.png").write_bytes(png(red=n))
        Path(f"{n}.csv").write_text(f"id,text,file\n1,A box,{n}.png\n")
    command("import 1.csv --attach file")
    jot(ws, datasets.named(ws, "1.csv"), 0, "Dented")
    assert command("import 2.csv --append 1.csv").status == 0
    command("backup all.backup")
    command("restore all.backup --db restored.db")
    with opened("restored.db") as other:
        dataset = datasets.named(other, "1.csv")
        book = notes.current(other, dataset)
        assert [book.on(position).note for position in (0, 1)] == ["Dented", ""]
        rival = datasets.add(other, datasets.prepare("rival", pl.DataFrame({"text": ["A box"]})))
        lining_up.add(other, lining_up.of_datasets(other, [dataset, rival], "text"))
        datasets.delete(other, dataset)
        assert all(other.attachment(name_of(png(red=n))) for n in (1, 2))


def test_an_export_keeps_the_batches_and_is_no_new_batch(ws, command):
    check = append(ws, add_check(ws, week(1)), week(2))
    command("export all.xlsx")
    assert "nothing is added" in command(f"import all.xlsx --append {check.dataset.name}").out
    command("import all.xlsx --new")
    again = datasets.named(ws, "all.xlsx")
    assert datasets.batch_names(ws, again) == [check.dataset.name, "next.csv"]
