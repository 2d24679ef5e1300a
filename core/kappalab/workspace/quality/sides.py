"""Whether each side of a pair is one system's, as a win rate assumes."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from kappalab.domain import Check, InputError
from kappalab.phrases import quoted
from kappalab.tables.meaning.recognise import terms_of
from kappalab.tables.meaning.slicing import categories
from kappalab.workspace.calibrating.context import Read

_MAKER = {"system", "model", "generator", "variant", "version", "release", "provider", "llm"}
_MAKER |= {"policy", "bot", "agent", "engine", "checkpoint"}
_OF_MAKER = {"name", "id"}
_SIDES = ("a b", "1 2", "0 1", "x y", "left right", "first second", "old new", "chosen rejected")


def _naming_makers(columns: Sequence[str], pair: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Such as "model_a" and "model_b", or "old_reply_model" and "new_reply_model". Any other word,
    as in "model_a_seconds", speaks of something else."""
    a, b = map(terms_of, pair)
    marks = [a ^ b, *(set(both.split()) for both in _SIDES)]
    named = {name: terms_of(name) for name in columns if name not in pair}
    makers = [name for name, terms in named.items() if terms & _MAKER]
    for one, other in combinations(makers, 2):
        shared, own = named[one] & named[other], named[one] ^ named[other]
        if own in marks and shared & _MAKER and shared <= _MAKER | _OF_MAKER | (a & b):
            yield one, other


def require_one_system_a_side(check: Check, read: Read) -> None:
    """With a system column, side A is that system's, and side B must be the same for all."""
    pair, system = check.panel.scale.pair, check.goal.system_column
    if system and terms_of(system) & (terms_of(pair[1]) - terms_of(pair[0])):
        system = None  # it names side B's
    for both in _naming_makers(check.dataset.columns, pair):
        # The last name is for empty cells.
        found = {column.name: categories(column).names[:-1] for column in read(both)}
        if mixed := [name for name in both if len(found[name]) > 1 and name != system]:
            held = " and ".join(f'"{name}" names {len(found[name]):,} systems' for name in mixed)
            raise InputError(
                f"No system can be called better, since a side is not the same system on every "
                f"row: column {held}. Load the rows of just two systems, with one always in "
                f"{quoted(pair[:1])} and the other in {quoted(pair[1:])}. The judges can still be "
                "calibrated on all rows."
            )
