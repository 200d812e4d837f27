"""Compare two online models on river's Phishing stream, with labels that come 50 rows late."""

from river import datasets, evaluate, linear_model, preprocessing, tree

import streammetrics as sm
from streammetrics.integrations.river import to_river

DELAY, WINDOW = 50, 250
MODELS = {
    "logistic": preprocessing.StandardScaler() | linear_model.LogisticRegression(),
    "tree": tree.HoeffdingTreeClassifier(grace_period=50),
}


def main() -> None:
    print(f"{'model':10}{'rows':>6}{'AUC so far':>12}{f'last {WINDOW}':>12}")
    for name, model in MODELS.items():
        overall = to_river(sm.ROCAUC(), name="overall")
        recent = to_river(sm.Rolling(sm.ROCAUC(), WINDOW), name="recent")
        for report in evaluate.iter_progressive_val_score(
            datasets.Phishing(), model, overall + recent, delay=DELAY, step=WINDOW
        ):
            scores = f"{report['overall'].get():12.3f}{report['recent'].get():12.3f}"
            print(f"{name:10}{report['Step']:6}{scores}")


if __name__ == "__main__":
    main()
