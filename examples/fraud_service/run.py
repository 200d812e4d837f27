"""A fraud model under gunicorn, followed by `streammetrics watch`, with alerts from Prometheus.

Usage: python examples/fraud_service/run.py

It needs gunicorn, scikit-learn, the `prometheus` and `report` extras, and the `prometheus` program.
It plays last Tuesday and two hours of today in about 20 seconds, and stops all that it started.
"""

import datetime as dt
import json
import re
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import service
import traffic
from servers import Prometheus, call, read, serving
from sklearn.metrics import roc_auc_score

HERE = Path(__file__).resolve().parent
MINUTE, BATCH = 60, 100

GUNICORN = "gunicorn service:application --workers 2 --bind 127.0.0.1:0 --no-control-socket"
WATCH = "streammetrics watch --config watch.toml --port 0"
PROMETHEUS = """prometheus --config.file=prometheus.yml --storage.tsdb.path=data
    --web.listen-address=127.0.0.1:0"""


def save_reference(path: Path) -> None:
    """The features, scores and labels of a time when all was well."""
    orders = traffic.orders(seed=7, healthy=True)
    lines = (service.prediction(order) | {"fraud": order["fraud"]} for order in orders)
    path.write_text("".join(f"{json.dumps(line)}\n" for line in lines))


@contextmanager
def servers(folder: Path) -> Iterator[tuple[str, str, Prometheus]]:
    (folder / "logs").mkdir()
    shutil.copy(HERE / "alerts.yml", folder)
    shutil.copy(HERE / "watch.toml", folder)
    save_reference(folder / "training.jsonl")
    with ExitStack() as stack:

        def start(name: str, *command: object) -> str:
            address = stack.enter_context(serving(list(command), folder / f"{name}.log"))
            print(f"{name} listens on {address}")
            return address

        python, settings = (sys.executable, "-m"), ("--pythonpath", HERE, "--env=FRAUD_LOGS=logs")
        shop = start("gunicorn", *python, *GUNICORN.split(), *settings)
        watch = start("watch", *python, *WATCH.split())
        configuration = (HERE / "prometheus.yml").read_text().replace("127.0.0.1:9108", watch)
        (folder / "prometheus.yml").write_text(configuration)
        yield shop, watch, Prometheus(start("prometheus", *PROMETHEUS.split()))


def send(shop: str, path: str, events: list[dict], start: float, minutes: int) -> dict[str, int]:
    """Spread events over some minutes. Returns the worker that took each, by id."""
    step = minutes * MINUTE / len(events)
    timed = [event | {"time": start + index * step} for index, event in enumerate(events)]
    batches = [timed[first : first + BATCH] for first in range(0, len(timed), BATCH)]
    with ThreadPoolExecutor(4) as clients:
        replies = list(clients.map(lambda batch: call(shop, path, batch), batches))
    pairs = zip(batches, replies, strict=True)
    return {event["id"]: reply["worker"] for batch, reply in pairs for event in batch}


def show_alerts(prometheus: Prometheus) -> None:
    for alert in prometheus.settled_alerts():
        labels, summary = alert["labels"], alert["annotations"]["summary"]
        print(f"      FIRING {labels['alertname']} for {labels.get('group', 'all')}: {summary}")


def play_tuesday(shop: str, before: float) -> dt.date:
    """A day on which all was well."""
    today = dt.datetime.fromtimestamp(before, dt.UTC).date()
    tuesday = today - dt.timedelta(days=(today.weekday() - 2) % 7 + 1)
    start = dt.datetime.combine(tuesday, dt.time(9), dt.UTC).timestamp()
    orders = traffic.orders(seed=9, healthy=True)
    send(shop, "/orders", orders, start, minutes=30)
    frauds = [order for order in orders if order["fraud"]]
    send(shop, "/chargebacks", frauds, start + 35 * MINUTE, minutes=20)
    return tuesday


def play_today(shop: str, prometheus: Prometheus, orders: list[dict], start: float) -> None:
    scored_by = send(shop, "/orders", orders, start, minutes=30)
    workers = len(set(scored_by.values()))
    prometheus.wait_until(f"streammetrics_pending_predictions == {len(orders)}")
    prometheus.wait_until(f"streammetrics_overall_prediction_support_rows == {len(orders)}")
    print(f"\n0:30  {workers} workers have scored {len(orders):,} orders. None has a label.")
    show_alerts(prometheus)

    charged = [order for order in orders if order["charged_back"]]
    charged_by = send(shop, "/chargebacks", charged, start + 35 * MINUTE, minutes=20)
    prometheus.wait_until(f"streammetrics_pending_predictions == {len(orders) - len(charged)}")
    crossed = sum(worker != scored_by[id] for id, worker in charged_by.items())
    print(f"0:55  {len(charged):,} chargebacks are joined; {crossed} came to the other worker.")

    mistaken = [order for order in charged if not order["fraud"]]
    send(shop, "/reversals", mistaken, start + 95 * MINUTE, minutes=20)
    next_order = orders[0] | {"id": "next"}  # which moves the clock
    send(shop, "/orders", [next_order], start + 120 * MINUTE, minutes=0)
    corrected = prometheus.wait_until(f"streammetrics_corrected_labels_total >= {len(mistaken)}")
    prometheus.wait_until(f"streammetrics_overall_support_rows == {len(orders)}")
    print(f"2:00  {corrected[None]:,.0f} of them are reversed. The other orders were fine.")
    show_alerts(prometheus)


def show_results(prometheus: Prometheus, orders: list[dict]) -> None:
    names = "value", "difference", "difference_low", "difference_high"
    auc, gain, low, high = (prometheus.query(f"streammetrics_overall_{n}")[None] for n in names)
    scores = [service.prediction(order)["score"] for order in orders]
    expected = roc_auc_score([order["fraud"] for order in orders], scores)
    print(f"\nAUC is {auc:.6f}. For the final labels, scikit-learn gives {expected:.6f}.")
    print(f"The challenger gains {gain:.4f}, with a 99% interval of {low:.4f} to {high:.4f}.")


def show_day(watch: str, day: dt.date, country: str) -> None:
    path = f"/?start={day}&stop={day + dt.timedelta(days=1)}&where=country%3D{country}"
    rows = re.search(r"[\d,]+ rows", read(watch, path))[0]
    print(f"Last Tuesday in {country}, {rows}: http://{watch}{path}")


def main() -> None:
    if not shutil.which("prometheus"):
        sys.exit("This needs the prometheus program, which most package managers have.")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("Stopped."))  # so that the servers stop too
    start, orders = (time.time() // 3600 - 3) * 3600, traffic.orders(seed=8, healthy=False)
    with (
        tempfile.TemporaryDirectory() as folder,
        servers(Path(folder)) as (shop, watch, prometheus),
    ):
        tuesday = play_tuesday(shop, before=start - 12 * 3600)
        play_today(shop, prometheus, orders, start)
        show_results(prometheus, orders)
        show_day(watch, tuesday, "br")
        if sys.stdin.isatty():
            input(f"\nThe live page is at http://{watch}/. Press Enter to stop.")


if __name__ == "__main__":
    main()
