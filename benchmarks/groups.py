"""Hold the intervals to the truth where rows come in groups, with the groups named and without.

python -m benchmarks.groups [--repeats 200]
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.output import print_table
from kappalab.calc.codes import SIDE_A, SIDE_B, Codes, Mask, only
from kappalab.calc.context import Context, Slicing
from kappalab.calc.estimation.matrices import Floats
from kappalab.calc.findings import Findings
from kappalab.domain import Aggregate, Estimate, Undefined
from kappalab.scales import PAIRWISE, parse

N_ROWS, N_SLICES = 1000, 4
PASSES, ERRORS, BY_POSITION = 0.7, 0.15, 0.2
CLASSES = parse("a,b,c")
FIGURES = ("kappa", "pass rate", "slice", "class", "position bias", "length bias", "no false flag")


@dataclass(frozen=True)
class Design:
    size: int  # of a group
    likeness: float  # the correlation of two rows of one group, in their labels and their errors
    n_labels: int
    whole_groups: bool  # else rows are labelled one by one, at random


DESIGNS = (
    Design(10, 0.3, 100, True),
    Design(10, 0.3, 300, True),
    Design(5, 0.7, 100, True),
    Design(20, 0.1, 200, False),
    Design(10, 0, 300, True),
)


def _holds(found: Estimate | Undefined, truth: float) -> float:
    """NaN where no interval is given."""
    return np.nan if isinstance(found, Undefined) else found.low <= truth <= found.high


def _true_kappa() -> float:
    judged = PASSES * (1 - ERRORS) + (1 - PASSES) * ERRORS
    return 1 - ERRORS / (PASSES * (1 - judged) + (1 - PASSES) * judged)


def run(design: Design, seed: int, are_named: bool) -> list[float]:
    """For each of `FIGURES`, the share of its intervals that hold. Slices are made of whole groups
    and do not differ, and no judge goes by length."""
    rng, groups = np.random.default_rng(seed), np.arange(N_ROWS) // design.size
    n_groups, named = N_ROWS // design.size, groups if are_named else None

    def happens(chance: float) -> Mask:
        """Each group has a chance of its own, from a beta distribution."""
        firmness = 1 / max(design.likeness, 1e-9) - 1
        own = rng.beta(chance * firmness, (1 - chance) * firmness, n_groups)
        return rng.random(N_ROWS) < own[groups]

    def sides(is_a: Mask) -> Codes:
        return np.where(is_a, SIDE_A, SIDE_B).astype(np.int8)

    order = np.arange(N_ROWS) if design.whole_groups else rng.permutation(N_ROWS)

    def findings(verdicts: np.ndarray, truth: np.ndarray, context: Context) -> Findings:
        labels = only(truth.astype(np.int8), order < design.n_labels)
        return Findings({"j": verdicts.astype(np.int8)}, labels, Aggregate.MAJORITY, context)

    truth, errs = happens(PASSES), happens(ERRORS)
    slicings = {"s": Slicing(groups % N_SLICES, list(map(str, range(N_SLICES))))}
    plain = findings(truth ^ errs, truth, Context(groups=named, slicings=slicings))
    slices = [part for _, part in plain.slices["s"]]

    kinds = np.where(happens(1 / 3), 2, happens(1 / 2))
    classes = findings((kinds + errs) % 3, kinds, Context(scale=CLASSES, groups=named)).by_class()

    is_a, goes_first = happens(0.5), happens(BY_POSITION)
    orders = np.array([sides(is_a ^ errs | goes_first), sides((is_a ^ errs) & ~goes_first)])
    longer = sides(np.full(N_ROWS, True))
    context = Context(scale=PAIRWISE, groups=named, orders={"j": orders}, longer=longer)
    bias = findings(sides(is_a ^ errs), sides(is_a), context).biases["j"]
    return [
        _holds(plain.kappa(), _true_kappa()),
        _holds(plain.whole_table.pass_rate, float(truth.mean())),
        np.nanmean([_holds(part.figures.agreement, 1 - ERRORS) for part in slices]),
        np.nanmean([_holds(each.recall, 1 - ERRORS) for each in classes]),
        _holds(bias.first_position_lead, BY_POSITION),
        _holds(bias.longer_lead, 0),
        not any(part.flag for part in slices),
    ]


def held(design: Design, repeats: int, are_named: bool) -> Floats:
    return np.nanmean([run(design, seed, are_named) for seed in range(repeats)], axis=0)


def coverage(repeats: int) -> Iterator[Sequence[str]]:
    yield "rows a group", "correlation", "labels", "groups named", *FIGURES
    for design in DESIGNS:
        labels = f"{design.n_labels}, {'whole groups' if design.whole_groups else 'at random'}"
        for are_named in (False, True):
            shares = (f"{share:.3f}" for share in held(design, repeats, are_named))
            named = "yes" if are_named else "no"
            yield str(design.size), f"{design.likeness:g}", labels, named, *shares


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=200)
    print_table("Rows in groups", coverage(parser.parse_args().repeats))


if __name__ == "__main__":
    main()
