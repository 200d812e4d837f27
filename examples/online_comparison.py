"""Run two online models on river's Phishing stream, until it is clear which is better.

Labels come 50 rows late. The anytime interval may be looked at as often as one likes; a fixed one,
watched in the same way, would often name a winner between equal models.
"""

from river import datasets, linear_model, preprocessing, stream, tree

import streammetrics as sm

DELAY, LOOK_EVERY = 50, 50
MODELS = {
    "tree": tree.HoeffdingTreeClassifier(),
    "logistic": preprocessing.StandardScaler() | linear_model.LogisticRegression(),
}


def main() -> None:
    rows, comparison, waiting = datasets.Phishing(), sm.Comparison(sm.ROCAUC(), list(MODELS)), {}
    print(f"{'rows':>6}{'tree':>10}{'logistic':>10}{'gain from':>11}{'to':>8}")
    for row, features, label in stream.simulate_qa(rows, moment=None, delay=DELAY):
        if label is None:
            waiting[row] = {
                name: model.predict_proba_one(features).get(True, 0.5)
                for name, model in MODELS.items()
            }
            continue
        comparison.update(label, waiting.pop(row))
        for model in MODELS.values():
            model.learn_one(features, label)
        if comparison.count % LOOK_EVERY:
            continue
        gain = comparison.differences(anytime=True, horizon=rows.n_samples)["logistic"]
        scores = "".join(f"{auc:10.3f}" for auc in comparison.result().values())
        print(f"{comparison.count:6}{scores}{gain.low:11.3f}{gain.high:8.3f}")
        if gain.low > 0 or gain.high < 0:
            winner = "logistic" if gain.low > 0 else "tree"
            print(f"Stopped after {comparison.count} of {rows.n_samples} rows: {winner} is better.")
            return
    print("The stream ended before either model had won.")


if __name__ == "__main__":
    main()
