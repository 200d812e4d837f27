"""Seeded simulations of intervals and tests. Each gives a share of runs, from 0 to 1."""

import math

import numpy as np
from scipy import special, stats

import streammetrics as sm
from tests.oracles import delong_p_value, mcnemar_p_value

MODELS = ["old", "new"]
WORDS = np.array([f"w{number}" for number in range(300)])


def share(runs, trial):
    """The mean of what `trial(random)` gives."""
    random = np.random.default_rng(0)
    return np.mean([trial(random) for _ in range(runs)], axis=0)


def separation(auc):
    return math.sqrt(2) * stats.norm.ppf(auc)


def classes(rows, positives, random):
    return random.permutation(rows) < positives


def ranked(auc, rows, positives):
    def draw(random):
        truth = classes(rows, positives, random)
        return truth, random.normal(separation(auc) * truth), None

    return sm.ROCAUC(), auc, draw


def right_rows(random):
    return np.ones(100, int), random.random(100) < 0.98, None


def lognormal_errors(rows):
    return sm.RMSE(), math.e, lambda random: (np.zeros(rows), random.lognormal(size=rows), None)


def users_rows(random):
    users = np.arange(1000) // 20
    return np.ones(1000, int), random.random(1000) < random.beta(4, 1, 50)[users], users


# A metric, its true value, and what draws truth, prediction and keys.
COVERAGE = {
    "AUC 0.8, 200 rows": ranked(0.8, 200, 100),
    "AUC 0.98, 200 rows": ranked(0.98, 200, 100),
    "AUC 0.95, 30 rows": ranked(0.95, 30, 15),
    "AUC 0.8, 10 positives in 1,000": ranked(0.8, 1000, 10),
    "AUC 0.95, 10 positives in 1,000": ranked(0.95, 1000, 10),
    "Accuracy 0.98, 100 rows": (sm.Accuracy(), 0.98, right_rows),
    "RMSE of lognormal errors, 30 rows": lognormal_errors(30),
    "RMSE of lognormal errors, 1,000 rows": lognormal_errors(1000),
    "Accuracy, 50 users of 20 rows": (sm.Accuracy(), 0.8, users_rows),
}


def coverage(case, runs, *, jackknife):
    metric, true_value, draw = COVERAGE[case]

    def trial(random):
        truth, prediction, keys = draw(random)
        if jackknife:
            low, high = sm.Jackknife(metric).update(truth, prediction, key=keys).interval()
        else:
            low, high = metric.empty().update(truth, prediction).interval()
        return low <= true_value <= high

    return share(runs, trial)


def two_rankers(rows, positives, gain, users=None):
    def draw(random, is_better):
        truth = classes(rows, positives, random)
        keys = None if users is None else np.arange(rows) % users
        shared, scores = random.normal(size=rows), {}
        for model, auc in zip(MODELS, (0.8, 0.8 + gain * is_better), strict=True):
            # Each model suits some users better than others.
            suits = 1 if users is None else random.normal(1, 0.37, users)[keys]
            noise = 0.8 * shared + 0.6 * random.normal(size=rows)
            scores[model] = noise + separation(auc) * suits * truth
        return truth, scores, keys, delong_p_value(truth, *scores.values())

    return sm.ROCAUC(), draw


def two_classifiers(random, is_better, rows=1000):
    shared = random.normal(size=rows)
    right = {
        model: 0.8 * shared + 0.6 * random.normal(size=rows) < stats.norm.ppf(accuracy)
        for model, accuracy in zip(MODELS, (0.8, 0.8 + 0.04 * is_better), strict=True)
    }
    return np.ones(rows, int), right, None, mcnemar_p_value(*right.values())


def two_translators(random, is_better):
    lengths, difficulty = random.integers(5, 16, 1000), random.beta(2, 5, 1000)
    words, sentence = random.choice(WORDS, lengths.sum()), np.repeat(np.arange(1000), lengths)

    def sentences(tokens):
        return [" ".join(each) for each in np.split(tokens, np.cumsum(lengths)[:-1])]

    texts, matches = {}, []
    for model, gain in zip(MODELS, (0, 0.016 * is_better), strict=True):
        right = random.random(len(words)) > difficulty[sentence] - gain
        texts[model] = sentences(np.where(right, words, "x"))
        matches.append(_ngram_matches(right, sentence))
    return sentences(words), texts, None, _bootstrap_p_value(matches, lengths, random)


