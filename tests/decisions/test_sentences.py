"""The words of an explanation, for rows that have no noise."""

import pytest

import streammetrics as sm
from streammetrics.decisions.phrases import counted, from_to, listed
from tests.decisions.change_simulations import day_names

STEADY, FALLING, RISING = [180] * 8, [180] * 4 + [100] * 4, [100] * 4 + [180] * 4


def shops(metric, **hits_of_200):
    state = sm.Grouped(metric)
    for shop, series in hits_of_200.items():
        for day, hits in zip(day_names(8), series, strict=True):
            state.update([1] * 200, [1] * hits + [0] * (200 - hits), group=[(day, shop)] * 200)
    return state


@pytest.mark.parametrize(
    ("series", "text"),
    [
        (
            [FALLING, STEADY],
            "Accuracy fell from 0.90 to 0.70 on 5 June. It fell in a. "
            "No fall was shown in the other shop.",
        ),
        (
            [RISING, STEADY],
            "Accuracy rose from 0.70 to 0.90 on 5 June. "
            "No fall was shown in either of the two shops.",
        ),
        (
            [STEADY] * 3,
            "No change was shown in Accuracy over these 8 days. "
            "No fall was shown in any of the three shops.",
        ),
        (
            [STEADY],
            "No change was shown in Accuracy over these 8 days. No fall was shown in the shop.",
        ),
        (
            [FALLING, RISING],
            "No change was shown in Accuracy over these 8 days. "
            "It fell in a (from 0.90 to 0.50 on 5 June). No fall was shown in the other shop.",
        ),
    ],
)
def test_the_total_and_the_segments(series, text):
    state = shops(sm.Accuracy(), **dict(zip("abc", series, strict=False)))
    assert str(sm.explain(state, key_names=["day", "shop"])) == text


def test_of_two_equally_certain_falls_the_larger_comes_first():
    state = shops(sm.MAE(), a=[180] * 4 + [160] * 4, b=FALLING, c=STEADY)
    assert [record["group"] for record in sm.explain(state).segments] == ["b", "a", "c"]


def test_an_hour_that_comes_once_needs_no_offset():
    state = sm.Grouped(sm.Accuracy())
    for hour, hits in enumerate(FALLING):
        right = [1] * hits + [0] * (200 - hits)
        state.update([1] * 200, right, group=f"2026-06-01T{hour:02}:00+02:00")
    assert str(sm.explain(state)) == "Accuracy fell from 0.90 to 0.50 at 04:00 on 1 June."


@pytest.mark.parametrize(
    ("before", "after", "text"),
    [
        (0.9012, 0.9034, "from 0.901 to 0.903"),
        (0.5, 0.0123, "from 0.500 to 0.012"),
        (0, -2.54, "from 0.0 to -2.5"),
        (12_345.6, 23_456.7, "from 12,346 to 23,457"),
        (1.234e-7, 5.678e-7, "from 1.23e-07 to 5.68e-07"),
        (1.0001e13, 1.0002e13, "from 1.0001e+13 to 1.0002e+13"),
    ],
)
def test_two_values_have_the_digits_that_tell_them_apart(before, after, text):
    assert from_to(before, after) == text


def test_plurals_and_lists():
    nouns = {"city": 2, "day": 10, "branch": 11, "sales": 3, "shop": 1}
    assert [counted(count, noun) for noun, count in nouns.items()] == [
        *("two cities", "ten days", "11 branches", "three sales", "one shop")
    ]
    assert [listed("abcdefg"[:count]) for count in (1, 2, 5, 7)] == [
        *("a", "a and b", "a, b, c, d and e", "a, b, c, d, e and 2 more")
    ]


def test_a_segments_p_value_is_halved_only_if_its_date_was_not_sought():
    """Of 199 series without a change, none shows so clean a step, which makes 1 in 200."""
    hits = [180] * 12 + [100] * 12
    state = sm.Grouped(sm.MAE())
    for day, own in zip(day_names(24), hits, strict=True):
        state.update([0, 0], [own, -own + 280], group=[(day, "a"), (day, "b")])
    assert sm.explain(state).segments[0]["p_value"] == 1 / 200
    assert sm.explain(state, "2026-06-13").segments[0]["p_value"] == 1 / 400


def test_a_fall_within_a_segments_daily_noise_is_not_blamed_on_it():
    state = shops(sm.Accuracy(), a=FALLING, b=[200, 120, 200, 120, 170, 90, 170, 90])
    assert str(sm.explain(state, "2026-06-05")).endswith(
        "It fell in a. A fall in b is within the noise between days."
    )


@pytest.mark.parametrize(("days", "is_named"), [(1, False), (2, True)])
def test_a_segment_is_undefined_since_a_day_only_if_chance_would_not_do_that(days, is_named):
    """After n days with positives, Laplace's rule gives one without them a chance of 1/(n + 2)."""
    state = sm.Grouped(sm.Recall())
    for position, day in enumerate(day_names(10 + days)):
        state.update([1, position < 10], [1, 1], group=[(day, "a"), (day, "b")])
    assert ("It has been undefined in b since 11 June." in str(sm.explain(state))) == is_named


def test_a_segment_that_began_at_the_change_is_new_and_not_tested():
    state = sm.Grouped(sm.MAE())
    for position, day in enumerate(day_names(16)):
        names = "ab" if position >= 8 else "a"
        state.update(
            [0] * len(names), [1, 5 + position][: len(names)], group=[(day, n) for n in names]
        )
    assert "New since then: b." in str(sm.explain(state, "2026-06-09"))
