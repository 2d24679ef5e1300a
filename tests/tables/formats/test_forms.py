"""One table, saved in each form and format, gives one calibration."""

import csv
import gzip
import json
from io import BytesIO, StringIO
from pathlib import Path

import pytest
from xlsxwriter import Workbook

import kappalab
from kappalab.tables.read import read_file
from tests.samples import cells

HEADER = ["id", "review", "human", "judge", "score"]
ROWS = [
    ["007", 'Très bon, "5 €"\nReally', "pass", "pass", 0.9],
    ["12345678901234567890", "NA", "pass", "pass", 0.75],
    ["1e5", "Late; torn", "pass", "fail", 0.5],
    ["4", "a | b\tc", "fail", "pass", 0.25],
    ["5", "Rude shop", "fail", "fail", 0.125],
    ["6", "1e5", "fail", "fail", 0.6],
    ["7", "Fine", None, "pass", 0.1],
]
CLEAN = [HEADER, *ROWS]


def worded(good, bad, neither):
    words = {"pass": good, "fail": bad, None: neither}
    return [HEADER, *([*row[:2], words[row[2]], words[row[3]], row[4]] for row in ROWS)]


# Forms of the cells, which every format can have.
CELLS = {
    "clean": CLEAN,
    "decimal commas": [[*row[:4], str(row[4]).replace(".", ",")] for row in CLEAN],
    "padded headers": [[f" {name} " for name in HEADER], *ROWS],
    "empty rows": [HEADER, [None] * 5, *ROWS[:3], [], *ROWS[3:], [None] * 5],
    "booleans": worded(True, False, None),
    "integers": worded(1, 0, None),
    "floats": worded(1.0, 0.0, None),
    "yes and no": worded(" YES", "No ", "n/a"),
    "y and n": worded("y", "N", "skip"),
    "good and bad": worded("Good", "Bad", "Unknown"),
    "correct and incorrect": worded("correct", "INCORRECT", ""),
}
GRIDS = CELLS | {
    "title": [["Results of May"], *CLEAN],
    "titles set apart": [
        ["Exported", "3 May", *[None] * 3],
        ["By Ann, for Bo", *[None] * 4],
        [],
        *CLEAN,
    ],
    "empty columns": [[None, *row[:2], None, *row[2:], None] for row in CLEAN],
    "repeated header": [[*row, row[1]] for row in CLEAN],
    "totals": [*CLEAN, ["Total", None, 3, 4, 3.225]],
}
BYTES = {
    "utf-8": str.encode,
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "windows": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "cr": lambda text: text.replace("\n", "\r").encode(),
}


def delimited(grid, separator):
    csv.writer(text := StringIO(), delimiter=separator, lineterminator="\n").writerows(grid)
    return text.getvalue()


def records(grid):
    """Without their nulls, and so with keys that first appear late."""
    pairs = (zip(grid[0], row, strict=False) for row in grid[1:])
    return [{key: cell for key, cell in row if cell is not None} for row in pairs]


def lines(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def excel(grid):
    with Workbook(file := BytesIO(), {"in_memory": True}) as book:
        book.add_worksheet("About").write(0, 0, "Labelled in May")
        sheet = book.add_worksheet()
        for number, row in enumerate(grid):
            sheet.write_row(number, 0, row)
    return file.getvalue()


TEXTS = {
    "commas.csv": lambda grid: delimited(grid, ","),
    "semicolons.csv": lambda grid: delimited(grid, ";"),
    "tabs.csv": lambda grid: delimited(grid, "\t"),
    "tabs.tsv": lambda grid: delimited(grid, "\t"),
    "list.json": lambda grid: json.dumps(records(grid), ensure_ascii=False, indent=1),
    "key.json": lambda grid: json.dumps({"n": 7, "data": records(grid)}, ensure_ascii=False),
    "lines.jsonl": lambda grid: lines(records(grid)),
}


def assert_like_the_clean_file(name, data, human="human"):
    Path(name).write_bytes(data)
    rows = read_file(Path(name))
    assert sorted(rows.select("id", "review").rows()) == sorted(tuple(row[:2]) for row in ROWS)
    judges = ["column:judge", "score:score>=0.5"]
    calibration = kappalab.calibrate(rows, labels=human, judges=judges)
    assert [cells(calibration.judges[judge]) for judge in judges] == [(2, 1, 1, 2), (3, 1, 0, 2)]


@pytest.mark.parametrize(
    ("name", "form"),
    [(name, form) for name in TEXTS for form in (CELLS if ".json" in name else GRIDS)],
)
@pytest.mark.filterwarnings("ignore:.*row of totals")
def test_each_form_of_a_text_file_gives_the_clean_calibration(name, form):
    assert_like_the_clean_file(name, TEXTS[name](GRIDS[form]).encode())


@pytest.mark.parametrize("form", GRIDS)
@pytest.mark.filterwarnings("ignore:.*row of totals")
def test_each_form_of_a_workbook_gives_the_clean_calibration(form):
    assert_like_the_clean_file("t.xlsx", excel(GRIDS[form]))


@pytest.mark.parametrize("saved", BYTES)
@pytest.mark.parametrize("name", TEXTS)
def test_each_encoding_and_line_end_gives_the_clean_calibration_gzipped_or_not(name, saved):
    data = BYTES[saved](TEXTS[name](CLEAN))
    assert_like_the_clean_file(name, data)
    assert_like_the_clean_file(f"{name}.gz", gzip.compress(data))


def test_a_gzipped_workbook_gives_the_clean_calibration():
    assert_like_the_clean_file("t.xlsx.gz", gzip.compress(excel(CLEAN)))


def test_labels_that_are_nested_and_first_appear_late_give_the_clean_calibration():
    rows = records(CLEAN)[::-1]
    for row in rows[1:]:
        row["by"] = {"ann": {"label": row.pop("human")}}
    assert_like_the_clean_file("t.jsonl", lines(rows).encode(), "by.ann.label")
