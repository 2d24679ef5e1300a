"""Which rows to label next, and the weights that undo that choice."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from kappalab.calc.codes import PENDING, Codes, decided, differ, nothing
from kappalab.calc.estimation.matrices import Floats, Ints
from kappalab.calc.estimation.patterns import complete, find_patterns
from kappalab.domain import PASS_FAIL, Scale

# The kinds of row: no verdict, agreed high, agreed low, disputed but mostly high, other disputed.
_INTEREST = np.array([0, 1, 1, 2, 2])
_AT_RANDOM = 0.5  # the share of the queue that takes no notice of verdicts
_RAREST = 0.005  # a rarer kind is favoured no further, or its few rows would come in a burst
_KIND_LABELS = 5  # how many of a pattern's own labels its kind's share of labels is worth
_DECOYS_EACH, _FEWEST_DECOYS = 2, 8
_LOPSIDED = 3.3  # standard errors; a random sample strays this far about once in 300 times


def _kinds(judges: Iterable[Codes], n_rows: int, scale: Scale) -> Ints:
    """High and low are the halves of the scale. Grades within a quarter of it are no dispute."""
    n_high, n_low = np.zeros((2, n_rows), np.int16)
    least, most = np.full(n_rows, scale.size, np.uint8), nothing(n_rows)
    for verdicts in judges:
        given, is_high = decided(verdicts), verdicts >= scale.size // 2
        n_high += is_high
        n_low += given & ~is_high
        np.minimum(least, verdicts.astype(np.uint8), out=least)  # unsigned, none is the highest
        np.maximum(most, verdicts, out=most)
    is_disputed = most - least > ((scale.size - 1) // 4 if scale.is_graded else 0)
    kinds = np.where(is_disputed, 3, 1) + (n_low >= n_high)
    return np.where(decided(most), kinds, 0)


def most_informative(
    order: Ints, judges: Iterable[Codes], labels: Codes, count: int, scale: Scale = PASS_FAIL
) -> list[int]:
    """The next positions to label: stratified sampling that favours disputed and rare verdicts.

    Each turn draws a kind of row by lot, so there is no rhythm, and takes that kind's next row in
    the random `order`. A turn's lot is fixed by how many rows are done, so labelling the first
    row leaves the others in place. What a label says plays no part, nor does a judge
    that is pending on any row.
    """
    waiting = order[~decided(labels)[order]]
    if not len(waiting):
        return []
    kinds = _kinds(complete(judges), len(labels), scale)
    shares = np.bincount(kinds, minlength=len(_INTEREST)) / len(kinds)
    interest = _INTEREST * (shares > 0)
    favour = interest / max(interest.sum(), 1) / np.maximum(shares, _RAREST)
    chance = _AT_RANDOM + (1 - _AT_RANDOM) * favour

    kinds = kinds[waiting]
    lines = [waiting[kinds == kind] for kind in range(len(_INTEREST))]
    n_done = len(order) - len(waiting)
    lots = np.random.default_rng(order[:8]).random(n_done + min(count, len(waiting)))[n_done:]
    positions = []
    for lot in lots:
        bounds = np.cumsum(chance * [len(line) for line in lines])
        kind = int(np.searchsorted(bounds, lot * bounds[-1], side="right"))
        positions.append(int(lines[kind][0]))
        lines[kind] = lines[kind][1:]
    return positions


def opposed(judges: Iterable[Codes], labels: Codes) -> Ints:
    """The labelled rows where every judge that has seen the row gave another verdict."""
    rows = np.flatnonzero(decided(labels))
    every, some = np.full(len(rows), True), np.full(len(rows), False)
    for verdicts in judges:
        against = differ(verdicts[rows], labels[rows])
        every &= against | (verdicts[rows] == PENDING)
        some |= against
    found: Ints = rows[every & some]
    return found


def blind_recheck(judges: Iterable[Codes], labels: Codes) -> list[int]:
    """The `opposed` rows, shuffled among twice as many other labelled rows.

    Give it the labels as they stood before the recheck, and the list stays the same throughout.
    """
    suspects = opposed(judges, labels)
    if not len(suspects):
        return []
    pick, shuffle = np.random.default_rng(0).random((len(labels), 2)).T
    others = np.setdiff1d(np.flatnonzero(decided(labels)), suspects)
    decoys = others[np.argsort(pick[others])][: max(_DECOYS_EACH * len(suspects), _FEWEST_DECOYS)]
    rows = np.concatenate([suspects, decoys])
    return [int(row) for row in rows[np.argsort(shuffle[rows])]]


def is_lopsided(judges: Sequence[Codes], labels: Codes, scale: Scale = PASS_FAIL) -> bool:
    """Whether the labelled rows are clearly no random sample, going by the verdicts.

    It is a z-test, with the finite population correction, of how many of them the judges agree
    to be high, agree to be low, or dispute.
    """
    labelled = decided(labels)
    n, size = int(np.count_nonzero(labelled)), len(labels)
    if not judges or not 0 < n < size:
        return False
    kinds = _kinds(judges, size, scale)
    for kind in (kinds == 1, kinds == 2, kinds > 2):
        share = np.count_nonzero(kind) / size
        spread = math.sqrt(n * share * (1 - share) * (size - n) / (size - 1))
        if abs(np.count_nonzero(kind & labelled) - n * share) - 1 > _LOPSIDED * spread:
            return True
    return False


def row_weights(
    judges: Iterable[Codes], labels: Codes, scale: Scale = PASS_FAIL, so_far: Floats | None = None
) -> Floats:
    """How many rows each labelled row stands for, and 0 for the others.

    This is inverse probability weighting. A pattern's chance of being labelled is its own share of
    labelled rows, shrunk towards that of its kind, and each kind's weights add up to its rows. It
    assumes that rows were chosen by the verdicts of `judges` alone, dropped ones included, but for
    what the weights `so_far` undo. Only the rest is then made up for.
    """
    patterns = find_patterns(complete(judges), labels)
    kinds = _kinds(patterns.verdicts, len(patterns.n_rows), scale)
    rows, n_labels = np.flatnonzero(decided(labels)), patterns.n_labels
    if so_far is not None:
        so_far = so_far / so_far[rows].mean()
        n_labels = patterns.count(rows, so_far)

    def of_kind(amounts: Floats | Ints) -> Floats:
        return np.maximum(np.bincount(kinds, amounts)[kinds], 1.0)

    rows_a_label = of_kind(patterns.n_rows) / of_kind(n_labels)
    weights = (patterns.n_rows + _KIND_LABELS * rows_a_label) / (n_labels + _KIND_LABELS)
    weights *= of_kind(patterns.n_rows) / of_kind(weights * n_labels)
    return (
        np.where(decided(labels), weights[patterns.of_row], 0.0)
        if so_far is None
        else so_far * weights[patterns.of_row]
    )
