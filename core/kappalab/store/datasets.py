"""Datasets. Cells are kept as Parquet, a chunk of one column at a time, with their types.

A chunk of long cells is cut into pieces, so that no row costs the reading of hundreds of megabytes.
A piece is numbered as its chunk, plus `_PIECE` for each row of the chunk that comes before it.
"""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from datetime import date
from io import BytesIO
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
import sqlalchemy as sa
from numpy.typing import NDArray
from pydantic import TypeAdapter

from kappalab.domain import Dataset, InputError, Interaction
from kappalab.store import attachments
from kappalab.store.database import Transaction, insert_new, upsert
from kappalab.store.schema import cells, datasets, former_rows, label_columns, row_indexes
from kappalab.tables import batches
from kappalab.tables.formats.text_size import cell_sizes

CHUNK = 2048  # rows; part of the stored format
_PIECE = 2**20  # so is this
_CHUNK_BYTES = 8 * 2**20
_PIECE_BYTES = 2**20
_PIECES_AT_ONCE = 16
_INTERACTION = TypeAdapter(Interaction)

# Every page asks these many times, and SQLite answers a query faster than SQLAlchemy builds it.
_ID, _COLUMN = sa.bindparam("id", type_=sa.Integer), sa.bindparam("column", type_=sa.Integer)
_KNOWN = (datasets.c.id == _ID) & (datasets.c.version == sa.bindparam("version"))
_EVERY = datasets.select().order_by(datasets.c.id)
_CURRENT = sa.select(row_indexes.c.dataset_id).join(datasets).where(_KNOWN)
_INDEX = sa.select(row_indexes.c.parquet).join(datasets).where(_KNOWN)
_NUMBERS = sa.select(cells.c.chunk).filter_by(column_number=_COLUMN).join(datasets).where(_KNOWN)
_PIECES = (
    sa.select(cells.c.chunk, cells.c.parquet)
    .filter_by(dataset_id=_ID, column_number=_COLUMN)
    .where(cells.c.chunk.in_(sa.bindparam("numbers")))
)
_MARKED = sa.select(label_columns.c.name).filter_by(dataset_id=_ID)


def _parquet(frame: pl.DataFrame) -> bytes:
    buffer = BytesIO()
    frame.write_parquet(buffer, compression="lz4", statistics=False)
    return buffer.getvalue()


class Damaged(InputError):
    def __init__(self, dataset: Dataset, in_cells: bool = False) -> None:
        cure = "Restore a backup into a new workspace."
        if in_cells:
            cure = "Load its file again (`kappalab import`): that mends it and keeps the labels."
        super().__init__(f'The stored copy of dataset "{dataset.name}" is damaged. {cure}')


def _frame(dataset: Dataset, parquet: bytes | list[bytes], in_cells: bool = False) -> pl.DataFrame:
    try:
        return pl.read_parquet(parquet)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise Damaged(dataset, in_cells) from None


def _dataset(row: sa.Row[Any]) -> Dataset:
    interaction = row.interaction and _INTERACTION.validate_python(row.interaction)
    return Dataset(row.id, row.name, tuple(row.column_names), row.n_rows, row.version, interaction)


def add(
    db: Transaction, name: str, fingerprint: str, rows: pl.DataFrame, index: pl.DataFrame
) -> Dataset:
    insert = datasets.insert().values(
        name=name, fingerprint=fingerprint, column_names=rows.columns, n_rows=len(rows)
    )
    dataset = _dataset(db.execute(insert.returning(datasets)).one())
    _write_rows(db, dataset, rows, index)
    return dataset


def replace_rows(
    db: Transaction, dataset: Dataset, fingerprint: str, rows: pl.DataFrame, index: pl.DataFrame
) -> Dataset:
    update = datasets.update().filter_by(id=dataset.id, version=dataset.version)
    update = update.values(
        fingerprint=fingerprint,
        column_names=rows.columns,
        n_rows=len(rows),
        version=dataset.version + 1,
    )
    if (row := db.execute(update.returning(datasets)).first()) is None:
        raise _outdated(dataset)
    for table in (row_indexes, cells):
        db.execute(table.delete().filter_by(dataset_id=dataset.id))
    _write_rows(db, dataset, rows, index)
    return _dataset(row)


