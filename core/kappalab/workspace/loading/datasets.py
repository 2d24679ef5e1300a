"""Loading, previewing and deleting datasets."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from kappalab.attachments import NO_FILES, Held
from kappalab.domain import Dataset, InputError
from kappalab.phrases import quoted
from kappalab.store import attachments, datasets, labels, submissions
from kappalab.store.database import Transaction
from kappalab.tables.attachments.folders import NO_FOLDER, Folder
from kappalab.tables.attachments.taking import Taken, take_attachments
from kappalab.tables.cells import as_text
from kappalab.tables.identity import keys
from kappalab.tables.meaning import periods, recognise
from kappalab.tables.names import BATCH, free_name
from kappalab.workspace import walls
from kappalab.workspace.loading.meanings import specs_of
from kappalab.workspace.session import Workspace, owner_only

PREVIEW_ROWS = 20
LAST_DATASET = "last dataset"


@dataclass(frozen=True)
class Table:
    """Rows that have passed every test, and can be stored."""

    name: str
    rows: pl.DataFrame
    index: pl.DataFrame
    fingerprint: str  # the same rows in the same order are the same dataset
    files: Held = NO_FILES
    remarks: tuple[str, ...] = ()  # on attachments that were not taken

    @cached_property
    def judgement_columns(self) -> list[str]:
        return recognise.judgement_columns(self.rows.head(datasets.CHUNK))


@dataclass(frozen=True)
class ColumnChoices:
    """A dataset's columns, by what each can be chosen for."""

    for_judges: list[str]
    for_reviewer: list[str]
    text: list[str]
    outcomes: list[str]
    recorded: list[str]  # a judge's spec for each of the outcomes that is named for one
    pair: tuple[str, ...]  # the likeliest sides, or none
    scores: list[str]


@owner_only
def path_on_this_machine(ws: Workspace, path: str) -> Path:
    ws.require_operator("name a file on this machine")
    return Path(os.path.expanduser(path))  # noqa: PTH111  (Path's raises on "~nobody")


def prepare(
    name: str, rows: pl.DataFrame, attach: Sequence[str] = (), folder: Folder = NO_FOLDER
) -> Table:
    """`attach` are columns of images or PDFs, whose paths lead into the `folder`."""
    return table_of(name, take_attachments(rows, attach, folder))


def table_of(name: str, taken: Taken) -> Table:
    rows, index = taken.rows, keys.index_rows(taken.rows)
    fingerprint = keys.digest(*rows.columns, *index["content_hash"].to_list())
    return Table(name, rows, index, fingerprint, taken.files, taken.remarks)


def find_or_store(db: Transaction, table: Table) -> Dataset:
    if found := datasets.find(db, table.fingerprint):
        datasets.mend(db, found, table.rows)
    else:
        name = free_name(table.name, [dataset.name for dataset in datasets.every(db)])
        found = datasets.add(db, name, table.fingerprint, table.rows, table.index)
    attachments.keep(db, found, table.files.names, table.files)
    return found


@owner_only
def add(ws: Workspace, table: Table) -> Dataset:
    with ws.database.write() as db:
        dataset = find_or_store(db, table)
    use(ws, dataset)
    return dataset


def use(ws: Workspace, dataset: Dataset) -> None:
    ws.require_reach(dataset)
    ws.prefer(LAST_DATASET, dataset.id)


def last_used(ws: Workspace) -> Dataset | None:
    last = ws.preference(LAST_DATASET)
    return max(every(ws), key=lambda dataset: (dataset.id == last, dataset.id), default=None)


def every(ws: Workspace) -> list[Dataset]:
    with ws.database.read() as db:
        return list(filter(ws.reaches, datasets.every(db)))


@owner_only
def loaded_as(ws: Workspace, table: Table) -> Dataset | None:
    with ws.database.read() as db:
        return datasets.find(db, table.fingerprint)


@owner_only
def named(ws: Workspace, name: str) -> Dataset:
    by_name = {dataset.name: dataset for dataset in every(ws)}
    if name not in by_name:
        others = f"The datasets are {quoted(by_name)}." if by_name else "Import a file first."
        raise InputError(f'There is no dataset "{name}". {others}')
    return by_name[name]


@owner_only
def n_uncollected(ws: Workspace, dataset: Dataset) -> int:
    """The calls in providers' batches, whose results would be lost with the dataset."""
    with ws.database.read() as db:
        return submissions.n_calls(db, dataset)


@owner_only
def delete(ws: Workspace, dataset: Dataset) -> None:
    with ws.database.erase() as db:
        datasets.delete(db, dataset)
    ws.forget_rows(dataset)


@owner_only
def preview(ws: Workspace, dataset: Dataset, unfold: bool = False) -> pl.DataFrame:
    """The first rows as text. Unfolding their verdicts and labels is recorded."""
    rows = ws.rows(dataset)
    first = rows.sample.head(PREVIEW_ROWS)
    hidden = set() if unfold else walls.hidden_columns(ws, dataset)
    if unfold:
        with ws.database.write() as db:
            labels.mark_seen(db, dataset, ws.reviewer, rows.keys_at(range(len(first))))
    return pl.DataFrame([as_text(column) for column in first if column.name not in hidden])


@owner_only
def repeated_id(ws: Workspace, dataset: Dataset) -> str | None:
    if (column := keys.id_column(dataset.columns)) is None:
        return None
    rows = ws.rows(dataset)
    return rows.remember("repeated id", lambda: keys.repeated_id(rows.whole([column])))


@owner_only
def batch_names(ws: Workspace, dataset: Dataset) -> list[str]:
    if BATCH not in dataset.columns:
        return []
    rows = ws.rows(dataset)
    try:
        found = rows.remember("batches", lambda: periods.batches(rows.whole([BATCH])))
    except InputError:  # an edited export; whatever needs the batches says what is wrong
        return []
    return found.names if found else []


@owner_only
def column_choices(ws: Workspace, dataset: Dataset) -> ColumnChoices:
    rows = ws.rows(dataset)
    hidden, barred = walls.hidden_columns(ws, dataset), walls.label_columns(ws, dataset)
    plain = [column for column in dataset.columns if column not in hidden]
    text, outcomes, scaled, scores = rows.remember(
        "kinds of column",
        lambda: (
            recognise.text_columns(rows.specimens),
            recognise.outcome_columns(rows.specimens),
            recognise.scale_columns(rows.specimens),
            recognise.score_columns(rows.specimens),
        ),
    )
    free = [column for column in outcomes if column not in barred]
    text = [column for column in text if column in plain]
    return ColumnChoices(
        for_judges=plain + [column for column in dataset.columns if column in hidden - barred],
        for_reviewer=plain,
        text=text,
        outcomes=outcomes,
        recorded=specs_of([c for c in free if c not in scaled]) or specs_of(free),
        pair=recognise.pair_columns(text) or recognise.pair_columns(plain),
        scores=scores,
    )
