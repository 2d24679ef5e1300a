"""A dataset's rows, read from the store as they are needed. They never change, so much is kept."""

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from threading import Lock
from typing import Any, TypeVar, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kappalab.domain import Dataset
from kappalab.store import datasets
from kappalab.store.database import Database
from kappalab.tables.cells import unnamed_text
from kappalab.tables.formats.text_size import text_size
from kappalab.tables.identity import keys
from kappalab.tables.meaning import recognise

T = TypeVar("T")
MOST_KEPT = 512  # derived things, of which a check in use has about ten, and two for each judge
_RECENT_CELLS = 4096  # of each column
_RECENT_BYTES = 16 * 2**20


class Rows:
    def __init__(self, database: Database, dataset: Dataset) -> None:
        self._database, self._dataset = database, dataset
        self.version = dataset.version
        self._kept: dict[Hashable, tuple[Hashable, Any]] = {}  # least recently used first
        self._keeping = Lock()
        self._positions: dict[str, int | None] = {}
        self._recent: dict[str, tuple[NDArray[np.intp], pl.Series]] = {}
        self._sampled: dict[str, pl.Series] = {}  # empty until the sample is wanted

    def remember(self, name: Hashable, make: Callable[[], T], version: Hashable = None) -> T:
        """Something derived from the rows, made again when its version changes or it has long
        gone unused."""
        kept = self._kept.get(name)
        if kept is None or kept[0] != version:
            kept = (version, make())
        with self._keeping:  # not while it is made, which may take long and remember more
            self._kept.pop(name, None)
            self._kept[name] = kept
            if len(self._kept) > MOST_KEPT:
                del self._kept[next(iter(self._kept))]
        return cast(T, kept[1])

    @cached_property
    def index(self) -> pl.DataFrame:
        """Each row's `key` and `content_hash`."""
        with self._database.read() as db:
            return datasets.read_index(db, self._dataset)

    def positions(self, row_keys: Collection[str]) -> dict[str, int]:
        """Of those keys that name a row. A dict of every key would take 130 bytes a row."""
        if missing := [key for key in row_keys if key not in self._positions]:
            places = self.index["key"].is_in(missing).arg_true()
            found = zip(self.index["key"].gather(places), places, strict=True)
            self._positions |= dict.fromkeys(missing) | dict(found)
        return {key: at for key in row_keys if (at := self._positions[key]) is not None}

    @cached_property
    def order(self) -> NDArray[np.intp]:
        return keys.random_order(self.index["key"])

    @cached_property
    def sample(self) -> pl.DataFrame:
        """The first rows. Of a small table that is all, so no cell need be unpacked again."""
        first = self._span(self._dataset.columns, range(datasets.CHUNK))
        self._sampled = dict(zip(self._dataset.columns, first, strict=True))
        return first

    @cached_property
    def specimens(self) -> pl.DataFrame:
        """The cells from which columns are recognised: the first, or in a column that starts
        empty, the first that are filled. Labels may stand only far down a table."""

        def specimen(start: pl.Series) -> pl.Series:
            if unnamed_text(start).fill_null("").ne("").any():
                return start
            whole = self.whole([start.name])
            is_empty = unnamed_text(whole.to_series()).fill_null("").eq("").to_numpy()
            return whole[np.argsort(is_empty, kind="stable")[: len(start)]].to_series()

        return pl.DataFrame([specimen(column) for column in self.sample])

    @cached_property
    def judgement_columns(self) -> list[str]:
        return recognise.judgement_columns(self.specimens)

    def keys_at(self, positions: Sequence[int]) -> list[str]:
        found = self.index["key"].gather(list(positions)).to_list()
        self._positions |= dict(zip(found, map(int, positions), strict=True))  # labels will follow
        return found

    def _is_sampled(self, stop: int) -> bool:
        """Whether the rows before this one are at hand."""
        return bool(self._sampled) and stop <= datasets.CHUNK

    def _span(self, columns: Sequence[str], span: range) -> pl.DataFrame:
        with self._database.read() as db:
            if self._is_sampled(span.stop):
                datasets.require_current(db, self._dataset)
                return pl.DataFrame([self._sampled[c][span.start : span.stop] for c in columns])
            return pl.DataFrame([datasets.read_span(db, self._dataset, c, span) for c in columns])

    def _spans(self, columns: Sequence[str]) -> Sequence[range]:
        with self._database.read() as db:
            return datasets.spans(db, self._dataset, columns)

    def parts(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        return (self._span(columns, span) for span in self._spans(columns))

    def whole(self, columns: Sequence[str]) -> pl.DataFrame:
        return self._span(columns, range(self._dataset.n_rows))

    def scan(self, columns: Sequence[str], work: Callable[[pl.DataFrame], T]) -> list[T]:
        """The work on each part of the table in turn. One part is fetched while another is
        unpacked, and no more are held in memory."""
        with ThreadPoolExecutor(2) as threads:
            return list(threads.map(lambda s: work(self._span(columns, s)), self._spans(columns)))

    def _read_cells(self, column: str, positions: NDArray[np.intp]) -> pl.Series:
        with self._database.read() as db:
            if self._is_sampled(positions.max(initial=0) + 1):
                datasets.require_current(db, self._dataset)
                return self._sampled[column].alias("").gather(positions)
            return datasets.read_cells(db, self._dataset, column, positions).alias("")

    def _cells(self, column: str, positions: NDArray[np.intp]) -> pl.Series:
        """A cell costs the reading of its chunk, and a page asks for the same ones after every
        label, so the latest are kept."""
        known, cells = self._recent.get(column, (positions[:0], None))
        if cells is not None and (
            len(known) > _RECENT_CELLS or text_size(cells.to_frame()) > _RECENT_BYTES
        ):
            known, cells = positions[:0], None
        missing = np.setdiff1d(positions, known)
        if cells is None or len(missing):
            read = self._read_cells(column, missing)
            cells = read if cells is None else pl.concat([cells, read], rechunk=True)
            known = np.concatenate([known, missing])
            if len(missing) <= _RECENT_CELLS:
                self._recent[column] = known, cells
        ascending = np.argsort(known)
        return cells.gather(ascending[np.searchsorted(known, positions, sorter=ascending)]).alias(
            column
        )

    def take(self, positions: Sequence[int], columns: Sequence[str]) -> pl.DataFrame:
        """Some rows, in the order given."""
        if not columns:
            return pl.DataFrame(height=len(positions))
        wanted = np.asarray(positions, np.intp)
        return pl.DataFrame([self._cells(column, wanted) for column in columns])

    def _hashes(
        self, columns: tuple[str, ...], of: Callable[[pl.DataFrame], pl.Series]
    ) -> pl.Series:
        return self.remember(
            (of, frozenset(columns)), lambda: pl.concat(map(of, self.parts(columns)), rechunk=True)
        )

    def cell_hashes(self, columns: tuple[str, ...]) -> pl.Series:
        """What identifies each row to a judge that reads these columns."""
        return self._hashes(columns, keys.content_hashes)

    def loose_hashes(self, columns: tuple[str, ...]) -> pl.Series:
        """What identifies it from one version to the next."""
        return self._hashes(columns, keys.loose_hashes)
