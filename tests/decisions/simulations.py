"""Seeded simulations of intervals and tests. Each gives a share of runs, from 0 to 1."""

import math

import numpy as np
from scipy import signal, special, stats

import streammetrics as sm
from streammetrics.cli.gate import judge
from streammetrics.cli.gate_rules import Gate, MaxDrop
from streammetrics.results.summary import summarize
from streammetrics.results.views import Results
from tests.helpers import quietly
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


def error_quantile(q, rows, rows_per_user=1):
    """Of errors that are lognormal, and that a user's rows have half in common."""

    def draw(random):
        users = np.arange(rows) // rows_per_user
        logs = (random.normal(size=rows)[users] + random.normal(size=rows)) / math.sqrt(2)
        return np.zeros(rows), np.exp(logs), users if rows_per_user > 1 else None

    return sm.ErrorQuantile(q), math.exp(stats.norm.ppf(q)), draw


def zipf(size):
    return 1 / np.arange(1, size + 1) / (1 / np.arange(1, size + 1)).sum()


def noisy_labels(metric, score, shares, right, rows):
    """A label is kept with the chance `right`, and else drawn again. `score` takes the table."""
    table = right * np.diag(shares) + (1 - right) * np.outer(shares, shares)

    def draw(random):
        truth, others = random.choice(len(shares), (2, rows), p=shares)
        return truth, np.where(random.random(rows) < right, truth, others), None

    return metric, score(table), draw


def nmi(table):
    entropy = stats.entropy(table.sum(axis=0))
    return (2 * entropy - stats.entropy(table.ravel())) / entropy


def macro_f1(table):
    return (table.diagonal() / table.sum(axis=0)).mean()


def at_a_threshold(metric, true_value, rows=2000, positives=200):
    return metric, true_value, ranked(0.9, rows, positives)[2]


def time_series(random, rows=3000, block=100):
    """Errors that follow their predecessor with a correlation of 0.8, keyed by blocks."""
    errors = signal.lfilter([1], [1, -0.8], random.normal(size=rows))
    return np.zeros(rows), errors, np.arange(rows) // block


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
    "Mean error of a time series, 30 blocks as keys": (sm.MeanError(), 0, time_series),
    "Median error, 200 rows": error_quantile(0.5, 200),
    "99th percentile of errors, 1,000 rows": error_quantile(0.99, 1000),
    "90th percentile of errors, 100 users of 20 rows": error_quantile(0.9, 2000, 20),
    "NMI of 20 classes, 2,000 rows": noisy_labels(
        sm.NormalizedMutualInfo(), nmi, np.full(20, 0.05), 0.5, 2000
    ),
    "Macro F1 of 100 Zipf classes, 1,000 rows": noisy_labels(
        sm.F1(average="macro"), macro_f1, zipf(100), 0.7, 1000
    ),
    "Recall at an FPR of 1%, 200 positives in 2,000": at_a_threshold(
        sm.RecallAtFPR(0.01), stats.norm.cdf(separation(0.9) + stats.norm.ppf(0.01))
    ),
    "Kolmogorov-Smirnov, 200 positives in 2,000": at_a_threshold(
        sm.KolmogorovSmirnov(), 2 * stats.norm.cdf(separation(0.9) / 2) - 1
    ),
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


def weighted_coverage(runs, rows=1000):
    """Of an accuracy of 0.8 under lognormal importance weights: Wilson's, and the jackknife's."""

    def trial(random):
        weights = random.lognormal(0, 1.5, rows)
        batch = np.ones(rows, int), random.random(rows) < 0.8, weights / weights.mean()
        metrics = sm.Accuracy(), sm.Jackknife(sm.Accuracy())
        intervals = (quietly(metric.update(*batch).interval) for metric in metrics)
        return [low <= 0.8 <= high for low, high in intervals]

    return share(runs, trial)


def gap_coverage(runs, gap, rows=2000, groups=5):
    """Of the gap in selection rates, where one group's is that much above the others' 0.3."""
    group = np.arange(rows) % groups

    def trial(random):
        selected = random.random(rows) < 0.3 + gap * (group == 0)
        parity = sm.Jackknife(sm.DemographicParity()).update(selected, selected, group=group)
        low, high = parity.interval()
        return low <= gap <= high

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


def zipf_users(random, is_better, rows=10_000):
    """Each model suits each of 1,000 users differently, and the busiest brings 13% of the rows."""
    users, shared = random.choice(1000, rows, p=zipf(1000)), random.normal(size=rows)
    right = {
        model: 0.8 * shared
        + 0.4 * random.normal(size=1000)[users]
        + 0.45 * random.normal(size=rows)
        < stats.norm.ppf(accuracy)
        for model, accuracy in zip(MODELS, (0.8, 0.8 + 0.1 * is_better), strict=True)
    }
    return np.ones(rows, int), right, users, mcnemar_p_value(*right.values())


def two_forecasters(random, is_better, rows=1000):
    shared = random.normal(size=rows)
    errors = {
        model: scale * np.exp(0.8 * shared + 0.6 * random.normal(size=rows))
        for model, scale in zip(MODELS, (1, 1 - 0.2 * is_better), strict=True)
    }
    samples = random.integers(rows, size=(200, rows))
    old, new = (np.quantile(each[samples], 0.9, axis=1) for each in errors.values())
    return np.zeros(rows), errors, None, 2 * min((new <= old).mean(), (new >= old).mean())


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
    "Accuracy, 1,000 users of Zipf activity (McNemar)": (sm.Accuracy(), zipf_users),
    "90th percentile, 1,000 rows (paired bootstrap)": (sm.ErrorQuantile(0.9), two_forecasters),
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


def passed_gates(runs, positives, *, is_worse, rows=None):
    """How often `--max-drop 0.01` passes a model that is as good, or that has lost 0.024 of AUC.

    The worse model scores one positive in twenty as it would a negative.
    """
    rows = rows or 50 * positives

    def trial(random):
        truth = classes(rows, positives, random)
        old = random.normal(separation(0.98) * truth)
        is_missed = truth & (random.random(rows) < 0.05 * is_worse)
        new = np.where(is_missed, random.normal(size=rows), old + random.normal(0, 0.05, rows))
        models = sm.Comparison(sm.ROCAUC(), MODELS).update(truth, {"old": old, "new": new})
        return judge(
            summarize(Results(models), None), Gate({"roc_auc": MaxDrop(0.01, True)}, [])
        ).passed

    return share(runs, trial)


def broken_segment(runs, rows, accuracy):
    """One of 100 segments falls from an accuracy of 0.99. Is it flagged, and is any other?"""
    groups = np.repeat(np.arange(100), rows)

    def trial(random):
        right = random.random(len(groups)) < np.where(groups == 0, accuracy, 0.99)
        return _flags(sm.Grouped(sm.Accuracy()).update(np.ones_like(groups), right, group=groups))

    return share(runs, trial)


def doubled_errors(runs, rows=200, segments=100):
    """One segment's MAE doubles, and another has one huge error."""
    groups = np.repeat(np.arange(segments), rows)

    def trial(random):
        errors = random.exponential(np.where(groups == 0, 2, 1))
        errors[-1] = 1e6
        mae = sm.Grouped(sm.Jackknife(sm.MAE(), 32))
        return _flags(mae.update(np.zeros(len(groups)), errors, group=groups))

    return share(runs, trial)


def _flags(grouped):
    flagged = {record["group"] for record in sm.worse_segments(grouped) if record["flagged"]}
    return 0 in flagged, bool(flagged - {0})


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
