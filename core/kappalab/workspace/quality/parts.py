"""A table's systems, items and periods, as a check names them."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from kappalab.calc.estimation.matrices import Ints
from kappalab.calc.quality.sample import measure_of
from kappalab.calc.quality.systems import MOST_SYSTEMS
from kappalab.calc.quality.watch import MOST_PERIODS
from kappalab.domain import Check, Dataset, InputError
from kappalab.phrases import counted
from kappalab.store.datasets import CHUNK
from kappalab.tables.meaning import periods
from kappalab.tables.meaning.periods import Periods
from kappalab.tables.meaning.slicing import categories, groups
from kappalab.tables.meaning.systems import proposed_systems
from kappalab.tables.names import BATCH
from kappalab.workspace.calibrating.context import Read
from kappalab.workspace.quality.sides import require_one_system_a_side
from kappalab.workspace.session import Workspace, owner_only


@dataclass(frozen=True, eq=False)
class Systems:
    codes: Ints  # each row's place in `names`, or -1
    names: list[str]
    items: Ints | None


@dataclass(frozen=True)
class Proposal:
    system: str | None
    item: str | None
    time: str | None


@owner_only
def proposal(ws: Workspace, dataset: Dataset) -> Proposal:
    rows = ws.rows(dataset)

    def propose() -> Proposal:
        times = periods.time_columns(rows.sample)
        return Proposal(*proposed_systems(rows.sample), times[0] if times else None)

    return rows.remember("proposed systems and times", propose)


def unused_pairs(check: Check, rows: pl.DataFrame) -> list[str]:
    """Advice, where the rows seem to be paired and the check does not say so."""
    goal = check.goal
    if goal.item_column or not goal.system_column:
        return []
    system, item = proposed_systems(rows.head(CHUNK))
    if system != goal.system_column or not item:
        return []
    return [
        f'Column "{item}" seems to pair the rows. Name it as the item, and fewer labels will do.'
    ]


def _named(read: Read, column: str) -> tuple[Ints, list[str]]:
    found = categories(read([column]).to_series())
    names = list(found.names[:-1])  # the last is for empty cells
    if not 2 <= len(names) <= MOST_SYSTEMS:
        raise InputError(
            f'Column "{column}" names {counted(len(names), "system")}, and 2 to {MOST_SYSTEMS} can '
            "be compared. Choose the column that says which model or prompt made each row."
        )
    return np.where(found.codes < len(names), found.codes, -1), names


def systems_of(check: Check, read: Read) -> Systems:
    """A pairwise check needs no column: its sides are the systems, each with every row."""
    goal, scale = check.goal, check.panel.scale
    measure_of(scale)
    if goal.system_column and goal.system_column == goal.item_column:
        raise InputError("The system and the item are the same column. Choose two.")
    if scale.is_pairwise:
        require_one_system_a_side(check, read)
    if scale.is_pairwise and not goal.system_column:
        n_rows = check.dataset.n_rows
        return Systems(np.repeat([0, 1], n_rows), list(scale.pair), np.tile(np.arange(n_rows), 2))
    if not goal.system_column:
        system, item = proposed_systems(read(check.dataset.columns).head(CHUNK))
        guess = f' It may be "{system}"' + (f', with the item "{item}".' if item else ".")
        raise InputError(
            "Name the column that says which system made each row (--system)."
            + (guess if system else "")
        )
    codes, names = _named(read, goal.system_column)
    if not goal.item_column:
        return Systems(codes, names, None)
    items = np.unique(groups(read([goal.item_column]).to_series()), return_inverse=True)[1]
    rows = codes >= 0
    if len(np.unique(items[rows] * len(names) + codes[rows])) == len(np.unique(items[rows])):
        raise InputError(
            f'No two systems share a value of "{goal.item_column}", so it pairs no rows. Choose '
            "the column with the question or its id, or none."
        )
    return Systems(codes, names, items)


def has_periods(check: Check) -> bool:
    return bool(check.goal.time_column) or BATCH in check.dataset.columns


def periods_of(check: Check, read: Read) -> Periods:
    goal = check.goal
    measure_of(check.panel.scale)
    found = None
    if goal.time_column:
        found = periods.periods(read([goal.time_column]).to_series(), goal.every)
    elif has_periods(check):
        found = periods.batches(read([BATCH]))
    if found is None:
        times = periods.time_columns(read(check.dataset.columns).head(CHUNK))
        raise InputError(
            "Name the column with each row's time (--time), or add the rows in batches (--append)."
            + (f' The time may be in "{times[0]}".' if times else "")
        )
    if not 0 < len(found.starts) <= MOST_PERIODS:
        raise InputError(
            f"The rows fall into {counted(len(found.starts), 'period')}, and 1 to {MOST_PERIODS:,} "
            "can be watched. Choose another column of times, or longer periods."
        )
    return found
