"""A WSGI service that scores orders and takes chargebacks. It only appends lines to a log.

Each worker has its own file in $FRAUD_LOGS. Requests carry their times, since the example plays
hours in seconds; yours would write time.time().
"""

import json
import math
import os
from pathlib import Path

LOG = Path(os.environ.get("FRAUD_LOGS", "."), f"worker-{os.getpid()}.jsonl")
LOGGED = "id", "time", "country", "amount", "account_age", "device"


def probability(risk: float) -> float:
    return round(1 / (1 + math.exp(3 - risk)), 3)


def prediction(order: dict) -> dict:
    scores = {"score": probability(order["risk"]), "new_score": probability(order["new_risk"])}
    return {name: order.get(name) for name in LOGGED} | scores


def label(dispute: dict, fraud: int) -> dict:
    return {"id": dispute["id"], "time": dispute["time"], "fraud": fraud}


LINES = {
    "/orders": prediction,
    "/chargebacks": lambda dispute: label(dispute, fraud=1),
    "/reversals": lambda dispute: label(dispute, fraud=0),
}


def application(request, start_response):
    if (line_of := LINES.get(request["PATH_INFO"])) is None:
        start_response("404 Not Found", [])
        return []
    events = json.load(request["wsgi.input"])
    with LOG.open("a") as log:
        log.writelines(json.dumps(line_of(event)) + "\n" for event in events)
    start_response("200 OK", [("Content-Type", "application/json")])
    return [json.dumps({"worker": os.getpid()}).encode()]
