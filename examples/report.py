"""Write a report on a month of simulated fraud scores. Usage: python report.py [FILE]

The picture in the docs is the top of it, from:
chromium --headless --hide-scrollbars --window-size=1100,1330 --screenshot=report.png report.html
"""

import sys

import numpy as np

import streammetrics as sm

ROWS = 300_000

rng = np.random.default_rng(1)
countries = ["Brazil", "France", "Germany", "Iceland", "Japan"]
country = rng.choice(countries, ROWS, p=[0.25, 0.22, 0.3, 0.03, 0.2])
day = (np.datetime64("2026-03-01") + rng.integers(0, 30, ROWS)).astype(str)
fraud = rng.random(ROWS) < 0.2
broken = (country == "Brazil") & (day >= "2026-03-22")
score = 1 / (1 + np.exp(2 - rng.normal(np.where(broken, 0.9, 2.0) * fraud, 1.2)))

metrics = sm.Grouped(sm.Collection([sm.ROCAUC(), sm.Recall(threshold=0.3)]))
metrics.update(fraud, score, group=list(zip(day.tolist(), country.tolist(), strict=True)))
path = sys.argv[1] if sys.argv[1:] else "report.html"
metrics.to_html(path, title="Fraud model, March 2026", key_names=["day", "country"])
