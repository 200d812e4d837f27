import pytest
from scipy import stats

from streammetrics.metrics.counting import binomial, hypergeometric

CASES = [
    *(
        (binomial(trials, chance), stats.binom(trials, chance))
        for trials in (1, 30, 5000, 10**8)
        for chance in (1e-7, 0.01, 0.4, 0.999)
    ),
    *(
        (hypergeometric(*counts), stats.hypergeom(*counts))
        for counts in [(10, 9, 4), (3000, 37, 30), (50_000, 20_000, 7000), (40, 0, 5)]
    ),
]


@pytest.mark.parametrize(("ours", "scipys"), CASES)
def test_tails_and_quantiles_are_scipys(ours, scipys):
    for share in (1e-9, 0.025, 0.55, 0.975):
        count = int(scipys.ppf(share))
        assert ours.quantile(share) == count
        assert ours.at_most(count) == pytest.approx(scipys.cdf(count), rel=1e-6)
        assert ours.at_least(count + 2) == pytest.approx(scipys.sf(count + 1), rel=1e-6)
