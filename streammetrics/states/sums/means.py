"""Exact sums of a term for each row: merging, storage, and exact reading."""

import math
from fractions import Fraction
from typing import Self, TypeAlias

from streammetrics.states.stored import Count, parse, require
from streammetrics.states.sums._sums import (
    BrierTerms,
    ExactSum,
    RegressionTerms,
    ScoreTerms,
    TermSum,
)

PackedSum: TypeAlias = tuple[Count, bytes]

_MOST_BITS = 2098 + 63  # float64's range, times the largest total weight


def pack_sum(total: ExactSum) -> PackedSum:
    units = total.units
    zeros = (units & -units).bit_length() - 1 if units else 0
    odd = units >> zeros
    return zeros, odd.to_bytes(odd.bit_length() // 8 + 1, "little", signed=True)


def unpack_sum(packed: PackedSum) -> ExactSum:
    zeros, digits = packed
    odd = int.from_bytes(digits, "little", signed=True)
    require(zeros + odd.bit_length() <= _MOST_BITS, "a sum is too large")
    return ExactSum.from_units(odd << zeros)


def difference(total: ExactSum, part: ExactSum) -> ExactSum:
    return ExactSum.from_units(total.units - part.units)


def rounded(exact: Fraction) -> float:
    try:
        return float(exact)
    except OverflowError:
        return math.inf if exact > 0 else -math.inf


class Sum(TermSum):
    __slots__ = ()

    def exact_mean(self) -> Fraction:
        """The weighted mean as a fraction. There must be rows."""
        return Fraction(self.total.units, self.tally.units << (1074 - 64))

    def divided_by(self, other: "Sum") -> float:
        """The ratio of the two sums, rounded once; NaN if the other is 0."""
        divisor = other.total.units
        return rounded(Fraction(self.total.units, divisor)) if divisor else math.nan

    def can_subtract(self, other: Self) -> bool:
        weight = (self.tally.units - other.tally.units) / 2**64
        return self.is_possible(difference(self.total, other.total).over(weight))

    def dump(self) -> PackedSum:
        return pack_sum(self.total)

    def load(self, data: object) -> None:
        self.total.combine(unpack_sum(parse(data, PackedSum)), 1)
        require(self.is_possible(self.total.over(self.tally.weight)), "a mean is out of range")


class BrierSum(Sum, BrierTerms):
    """The squared gaps between a row's probabilities and its outcome, over all classes."""

    __slots__ = ()


class RegressionSum(Sum, RegressionTerms):
    """A term of the truth `y`, the prediction `p` and the error `e = p - y`."""

    __slots__ = ()


class ScoreSum(Sum, ScoreTerms):
    """A term of a label and its scores."""

    __slots__ = ()
