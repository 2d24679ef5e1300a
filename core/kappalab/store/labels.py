"""The append-only log of labels, and the record of what would make a label not blind."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import fields

import sqlalchemy as sa

from kappalab.domain import Check, Dataset, LabelEntry, Queue
from kappalab.store.database import Transaction, insert_new
from kappalab.store.schema import counted_rows, holds, labels, preferences, seen_disputes, seen_rows

# Every label asks these, and SQLite answers a query faster than SQLAlchemy builds it.
_CHECK, _DATASET = (sa.bindparam(name, type_=sa.Integer) for name in ("check", "dataset"))
_WHO = sa.bindparam("who", type_=labels.c.reviewer.type)
_KEYS = sa.bindparam("keys", type_=labels.c.row_key.type, expanding=True)
_LOG = (
    sa.select(*(labels.c[field.name] for field in fields(LabelEntry)))
    .filter_by(check_id=_CHECK)
    .order_by(labels.c.id)
    .offset(sa.bindparam("start", type_=sa.Integer))
)
_SEEN = sa.select(seen_rows.c.row_key).filter_by(dataset_id=_DATASET, reviewer=_WHO)
_SEEN_AMONG = _SEEN.where(seen_rows.c.row_key.in_(_KEYS))
_SEEN_WITH_LABELS = _SEEN.where(
    seen_rows.c.row_key.in_(sa.select(labels.c.row_key).filter_by(check_id=_CHECK))
)
_SEEN_DISPUTES = sa.select(seen_disputes.c.row_key).filter_by(check_id=_CHECK, reviewer=_WHO)
_COUNTED = (
    sa.select(counted_rows.c.row_key)
    .filter_by(check_id=_CHECK, reviewer=_WHO)
    .where(counted_rows.c.row_key.in_(_KEYS))
)


def append(db: Transaction, check: Check, entries: Sequence[LabelEntry]) -> None:
    """Add the entries whose receipts are not in the log already."""
    insert_new(db, labels, [vars(entry) | {"check_id": check.id} for entry in entries])


def log(
    db: Transaction,
    check: Check,
    reviewer: str | None = None,
    row_keys: Collection[str] | None = None,
    start: int = 0,
) -> list[LabelEntry]:
    """Entries, oldest first: everyone's on every row, unless narrowed."""
    query, values = _LOG, {"check": check.id, "start": start}
    if reviewer is not None:
        query = query.filter_by(reviewer=reviewer)
    if row_keys is not None:
        query = query.where(labels.c.row_key.in_(row_keys))
    return [
        LabelEntry(who, key, content, label, Queue(queue), *rest)
        for who, key, content, label, queue, *rest in db.execute(query, values).all()
    ]


def reviewers(db: Transaction, check: Check) -> list[str]:
    query = sa.select(labels.c.reviewer).filter_by(check_id=check.id).distinct()
    return list(db.scalars(query.where(labels.c.queue != Queue.RULING)))


def n_rows_in_log(db: Transaction, check: Check, most: int) -> int:
    """The rows that anyone has labelled or skipped, counted no further than `most`."""
    query = sa.select(labels.c.row_key).filter_by(check_id=check.id).distinct()
    return len(db.scalars(query.where(labels.c.label.is_not(None)).limit(most)).all())


def names_with_labels(db: Transaction) -> list[str]:
    """In the order of their first labels."""
    query = sa.select(labels.c.reviewer).group_by(labels.c.reviewer)
    return list(db.scalars(query.order_by(sa.func.min(labels.c.id))))


def visitors(db: Transaction) -> list[str]:
    """Whoever was handed rows or has a preference."""
    query = sa.union(sa.select(holds.c.reviewer), sa.select(preferences.c.reviewer))
    return sorted(db.scalars(query))


def mark_seen(db: Transaction, dataset: Dataset, reviewer: str, keys: Iterable[str]) -> None:
    rows = [{"dataset_id": dataset.id, "reviewer": reviewer, "row_key": key} for key in keys]
    insert_new(db, seen_rows, rows)


def mark_counted(db: Transaction, check: Check, reviewer: str, keys: Iterable[str]) -> None:
    rows = [{"check_id": check.id, "reviewer": reviewer, "row_key": key} for key in keys]
    insert_new(db, counted_rows, rows)


def mark_dispute_seen(db: Transaction, check: Check, reviewer: str, keys: Iterable[str]) -> None:
    rows = [{"check_id": check.id, "reviewer": reviewer, "row_key": key} for key in keys]
    insert_new(db, seen_disputes, rows)


def seen_disputes_of(db: Transaction, check: Check, reviewer: str) -> set[str]:
    return set(db.scalars(_SEEN_DISPUTES, {"check": check.id, "who": reviewer}))


def seen(
    db: Transaction, dataset: Dataset, reviewer: str, among: Collection[str] | None = None
) -> set[str]:
    whose = {"dataset": dataset.id, "who": reviewer}
    if among is None:
        return set(db.scalars(_SEEN, whose))
    return set(db.scalars(_SEEN_AMONG, whose | {"keys": list(among)}))


def seen_with_labels(db: Transaction, check: Check, reviewer: str) -> set[str]:
    """Of the rows that were seen, which may be a whole table, those in the check's log."""
    whose = {"dataset": check.dataset.id, "check": check.id, "who": reviewer}
    return set(db.scalars(_SEEN_WITH_LABELS, whose))


def counted(db: Transaction, check: Check, reviewer: str, among: Collection[str]) -> set[str]:
    return set(db.scalars(_COUNTED, {"check": check.id, "who": reviewer, "keys": list(among)}))
