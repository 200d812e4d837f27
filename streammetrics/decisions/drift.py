"""Whether values are distributed as they were in a reference sample."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

from streammetrics.core.accumulator import Accumulator
from streammetrics.core.checks import number
from streammetrics.core.metric import Metric
from streammetrics.core.readings import has_fractional_weights
from streammetrics.core.settings import checked
from streammetrics.decisions.divergences import jensen_shannon, stability_index, stability_p_value
from streammetrics.decisions.drift_bins import (
    Binned,
    bin_categories,
    bin_numbers,
    require_same_categories,
)
from streammetrics.decisions.nesting import Found, Path, find, require_same_keys, split_by
from streammetrics.decisions.rare_events import LEVEL, Rate, any_changed
from streammetrics.errors import SettingError, WeightWarning, warn
from streammetrics.metrics.values import Categories, Distribution
from streammetrics.plots.distributions import draw_shares
from streammetrics.tree.composite import levels_of, nested
from streammetrics.values.scalars import UnusableValueError, is_scalar

SIGNIFICANCE = 0.05
TOLERANCE, HIGHEST_TOLERANCE = 0.1, 100

Reason: TypeAlias = Literal["distribution", "tails", "unseen", "missing"]
REASONS: tuple[Reason, ...] = get_args(Reason)

_UNEVEN_WEIGHTS = (
    "drift's tests count every row equally, but these have uneven, fractional weights, so it "
    "may raise false alarms. Gather both samples without weights."
)


class DriftFields(NamedTuple):
    psi: float
    ks: float
    jensen_shannon: float
    wasserstein: float
    unseen: float
    p_value: float
    drifted: bool


class Drift(DriftFields):
    """How far the current values are from the reference, and whether that is beyond doubt.

    `ks` and `wasserstein` are NaN for categories. `unseen` is the share of the current rows that
    lie outside the reference's range, or in categories that it lacks. `drifted` means that there
    are `reasons`. `p_value` is the PSI's alone.
    """

    # These are no fields, so that they are neither unpacked nor compared.
    _binned: Binned | None = None
    _missing_rate: Rate | None = None

    missing: tuple[float, float] = (math.nan, math.nan)
    """The shares of the reference's rows and of the current ones that lack a value."""

    @cached_property
    def reasons(self) -> tuple[Reason, ...]:
        """The tests that found a change: "distribution", "tails", "unseen" or "missing"."""
        return ("distribution",) if self.drifted else ()  # unless `drift` has set them

    def plot(self, ax: Any = None) -> Any:
        """Draw both samples' shares of the bins that were tested, and return the axes."""
        if self._binned is None:
            raise SettingError("This Drift has no bins to draw. Plot the one that drift() gave.")
        title = f"PSI {self.psi:.3g}, p = {self.p_value:.2g}: {verdict_of(self)}"
        return draw_shares(ax, self._binned.names, self._binned.counts, title)


def verdict_of(drift: Drift) -> str:
    if math.isnan(drift.p_value):
        return "not tested"
    return f"drifted ({', '.join(drift.reasons)})" if drift.drifted else "no drift shown"


def drift(
    reference: Accumulator,
    current: Accumulator,
    *,
    tolerance: float = TOLERANCE,
    tests: Iterable[Reason] = REASONS,
) -> Any:
    """Test whether the current values differ from the reference's, in any of four ways.

    "distribution": the population stability index (PSI) exceeds `tolerance`. "tails": far values or
    a rare category have tripled, or fallen under a third. "unseen": many rows are in new
    categories. "missing": missing values have tripled, or fallen under a third.

    Both are a `Distribution` or both are `Categories`. It gives a `Drift`, or for wrapped ones
    dicts of them, nested as the result is.

    >>> reference = Distribution().update(range(1000))
    >>> drift(reference, Distribution().update(range(5, 1005))).drifted
    False
    >>> drift(reference, Distribution().update(range(500, 1500))).drifted
    True
    """
    each = drifts(reference, current, tolerance=tolerance, tests=tests)
    return nested(levels_of(current), each)


