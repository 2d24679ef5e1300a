"""A new version of a dataset. Rows that are unchanged keep their labels and verdicts."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kappalab.domain import Check, Dataset, InputError, View
from kappalab.judges.kinds import recorded
from kappalab.phrases import counted, quoted
from kappalab.store import attachments, queue_bases
from kappalab.store import datasets as dataset_store
from kappalab.tables.attachments.taking import Taken, take_attachments
from kappalab.tables.cells import as_text, text_rows
from kappalab.tables.identity.inheritance import CARRIED, inherit
from kappalab.tables.identity.keys import id_column
from kappalab.tables.identity.matching import NO_MATCH, Matches, match_rows
from kappalab.tables.identity.respelling import same_values, with_formats
from kappalab.tables.meaning import periods
from kappalab.tables.meaning.recognise import exported_columns, outcome_columns
from kappalab.tables.names import BATCH
from kappalab.tables.sources.unpack import respelt_columns
from kappalab.workspace import walls
from kappalab.workspace.defining import checks
from kappalab.workspace.defining.vetting import vetted
from kappalab.workspace.labelling.previews import n_shared
from kappalab.workspace.loading import carried_labels, datasets
from kappalab.workspace.loading.datasets import Table
from kappalab.workspace.reading import notes
from kappalab.workspace.session import Workspace, owner_only

_CONTEXT = 30  # characters
_WORKBOOK = re.compile(r"\.xls[xm]\b", re.IGNORECASE)


@dataclass(frozen=True)
class Update:
    dataset: Dataset
    table: Table
    matches: Matches
    obstacle: str | None  # why the table cannot replace the dataset's rows
    labels: Mapping[str, tuple[pl.Series, pl.Series]]  # each column of labels, before and now
    noted: Sequence[int] = ()  # the dataset's rows that have a note or a tag
    keep_labels: bool = False  # the user vouches for the file's labels on changed rows

    @cached_property
    def other_labels(self) -> dict[str, NDArray[np.intp]]:
        """For each of those columns, the matched rows where it has another value."""
        matched = np.flatnonzero(self.matches.sources != NO_MATCH)
        return {
            name: matched[~same_values(was[self.matches.sources[matched]], now[matched])]
            for name, (was, now) in self.labels.items()
        }

    @cached_property
    def relabelled(self) -> NDArray[np.intp]:
        """The rows that changed in nothing else."""
        rows = np.concatenate([self.changed[:0], *self.other_labels.values()])
        return np.intersect1d(rows, np.flatnonzero(self.matches.same))

    @property
    def n_carried(self) -> int:
        """The changed rows that have a label in the file, and the same one as before."""
        carried: set[int] = set()
        for name, (_, now) in self.labels.items():
            rows = np.setdiff1d(self.changed, self.other_labels[name])
            carried.update(rows[(now[rows] != "").to_numpy()].tolist())
        return len(carried)

    @property
    def added(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.matches.sources == NO_MATCH)

    @property
    def changed(self) -> NDArray[np.intp]:
        return np.flatnonzero((self.matches.sources != NO_MATCH) & ~self.matches.same)

    @property
    def gone(self) -> NDArray[np.intp]:
        """Positions in the dataset; the others are positions in the table."""
        return np.setdiff1d(np.arange(self.dataset.n_rows), self.matches.sources)

    @property
    def n_unchanged(self) -> int:
        """As a label sees them: the relabelled rows too."""
        return int(np.count_nonzero(self.matches.same))

    @property
    def on_labels(self) -> list[str]:
        said = []
        if len(self.relabelled):
            columns = [c for c, rows in self.other_labels.items() if self.matches.same[rows].any()]
            rows = counted(len(self.relabelled), "row")
            said.append(f"On {rows} only the label in {quoted(columns)} changed.")
        if len(self.changed):
            said.append("Labels on rows whose text changed are set aside.")
        if self.keep_labels:
            said.append("The file's own labels all count.")
        elif self.n_carried:
            rows = counted(self.n_carried, "row")
            said.append(f"So are the file's own on {rows}, where they did not change with it.")
        if n_lost := len(np.setdiff1d(self.noted, self.matches.sources[self.matches.same])):
            said.append(f"Notes and tags are set aside on {counted(n_lost, 'row')}.")
        return said

    @property
    def summary(self) -> str:
        if self.obstacle:
            return f'The file cannot be a new version of "{self.dataset.name}". {self.obstacle}'
        said = (
            f'New version of "{self.dataset.name}": {counted(len(self.added), "row")} added, '
            f"{len(self.changed) + len(self.relabelled):,} changed, {len(self.gone):,} gone, "
            f"{self.n_unchanged - len(self.relabelled):,} unchanged."
        )
        return " ".join([said, *self.on_labels])


def _hidden(ws: Workspace, dataset: Dataset, table: Table) -> set[str]:
    """A column that was empty shows only in the new version what it is for."""
    return walls.hidden_columns(ws, dataset).union(table.judgement_columns)


def _compared(ws: Workspace, dataset: Dataset, table: Table, every: list[Check]) -> list[str]:
    """The cells that a label speaks of. A new column, or a new verdict, changes no row."""
    read = {column for check in every for column in check.panel.columns}
    read.update(column for check in every for column in walls.shown_columns(ws, check))
    ignored = (_hidden(ws, dataset, table) - read) | {id_column(dataset.columns)}
    ignored |= respelt_columns(table.rows)  # a later release may spell them better
    common = [column for column in dataset.columns if column in table.rows.columns]
    return [column for column in common if column not in ignored] or common


def _label_columns(ws: Workspace, dataset: Dataset, table: Table, every: list[Check]) -> list[str]:
    """Those that labels were taken from, and the others that they may yet be taken from."""
    judged = {c for check in every for judge in recorded(ws.judges(check)) for c in judge.columns}
    exported = {c for c in exported_columns(dataset.columns) if "verdict" in c}
    possible = _hidden(ws, dataset, table) - judged - exported
    with ws.database.read() as db:
        found = dataset_store.marked_label_columns(db, dataset)
    for cells in (ws.rows(dataset).specimens, table.rows.head(dataset_store.CHUNK)):
        if possible - found:  # recognising columns takes long
            found |= possible.intersection(outcome_columns(cells))
    return [name for name in dataset.columns if name in found and name in table.rows.columns]


def _obstacle(ws: Workspace, dataset: Dataset, table: Table, every: list[Check]) -> str | None:
    with ws.database.read() as db:
        twin = dataset_store.find(db, table.fingerprint)
    if twin and twin.id != dataset.id:
        return f'It is loaded as the dataset "{twin.name}" already. Delete that one first.'
    rows, new = table.rows, replace(dataset, columns=tuple(table.rows.columns))
    for check in every:
        needed = [*walls.shown_columns(ws, check), *check.label_columns]
        needed += [column for judge in ws.judges(check) for column in judge.columns]
        if rule := check.hold_out:
            needed += [*rule.columns, *filter(None, [rule.group_column])]
        if lost := [column for column in dict.fromkeys(needed) if column not in rows.columns]:
            return f'"{check.name}" needs {quoted(lost)}. Put that back in the file.'
        try:
            vetted(replace(check, dataset=new, view=View()), lambda names: rows[list(names)])
            if check.goal.time_column in rows.columns:
                periods.periods(rows[check.goal.time_column], check.goal.every)
        except InputError as error:
            return f'"{check.name}" does not fit it: {error}'
    return None


def _in_batches(ws: Workspace, dataset: Dataset, table: Table, matches: Matches) -> Table:
    """A row stays in its batch though the file does not name it. New rows make a new batch."""
    if BATCH not in dataset.columns or BATCH in table.rows.columns:
        return table
    before = as_text(ws.rows(dataset).whole([BATCH]).to_series())
    cells = before.gather(np.maximum(matches.sources, 0))
    cells = cells.set(
        pl.Series(matches.sources == NO_MATCH), periods.next_batch(before, table.name)
    )
    return datasets.table_of(table.name, Taken(table.rows.with_columns(cells), table.files))


@owner_only
def compare(ws: Workspace, dataset: Dataset, table: Table) -> Update:
    every = checks.every(ws, dataset)
    compared = _compared(ws, dataset, table, every)
    if not compared:
        raise InputError(
            f'"{table.name}" has none of the columns of "{dataset.name}". Load it as a new dataset.'
        )
    kept = dict.fromkeys([*compared, *filter(None, [id_column(dataset.columns)])])
    # Before format 3, cells held their attachments themselves.
    old = (take_attachments(part).rows for part in ws.rows(dataset).parts(list(kept)))
    if _WORKBOOK.search(table.name):
        old = (with_formats(part, table.rows) for part in old)
    matches = match_rows(old, table.rows, compared)
    return matched(ws, dataset, _in_batches(ws, dataset, table, matches), matches)


@owner_only
def matched(ws: Workspace, dataset: Dataset, table: Table, matches: Matches) -> Update:
    every = checks.every(ws, dataset)
    labels = {
        name: (
            carried_labels.cells_of(ws.rows(dataset).whole([name]).to_series()),
            carried_labels.cells_of(table.rows[name]),
        )
        for name in _label_columns(ws, dataset, table, every)
    }
    noted = list(notes.current(ws, dataset).rows)
    return Update(dataset, table, matches, _obstacle(ws, dataset, table, every), labels, noted)


def _difference(was: str, now: str) -> dict[str, str]:
    """From just before the first character that differs, since a long cell is shown cut short."""
    start = n_shared(was, now) - _CONTEXT
    was, now = (f"…{text[start:]}" if start > 0 else text for text in (was, now))
    return {"Was": was, "Is now": now}


@owner_only
def preview(ws: Workspace, changes: Update) -> list[pl.DataFrame]:
    """The first rows that are added, changed and gone, without verdicts or labels."""
    dataset, new = changes.dataset, changes.table.rows
    hidden = _hidden(ws, dataset, changes.table)
    shown = [name for name in dataset.columns if name in new.columns and name not in hidden]
    added, changed, gone = (
        rows[: datasets.PREVIEW_ROWS].tolist()
        for rows in (changes.added, changes.changed, changes.gone)
    )
    before = text_rows(ws.rows(dataset).take(changes.matches.sources[changed].tolist(), shown))
    after = text_rows(new[shown][changed])
    edits = [
        {"Row": position + 1, "Column": name, **_difference(was[name], now[name])}
        for position, was, now in zip(changed, before, after, strict=False)
        for name in shown
        if was[name] != now[name]
    ]
    listed = [*changed, *changes.relabelled[: datasets.PREVIEW_ROWS - len(changed)].tolist()]
    edits += [
        {"Row": position + 1, "Column": name, "Was": "(hidden)", "Is now": "(another label)"}
        for position in listed
        for name, rows in changes.other_labels.items()
        if position in rows
    ]
    lists = [text_rows(new[shown][added]), edits, text_rows(ws.rows(dataset).take(gone, shown))]
    return [pl.DataFrame(lines) for lines in lists]


@owner_only
def apply(ws: Workspace, changes: Update) -> Dataset:
    if changes.obstacle:
        raise InputError(changes.summary)
    version = changes.dataset.version + 1
    table, stored = changes.table, ws.rows(changes.dataset).index
    with ws.database.write() as db:
        former = dataset_store.read_former(db, changes.dataset)
        index, former = inherit(stored, former, table.index, changes.matches, version)
        if changes.keep_labels:
            index = index.drop(CARRIED)
        else:
            index = carried_labels.marked(index, stored, changes.matches, changes.labels)
        dataset = dataset_store.replace_rows(
            db, changes.dataset, table.fingerprint, table.rows, index
        )
        attachments.replace(db, dataset, table.files.names, table.files)
        dataset_store.keep_former(db, dataset, former)
        queue_bases.rearrange(db, changes.dataset, changes.matches.sources)
        if interaction := dataset.interaction:
            fields = tuple(pair for pair in interaction.fields if pair[1] in dataset.columns)
            dataset = dataset_store.set_interaction(
                db, dataset, replace(interaction, fields=fields)
            )
    datasets.use(ws, dataset)
    return dataset


@owner_only
def suggest(ws: Workspace, table: Table, also: Dataset | None = None) -> Update | None:
    """The changes from a dataset of the table's name, or from `also`, if most rows match.

    A file that names no batches may be just one of them, and must not replace the others.
    """
    with ws.database.read() as db:
        if dataset_store.find(db, table.fingerprint):
            return None
    for dataset in reversed(datasets.every(ws)):
        if BATCH in dataset.columns and BATCH not in table.rows.columns:
            continue
        if dataset == also or re.fullmatch(rf"{re.escape(table.name)}( \(\d+\))?", dataset.name):
            with suppress(InputError):
                changes = compare(ws, dataset, table)
                n_matched = changes.n_unchanged + len(changes.changed)
                if changes.n_unchanged and 2 * n_matched >= min(dataset.n_rows, len(table.rows)):
                    return changes
    return None
