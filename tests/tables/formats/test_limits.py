"""Each limit, with files that cost little to make. benchmarks/files.py times larger ones."""

import gzip
import json
from io import BytesIO
from pathlib import Path

import polars as pl
import pyarrow as pa
import pytest
from pyarrow.parquet import write_table
from xlsxwriter import Workbook

from kappalab.domain import InputError
from kappalab.tables.formats import limits
from kappalab.tables.read import file_bytes, read_bytes, read_file
from kappalab.tables.writing.write import table_bytes

UNPACKED = "unpacks to more than the limit of 1,500 MB"


def refused(name, data, cause):
    with pytest.raises(InputError, match=f'"{name}".*{cause}'):
        read_bytes(name, data)


def workbook(cells):
    with Workbook(file := BytesIO()) as book:
        sheet = book.add_worksheet()
        for row, column, text in cells:
            sheet.write_string(row, column, text)
    return file.getvalue()


@pytest.mark.parametrize("read", [read_file, file_bytes])
def test_too_large_a_file_is_refused_unread(read):
    with Path("t.csv").open("wb") as file:
        file.truncate(limits.BYTES + 1)  # sparse
    with pytest.raises(InputError, match="is more than the limit of 1,500 MB"):
        read(Path("t.csv"))


def test_a_gzip_file_is_measured_by_what_it_unpacks_to():
    refused("t.csv.gz", gzip.compress(b"x" * limits.MEGABYTE) * 1_501, UNPACKED)


def test_a_text_that_a_workbook_stores_once_takes_memory_for_every_cell(monkeypatch):
    monkeypatch.setattr(limits, "memory_for", lambda size: 400 * limits.MEGABYTE)
    text = "x" * 32_000
    refused("t.xlsx", workbook((row, 0, text) for row in range(15_000)), "400 MB of memory")


def repeated(value, times):
    return pa.DictionaryArray.from_arrays(pa.repeat(0, times), [value])


def lists(items, length):
    return pa.ListArray.from_arrays(range(0, len(items) + 1, length), items)


@pytest.mark.parametrize("has_schema", [True, False])
@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("a", repeated("x" * 32_000, 50_000)),
        ("a", repeated(bytes(32_000), 15_000)),
        ("a", lists(repeated("x" * 32_000, 50_000), 10)),
        ("a", lists(pa.repeat({"k" * 32_000: 1}, 50_000), 10)),
        ("a" * 32_000, pa.repeat(1, 50_000)),
    ],
    ids=["text", "bytes", "items", "keys", "name"],
)
def test_what_is_stored_once_counts_each_time_that_it_is_spelled_out(name, cells, has_schema):
    write_table(pa.table({name: cells}), file := BytesIO(), store_schema=has_schema)
    refused("t.parquet", file.getvalue(), UNPACKED)


def test_too_long_a_list_is_too_long_a_cell():
    write_table(pa.table({"a": lists(pa.repeat(True, 4 * 10**6), 4 * 10**6)}), file := BytesIO())
    refused("t.parquet", file.getvalue(), 'column "a" is longer than the limit')


def test_keys_count_as_columns_however_late_or_deep_they_come():
    for line in (b'{"k%d":{"k%d":1}}\n', b'{"k%d.%d":1}\n'):
        data = b"".join(line % divmod(number, 100) for number in range(2_001))
        refused("t.jsonl", data, "limit of 2,000 columns")


def test_too_many_rows_are_refused():
    n_rows, cause = limits.ROWS + 1, "limit of 2,000,000 rows"
    refused("t.csv", b"a\n" + b"1\n" * n_rows, cause)
    refused("t.jsonl", b'{"a":1}\n' * n_rows, cause)
    refused("t.parquet", table_bytes(pl.select(a=pl.repeat(1, n_rows)), "t.parquet"), cause)


def test_line_breaks_and_braces_inside_cells_are_no_rows():
    rows = pl.DataFrame({"a": ["{}\n" * (limits.ROWS + 1)], "b": "x"})
    for name in ("t.csv", "t.json"):
        assert read_bytes(name, table_bytes(rows, name)).equals(rows)


@pytest.mark.parametrize("name", ["t.csv", "t.json", "t.parquet", "t.xlsx"])
def test_columns_are_read_up_to_their_limit(name, monkeypatch):
    monkeypatch.setattr(limits, "COLUMNS", 20)  # which a child process would not see
    monkeypatch.setattr("kappalab.tables.read.read_capped", lambda read, _: read())
    rows = pl.DataFrame({f"c{number}": ["x"] for number in range(limits.COLUMNS + 1)})
    assert read_bytes(name, table_bytes(rows.drop("c0"), name)).shape == (1, limits.COLUMNS)
    refused(name, table_bytes(rows, name), "limit of 20 columns")


def test_empty_cells_count_since_they_take_memory():
    header = ",".join(f"c{number}" for number in range(1_000)).encode()
    refused("t.csv", header + b"\n1" * 100_001, "limit of 100,000,000 cells")
    refused(
        "t.xlsx",
        workbook([(0, 0, "a"), (99_999, 7_000, "stray")]),
        "limit of .* Delete any stray cells",
    )


@pytest.mark.parametrize("name", ["t.csv", "t.jsonl", "t.parquet"])
def test_too_long_a_cell_is_refused_with_its_place(name):
    rows = pl.DataFrame({"a": ["x" * (limits.CELL_LENGTH + 1)], "b": "x"})
    refused(name, table_bytes(rows, name), "(line 2|row 1).*limit of 10,000,000 characters")


def test_nesting_is_read_up_to_its_limit():
    def nested(depth):
        return json.dumps({"a": json.loads("[" * depth + "]" * depth)}).encode()

    assert len(read_bytes("t.jsonl", nested(limits.NESTING))) == 1
    refused("t.jsonl", nested(limits.NESTING + 1), '"a" is nested deeper than the limit of 50')