def drifts(
    reference: Accumulator,
    current: Accumulator,
    *,
    tolerance: float = TOLERANCE,
    tests: Iterable[Reason] = REASONS,
    by_name: bool = True,
) -> Iterator[tuple[Path, Drift]]:
    """Each `Drift` of `drift`, with a path such as `{"group": "fr", "metric": "distribution"}`.

    Without `by_name`, the only sample on each side is paired, in a `Collection` or not.
    """
    tolerance = checked("tolerance", tolerance, number(0, HIGHEST_TOLERANCE))
    tests = checked("tests", tests, _test_names)
    before = find("reference", reference, Distribution, Categories)
    now = find("current", current, Distribution, Categories)
    if not by_name and len(before.templates) == len(now.templates) == 1:
        before, now = (found._replace(is_collection=False) for found in (before, now))
    _require_alike(before, now)
    return _each_drift(before, now, tolerance, tests)


def _test_names(given: Any) -> list[Reason]:
    names = [given] if is_scalar(given) else list(given)
    if not (names and all(name in REASONS for name in names)):
        raise UnusableValueError(f"but it must list some of {', '.join(map(repr, REASONS))}.")
    return [name for name in REASONS if name in names]


def _each_drift(
    before: Found, now: Found, tolerance: float, tests: Iterable[Reason]
) -> Iterator[tuple[Path, Drift]]:
    for place in sorted(before.by_place | now.by_place):
        path = dict(zip(now.levels, place, strict=True))
        for old_name, name in _paired_names(before, now):
            pair = before.at(path, old_name), now.at(path, name)
            require_same_categories(*pair)
            yield path | {"metric": name}, drift_between(*pair, tolerance, tests)


def drift_between(
    reference: Metric,
    current: Metric,
    tolerance: float = TOLERANCE,
    tests: Iterable[Reason] = REASONS,
) -> Drift:
    """Of two plain samples. Categories that are numbers on one side only are compared as text."""
    bin_rows = bin_numbers if isinstance(reference, Distribution) else bin_categories
    skipped = [reference.skipped, current.skipped]
    binned = bin_rows(reference, current).with_bin("(skipped)", skipped)
    before, now = binned.counts
    unseen = min(float(binned.unseen_rows / now.sum()), 1.0) if now.any() else math.nan
    psi = distance = p_value = math.nan
    if before.any() and now.any():
        psi, distance = stability_index(before, now), jensen_shannon(before, now)
        p_value = stability_p_value(before, now, tolerance)
    if binned.has_uneven_weights and any(map(has_fractional_weights, (reference, current))):
        warn(WeightWarning(_UNEVEN_WEIGHTS))
    n, m = (side.count + side.skipped for side in (reference, current))
    rate = Rate(reference.skipped, n, current.skipped, m)
    found = _changes_found(binned, p_value, rate, among=1)
    reasons = tuple(name for name in tests if found[name])
    result = Drift(psi, binned.ks, distance, binned.wasserstein, unseen, p_value, bool(reasons))
    missing = reference.skipped / n if n else math.nan, current.skipped / m if m else math.nan
    vars(result).update(_binned=binned, _missing_rate=rate, reasons=reasons, missing=missing)
    return result


def stands_out(drift: Drift, among: int) -> bool:
    """Whether it drifted at a level that holds for so many tests together (Bonferroni)."""
    binned, rate = vars(drift)["_binned"], vars(drift)["_missing_rate"]
    return drift.drifted and any(_changes_found(binned, drift.p_value, rate, among).values())


def _changes_found(binned: Binned, p_value: float, missing: Rate, among: int) -> dict[Reason, bool]:
    return {
        "distribution": p_value < SIGNIFICANCE / among,
        "tails": any_changed(binned.tail_rates, LEVEL / among),
        "unseen": binned.unseen_p_value < LEVEL / among,
        "missing": any_changed([missing], LEVEL / among),
    }


def _paired_names(before: Found, now: Found) -> list[tuple[str, str]]:
    """Only a collection's members go by name: a user's subclass has a name of its own."""
    old_names = now.templates if now.is_collection else before.templates
    return list(zip(old_names, now.templates, strict=True))


def _require_alike(before: Found, now: Found) -> None:
    if before.levels != now.levels:
        raise SettingError(
            f"reference is {split_by(before.levels)}, but current is {split_by(now.levels)}. "
            "Wrap them alike, or pass overall() or one part, as in current[group]."
        )
    if _contents(before) != _contents(now):
        raise SettingError(
            f"reference is {_contents(before)}, but current is {_contents(now)}. "
            "Make both with empty() from one template."
        )
    require_same_keys(before, now)


def _contents(found: Found) -> str:
    kinds = {
        name: "Distribution" if isinstance(template, Distribution) else "Categories"
        for name, template in sorted(found.templates.items())
    }
    return f"a Collection with {kinds}" if found.is_collection else f"a {kinds.popitem()[1]}"
