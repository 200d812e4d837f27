"""Draw every kind of picture from simulated scores. Usage: python pictures.py [FOLDER]"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import streammetrics as sm

ROWS, NOON = 40_000, 1_750_075_200

rng = np.random.default_rng(0)
country = rng.choice(["br", "de", "fr", "is", "us"], ROWS, p=[0.2, 0.2, 0.17, 0.03, 0.4])
time = NOON + rng.uniform(0, 3600, ROWS)
fraud = rng.random(ROWS) < 0.3
blind = (country == "br") & (time > NOON + 2100)
score = 1 / (1 + np.exp(2 - rng.normal(2.0 * (fraud & ~blind), 1.2)))
folder = Path(sys.argv[1] if sys.argv[1:] else ".")

hour = sm.TimeWindow(sm.Grouped(sm.ROCAUC()), length=3600, step=300)
hour.update(fraud, score, time=time, group=country)
figure = Figure(figsize=(10, 3), layout="constrained")
left, right = figure.subplots(1, 2, width_ratios=[2, 3])
hour.window().plot(left).set_title("The last hour, with 95% intervals")
hour.plot(right).set_title("Every five minutes")
figure.savefig(folder / "monitoring.png", dpi=90)

figure = Figure(figsize=(13, 3.4), layout="constrained")
metrics = [sm.ConfusionMatrix(threshold=0.5), sm.ROCCurve(), sm.PRCurve(), sm.CalibrationError()]
for metric, ax in zip(metrics, figure.subplots(1, 4), strict=True):
    metric.update(fraud, score).plot(ax)
figure.savefig(folder / "classifier.png", dpi=80)
