"""A WSGI service that scores orders and takes chargebacks. It only appends lines to a log.

Each worker has its own file in $FRAUD_LOGS. Requests carry their times, since the example plays
hours in seconds; yours would write time.time().
"""

import json
import math
import os
from pathlib import Path

LOG = Path(os.environ.get("FRAUD_LOGS", "."), f"worker-{os.getpid()}.jsonl")


def score(order: dict) -> float:
    return round(1 / (1 + math.exp(3 - order["risk"])), 4)


def prediction(order: dict) -> dict:
    kept = {name: order[name] for name in ("id", "time", "country")}
    return kept | {"score": score(order)}


def label(chargeback: dict) -> dict:
    """Nobody reports the orders that were fine."""
    return {"id": chargeback["id"], "time": chargeback["time"], "fraud": 1}


def application(request, start_response):
    line_of = {"/orders": prediction, "/chargebacks": label}.get(request["PATH_INFO"])
    if line_of is None:
        start_response("404 Not Found", [])
        return []
    events = json.load(request["wsgi.input"])
    with LOG.open("a") as log:
        log.writelines(json.dumps(line_of(event)) + "\n" for event in events)
    start_response("200 OK", [("Content-Type", "application/json")])
    return [json.dumps({"worker": os.getpid()}).encode()]