def _ngram_matches(right, sentence):
    """For n from 1 to 4, in each sentence. A wrong word matches nothing."""
    runs, counts = right, []
    for n in range(1, 5):
        counts.append(np.bincount(sentence[n - 1 :], runs, 1000))
        runs = runs[:-1] & right[n:] & (sentence[n:] == sentence[:-n])
    return np.array(counts)


def _bootstrap_p_value(matches, lengths, random):
    samples = random.multinomial(1000, np.full(1000, 1e-3), 400).T.astype(float)
    totals = (lengths - np.arange(4)[:, None]) @ samples
    old, new = (stats.gmean(each @ samples / totals) for each in matches)
    return 2 * min((new <= old).mean(), (new >= old).mean())


# A metric, and what draws truth, predictions, keys and the p-value of the usual test.
PAIRED = {
    "AUC, 1,000 rows (DeLong)": two_rankers(1000, 500, 0.027),
    "AUC, 10 positives in 1,000 (DeLong)": two_rankers(1000, 10, 0.095),
    "AUC, 100 users of 20 rows (DeLong)": two_rankers(2000, 1000, 0.075, users=100),
    "Accuracy, 1,000 rows (McNemar)": (sm.Accuracy(), two_classifiers),
    "BLEU, 1,000 rows (paired bootstrap)": (sm.BLEU(), two_translators),
}


def rejections(case, runs, *, is_better):
    """Ours, and the usual test's."""
    metric, draw = PAIRED[case]

    def trial(random):
        truth, predictions, keys, p_value = draw(random, is_better)
        comparison = sm.Comparison(metric, MODELS).update(truth, predictions, key=keys)
        return comparison.differences()["new"].p_value < 0.05, p_value < 0.05

    return share(runs, trial)


def false_winners(runs, looks, rows_a_look):
    """How often equal models ever differ: by the anytime interval, and by the fixed one."""

    def trial(random):
        comparison, decided = sm.Comparison(sm.Accuracy(), MODELS), np.zeros(2, bool)
        for _ in range(looks):
            comparison.update(*two_classifiers(random, False, rows_a_look)[:2])
            for index in np.flatnonzero(~decided):
                _, low, high, _ = comparison.differences(anytime=not index)["new"]
                decided[index] = low > 0 or high < 0
        return decided

    return share(runs, trial)


def flagged_segments(runs, drop):
    """Of 100 segments of 50 to 2,000 rows, one of 500 has lost `drop` from an AUC of 0.85.

    Gives how often another is flagged, and how often one has p < 0.05. Then how often that one is
    flagged, and how often it is by a test that knows the healthy AUC and its variance.
    """
    groups = np.repeat(np.arange(100), [500, *np.geomspace(50, 2000, 99).astype(int)])
    separations = np.where(groups == 0, separation(0.85 - drop), separation(0.85))

    def trial(random):
        truth = random.random(len(groups)) < 0.3
        auc = sm.Grouped(sm.ROCAUC()).update(
            truth, random.normal(separations * truth), group=groups
        )
        records = {record["group"]: record for record in sm.worse_segments(auc)}
        broken = records.pop(0)
        return (
            any(record["flagged"] for record in records.values()),
            any(record["p_value"] < 0.05 for record in records.values()),
            broken["flagged"],
            _is_flagged_by_the_exact_test(auc, np.bincount(groups), np.bincount(groups, truth)),
        )

    return share(runs, trial)


def _is_flagged_by_the_exact_test(grouped, rows, positives, auc=0.85):
    edge = stats.norm.ppf(auc)
    of_one_row = auc - 2 * special.owens_t(edge, 3**-0.5) - auc**2  # for two normal classes
    variances = (auc * (1 - auc) + (rows - 2) * of_one_row) / positives / (rows - positives)
    p_values = stats.norm.cdf(list(grouped.result().values()), auc, np.sqrt(variances))
    return stats.false_discovery_control(p_values)[0] <= 0.05
