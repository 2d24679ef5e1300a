"""A dataset's tags, and its append-only logs of notes and of taggings."""

from collections.abc import Iterable
from dataclasses import fields
from itertools import starmap

import sqlalchemy as sa

from kappalab.domain import Dataset, NoteEntry, Tag, Tagging
from kappalab.store.database import Transaction, insert_new
from kappalab.store.schema import notes, taggings, tags

# Every row that is opened asks these, and SQLite answers a query faster than SQLAlchemy builds it.
_DATASET = sa.bindparam("dataset", type_=sa.Integer)
_LOG = (
    sa.select(*(notes.c[field.name] for field in fields(NoteEntry)))
    .filter_by(dataset_id=_DATASET)
    .order_by(notes.c.id)
)
_TAGGING_LOG = (
    sa.select(*(taggings.c[field.name] for field in fields(Tagging)))
    .join(tags)
    .filter_by(dataset_id=_DATASET, retired=False)
    .order_by(taggings.c.id)
)
_TAGS = (
    sa.select(tags.c.id, tags.c.name, tags.c.definition)
    .filter_by(dataset_id=_DATASET, retired=False)
    .order_by(tags.c.id)
)


def append(db: Transaction, dataset: Dataset, entry: NoteEntry) -> bool:
    """False if its receipt is in the log already."""
    return bool(insert_new(db, notes, [vars(entry) | {"dataset_id": dataset.id}]))


def log(db: Transaction, dataset: Dataset) -> list[NoteEntry]:
    return list(starmap(NoteEntry, db.execute(_LOG, {"dataset": dataset.id})))


def has_any(db: Transaction, dataset: Dataset) -> bool:
    return db.scalar(sa.select(notes.c.id).filter_by(dataset_id=dataset.id).limit(1)) is not None


def authors(db: Transaction) -> list[str]:
    return sorted(db.scalars(sa.select(notes.c.reviewer).distinct()))


def first_reader(db: Transaction, dataset: Dataset) -> str | None:
    query = sa.select(notes.c.reviewer).filter_by(dataset_id=dataset.id, at_random=True)
    return next(iter(db.scalars(query.order_by(notes.c.id).limit(1))), None)


def append_taggings(db: Transaction, entries: Iterable[Tagging]) -> None:
    insert_new(db, taggings, list(map(vars, entries)))


def tagging_log(db: Transaction, dataset: Dataset) -> list[Tagging]:
    return list(starmap(Tagging, db.execute(_TAGGING_LOG, {"dataset": dataset.id})))


def every_tag(db: Transaction, dataset: Dataset) -> list[Tag]:
    return list(starmap(Tag, db.execute(_TAGS, {"dataset": dataset.id})))


def add_tag(db: Transaction, dataset: Dataset, name: str, definition: str = "") -> Tag:
    insert = tags.insert().values(dataset_id=dataset.id, name=name, definition=definition)
    return Tag(db.execute(insert.returning(tags.c.id)).scalar_one(), name, definition)


def change_tag(db: Transaction, tag: Tag) -> None:
    db.execute(tags.update().filter_by(id=tag.id).values(name=tag.name, definition=tag.definition))


def retire_tag(db: Transaction, tag: Tag) -> None:
    db.execute(tags.update().filter_by(id=tag.id).values(retired=True))