def _outdated(dataset: Dataset) -> InputError:
    return InputError(f'Dataset "{dataset.name}" was updated or deleted meanwhile. Try again.')


def _write_rows(db: Transaction, dataset: Dataset, rows: pl.DataFrame, index: pl.DataFrame) -> None:
    db.execute(row_indexes.insert().values(dataset_id=dataset.id, parquet=_parquet(index)))
    _write_cells(db, dataset, rows)


def _write_cells(db: Transaction, dataset: Dataset, rows: pl.DataFrame) -> None:
    """Each batch is packed while the one before it is written."""
    packed = batches.batches(_pieces(rows), 1000, lambda piece: len(piece["parquet"]))
    with ThreadPoolExecutor(1) as packer:
        coming = packer.submit(next, packed, None)
        while some := coming.result():
            coming = packer.submit(next, packed, None)
            db.execute(cells.insert().values(dataset_id=dataset.id), some)


def _pieces(rows: pl.DataFrame) -> Iterator[dict[str, Any]]:
    starts = range(0, len(rows), CHUNK)
    sizes = [np.add.reduceat(cell_sizes(column).to_numpy(), starts) for column in rows]
    for chunk, part in enumerate(rows.iter_slices(CHUNK)):
        for at, column in enumerate(part):
            whole, number = column.to_frame("cell"), chunk
            is_long = sizes[at][chunk] > _CHUNK_BYTES
            for piece in batches.slices(whole, CHUNK, _PIECE_BYTES) if is_long else [whole]:
                yield {"column_number": at, "chunk": number, "parquet": _parquet(piece)}
                number += _PIECE * len(piece)


def every(db: Transaction) -> list[Dataset]:
    return [_dataset(row) for row in db.execute(_EVERY)]


def find(db: Transaction, fingerprint: str) -> Dataset | None:
    row = db.execute(datasets.select().where(datasets.c.fingerprint == fingerprint)).first()
    return _dataset(row) if row else None


def created(db: Transaction, dataset: Dataset) -> date:
    if (when := db.scalar(sa.select(datasets.c.created).filter_by(id=dataset.id))) is None:
        raise _outdated(dataset)
    day: date = when.date()
    return day


def set_interaction(db: Transaction, dataset: Dataset, interaction: Interaction) -> Dataset:
    db.execute(datasets.update().filter_by(id=dataset.id).values(interaction=asdict(interaction)))
    return replace(dataset, interaction=interaction)


def delete(db: Transaction, dataset: Dataset) -> None:
    db.execute(datasets.delete().where(datasets.c.id == dataset.id))
    attachments.drop_unused(db)


def _read(
    db: Transaction, dataset: Dataset, query: sa.Select[Any], **values: int
) -> Sequence[sa.Row[Any]]:
    """Only from the version that the caller knows: in another, its positions are other rows."""
    known = {"id": dataset.id, "version": dataset.version}
    if not (found := db.execute(query, known | values).all()):
        raise _outdated(dataset)
    return found


def read_index(db: Transaction, dataset: Dataset) -> pl.DataFrame:
    [(parquet,)] = _read(db, dataset, _INDEX)
    return _frame(dataset, parquet)


def require_current(db: Transaction, dataset: Dataset) -> None:
    """Before reading or storing anything that goes by positions."""
    _read(db, dataset, _CURRENT)


def read_former(db: Transaction, dataset: Dataset) -> pl.DataFrame | None:
    parquet = db.scalar(sa.select(former_rows.c.parquet).filter_by(dataset_id=dataset.id))
    return None if parquet is None else _frame(dataset, parquet)


def keep_former(db: Transaction, dataset: Dataset, rows: pl.DataFrame) -> None:
    upsert(db, former_rows, [{"dataset_id": dataset.id, "parquet": _parquet(rows)}])


