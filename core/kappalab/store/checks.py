"""Checks."""

from dataclasses import asdict, replace
from typing import Any

import sqlalchemy as sa
from pydantic import TypeAdapter

from kappalab.domain import Check, Dataset
from kappalab.store import datasets
from kappalab.store.database import Transaction
from kappalab.store.schema import checks

_CHECK = TypeAdapter(Check)
_EVERY = checks.select().order_by(checks.c.id)


def _check(row: sa.Row[Any], dataset: Dataset) -> Check:
    named = {"id": row.id, "dataset": dataset, "name": row.name, "criterion": row.criterion}
    return _CHECK.validate_python(row.settings | named)


def save(db: Transaction, check: Check) -> Check:
    settings = asdict(check)
    del settings["id"], settings["dataset"]
    values = {name: settings.pop(name) for name in ("name", "criterion")}
    values |= {"dataset_id": check.dataset.id, "settings": settings}
    if check.id:
        db.execute(checks.update().where(checks.c.id == check.id).values(values))
        return check
    insert = checks.insert().values(values).returning(checks.c.id)
    return replace(check, id=db.execute(insert).scalar_one())


def every(db: Transaction, dataset: Dataset | None = None) -> list[Check]:
    rows = db.execute(_EVERY).all()
    by_id = {found.id: found for found in ([dataset] if dataset else datasets.every(db))}
    return [_check(row, by_id[row.dataset_id]) for row in rows if row.dataset_id in by_id]


def delete(db: Transaction, check: Check) -> None:
    db.execute(checks.delete().where(checks.c.id == check.id))
