"""A simulated fraud model whose scores for one country degrade, exported to Prometheus.

Usage: python monitored_service.py [PORT], then in this folder:
    prometheus --config.file=prometheus.yml --web.listen-address=127.0.0.1:9090

Its windows last seconds, where yours would last hours, so that the alert comes quickly.
"""

import random
import sys
import time
from collections import deque

from prometheus_client import CollectorRegistry, start_http_server

import streammetrics as sm
from streammetrics.integrations.prometheus import Collector

COUNTRIES = ["br", "de", "fr", "us"]
DEGRADES, DEGRADES_AFTER = "br", 3.0
LABEL_DELAY, TICK, ORDERS_A_TICK = 0.5, 0.1, 100


def serve(port: int, seconds: float = 3600) -> None:
    metrics = sm.Collection([sm.ROCAUC(), sm.Precision(threshold=1.0)])
    monitor = sm.Monitor(metrics, length=5, step=1, timeout=2)
    registry = CollectorRegistry()
    registry.register(Collector(monitor, confidence=0.999, at=time.time))
    server, _ = start_http_server(port, addr="127.0.0.1", registry=registry)
    print(f"Serving http://127.0.0.1:{server.server_port}/metrics", flush=True)

    chance, started, order = random.Random(0), time.time(), 0
    outcomes: deque[tuple[float, int, bool]] = deque()
    while (now := time.time()) < started + seconds:
        for _ in range(ORDERS_A_TICK):
            order, country, fraud = order + 1, chance.choice(COUNTRIES), chance.random() < 0.3
            blind = country == DEGRADES and now > started + DEGRADES_AFTER
            score = chance.gauss(2.0 * (fraud and not blind), 1.0)
            monitor.log_prediction(order, score, time=now, group=country)
            outcomes.append((now + LABEL_DELAY, order, fraud))
        while outcomes[0][0] <= now:
            _, known, fraud = outcomes.popleft()
            monitor.log_label(known, fraud, time=now)
        time.sleep(TICK)


if __name__ == "__main__":
    serve(int(sys.argv[1]) if sys.argv[1:] else 8000)