def _starts(db: Transaction, dataset: Dataset, column: str) -> NDArray[np.intp]:
    """The first row of each piece, and then the number of rows."""
    found = _read(db, dataset, _NUMBERS, column=dataset.columns.index(column))
    numbers = np.array([number for (number,) in found])
    before, chunks = np.divmod(numbers, _PIECE)
    return np.union1d(chunks * CHUNK + before, [0, dataset.n_rows])


def _read_pieces(
    db: Transaction, dataset: Dataset, column: str, starts: NDArray[np.intp], n_rows: int
) -> pl.Series:
    """The pieces that start in these rows, joined."""
    chunks, before = np.divmod(starts, CHUNK)
    numbers = (chunks + _PIECE * before).tolist()
    wanted = {"id": dataset.id, "column": dataset.columns.index(column), "numbers": numbers}
    stored = {number: parquet for number, parquet in db.execute(_PIECES, wanted)}  # noqa: C416
    if len(stored) < len(numbers):
        require_current(db, dataset)
        raise Damaged(dataset, in_cells=True)
    found = _frame(dataset, [stored[number] for number in numbers], in_cells=True)
    if found.shape != (n_rows, 1):
        raise Damaged(dataset, in_cells=True)  # or later cells would stand on the wrong rows
    return found.to_series()


def _few_at_a_time(pieces: NDArray[np.intp]) -> Iterator[NDArray[np.intp]]:
    return (pieces[at : at + _PIECES_AT_ONCE] for at in range(0, len(pieces), _PIECES_AT_ONCE))


def read_span(db: Transaction, dataset: Dataset, column: str, span: range) -> pl.Series:
    """The cells of rows that follow each other."""
    starts = _starts(db, dataset, column)
    lengths = np.diff(starts)
    pieces = np.flatnonzero((starts[:-1] < span.stop) & (starts[1:] > span.start))
    found = pl.concat(
        _read_pieces(db, dataset, column, starts[some], lengths[some].sum())
        for some in _few_at_a_time(pieces)
    )
    return found.slice(span.start - starts[pieces[0]], len(span)).alias(column)


def spans(db: Transaction, dataset: Dataset, columns: Iterable[str]) -> list[range]:
    """All the rows, as many at a time as may be held in memory."""
    starts = sorted({start for c in columns for start in _starts(db, dataset, c)[:-1].tolist()})
    return [range(*ends) for ends in pairwise([*starts[::_PIECES_AT_ONCE], dataset.n_rows])]


def require_whole_cells(db: Transaction, dataset: Dataset) -> None:
    for column in dataset.columns:
        for span in spans(db, dataset, [column]):
            read_span(db, dataset, column, span)


def mend(db: Transaction, dataset: Dataset, rows: pl.DataFrame) -> None:
    """Given the dataset's own rows, store them again if the stored ones cannot be read."""
    try:
        require_whole_cells(db, dataset)
    except Damaged:
        db.execute(cells.delete().filter_by(dataset_id=dataset.id))
        _write_cells(db, dataset, rows)


def read_cells(
    db: Transaction, dataset: Dataset, column: str, positions: NDArray[np.intp]
) -> pl.Series:
    """The cells at ascending positions, with little more than those in memory at any time."""
    starts = _starts(db, dataset, column)
    lengths, piece = np.diff(starts), np.searchsorted(starts, positions, "right") - 1
    parts = []
    for some in _few_at_a_time(np.unique(piece) if len(piece) else np.zeros(1, np.intp)):
        within = np.isin(piece, some)
        shifts = starts[some] - (np.cumsum(lengths[some]) - lengths[some])
        places = positions[within] - shifts[np.searchsorted(some, piece[within])]
        picked = _read_pieces(db, dataset, column, starts[some], lengths[some].sum()).gather(places)
        # Picked texts still point into their pieces, and would keep all of them alive.
        parts.append(pl.read_parquet(_parquet(picked.to_frame())))
    return pl.concat(parts).to_series().alias(column)


def mark_label_column(db: Transaction, dataset: Dataset, column: str) -> None:
    insert_new(db, label_columns, [{"dataset_id": dataset.id, "name": column}])


def marked_label_columns(db: Transaction, dataset: Dataset) -> set[str]:
    return set(db.scalars(_MARKED, {"id": dataset.id}))
