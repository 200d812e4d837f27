"""Whether values are distributed as they were in a reference sample."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from streammetrics.core.accumulator import Accumulator
from streammetrics.core.checks import number
from streammetrics.core.metric import Metric
from streammetrics.core.settings import checked
from streammetrics.decisions.divergences import jensen_shannon, stability_index, stability_p_value
from streammetrics.decisions.drift_bins import Binned, bin_categories, bin_numbers
from streammetrics.decisions.nesting import Found, Path, find, require_same_keys, split_by
from streammetrics.errors import SettingError
from streammetrics.metrics.values import Categories, Distribution
from streammetrics.plots.distributions import draw_shares
from streammetrics.wrappers.composite import levels_of, nested

SIGNIFICANCE = 0.05
HIGHEST_TOLERANCE = 100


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
    lie outside the reference's range, or in categories that it lacks.
    """

    _binned: Binned | None = None  # no field, so that it is neither unpacked nor compared

    def plot(self, ax: Any = None) -> Any:
        """Draw both samples' shares of the bins that were tested, and return the axes."""
        if self._binned is None:
            raise SettingError("This Drift has no bins to draw. Plot the one that drift() gave.")
        verdict = "drifted" if self.drifted else "no drift shown"
        title = f"PSI {self.psi:.3g}, p = {self.p_value:.2g}: {verdict}"
        return draw_shares(ax, self._binned.names, self._binned.counts, title)


def drift(reference: Accumulator, current: Accumulator, *, tolerance: float = 0.1) -> Any:
    """Test whether the population stability index (PSI) of two samples exceeds `tolerance`.

    Both are a `Distribution` or both are `Categories`. It gives a `Drift`, or for wrapped ones
    dicts of them, nested as the result is.

    >>> reference = Distribution().update(range(1000))
    >>> drift(reference, Distribution().update(range(50, 1050))).drifted
    False
    >>> drift(reference, Distribution().update(range(500, 1500))).drifted
    True
    """
    each = drifts(reference, current, tolerance=tolerance)
    return nested(levels_of(current), each)


def drifts(
    reference: Accumulator, current: Accumulator, *, tolerance: float = 0.1, by_name: bool = True
) -> Iterator[tuple[Path, Drift]]:
    """Each `Drift` of `drift`, with a path such as `{"group": "fr", "metric": "distribution"}`.

    Without `by_name`, the only sample on each side is paired, in a `Collection` or not.
    """
    tolerance = checked("tolerance", tolerance, number(0, HIGHEST_TOLERANCE))
    before = find("reference", reference, Distribution, Categories)
    now = find("current", current, Distribution, Categories)
    if not by_name and len(before.templates) == len(now.templates) == 1:
        before, now = (found._replace(is_collection=False) for found in (before, now))
    _require_alike(before, now)
    return _each_drift(before, now, tolerance)


def _each_drift(before: Found, now: Found, tolerance: float) -> Iterator[tuple[Path, Drift]]:
    for place in sorted(before.by_place | now.by_place):
        path = dict(zip(now.levels, place, strict=True))
        for old_name, name in _paired_names(before, now):
            pair = before.at(path, old_name), now.at(path, name)
            yield path | {"metric": name}, _between(*pair, tolerance)


def _between(reference: Metric, current: Metric, tolerance: float) -> Drift:
    bin_rows = bin_numbers if isinstance(reference, Distribution) else bin_categories
    skipped = [reference.skipped, current.skipped]
    binned = bin_rows(reference, current).with_bin("(skipped)", skipped)
    before, now = binned.counts
    unseen = min(float(binned.unseen_rows / now.sum()), 1.0) if now.any() else math.nan
    psi = distance = p_value = math.nan
    if before.any() and now.any():
        psi, distance = stability_index(before, now), jensen_shannon(before, now)
        p_value = stability_p_value(before, now, tolerance)
    drifted = p_value < SIGNIFICANCE
    result = Drift(psi, binned.ks, distance, binned.wasserstein, unseen, p_value, drifted)
    vars(result)["_binned"] = binned
    return result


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
