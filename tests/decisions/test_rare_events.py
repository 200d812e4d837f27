"""Where the tests for missing values, tails and rare categories begin to raise an alarm."""

import math

import numpy as np
import pytest
from scipy import stats

import streammetrics as sm
from streammetrics.decisions.rare_events import Rate, any_changed, tail_rates, unseen_p_value


@pytest.mark.parametrize(("rates", "level"), [(1, 0.01 / 4), (40, 0.01 / 40)])
def test_a_rate_must_triple_or_fall_to_a_third_beyond_doubt(rates, level):
    # The reference has twice the rows, so a tripled rate puts 3/5 of all cases in the new sample.
    now = np.arange(300)
    has_risen = stats.binom.sf(now - 1, now + 101, 3 / 5) < level
    has_fallen = stats.binom.cdf(now, now + 100, 1 / 7) < level / 2
    found = [any_changed([Rate(100, 2000, own, 1000)] * rates) for own in now.tolist()]
    assert found == (has_risen | has_fallen).tolist()


@pytest.mark.parametrize(("before", "reasons"), [(490, ("tails",)), (500, ())])
def test_a_category_is_rare_under_a_twentieth_of_the_reference(before, reasons):
    samples = (sm.Categories().update(np.arange(10_000) < rows) for rows in (before, 4000))
    assert sm.drift(*samples, tests="tails").reasons == reasons


def test_tails_are_the_last_thousandth_and_hundredth_on_either_side():
    before, now = np.ones(2500), np.arange(2500.0)
    tails = [now[:2], now[:24], now[-2:], now[-24:]]
    expected = [Rate(len(tail), 2500, tail.sum(), now.sum()) for tail in tails]
    assert tail_rates(np.array([before, now])) == expected


def test_categories_that_were_seen_once_make_room_for_new_ones():
    counts = np.array([[995, 2, 1, 1, 1, 0, 0], [480, 5, 0, 0, 1, 6, 8]])
    allowed = (4 + 2 * math.sqrt(4)) / 1000 + 0.01  # Three were seen once, and one more is granted.
    assert unseen_p_value(counts) == pytest.approx(stats.binom.sf(14 - 1, 500, allowed))
