"""A fraud model under gunicorn, followed by `streammetrics watch`, with alerts from Prometheus.

Usage: python examples/fraud_service/run.py

It needs gunicorn, the `prometheus` and `report` extras, and the `prometheus` program. It plays two
hours of orders and chargebacks in about 20 seconds, and then stops all that it started.
"""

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
from servers import Prometheus, call, serving

import streammetrics as sm

HERE = Path(__file__).resolve().parent
MINUTE, BATCH = 60, 100

GUNICORN = "gunicorn service:application --workers 2 --bind 127.0.0.1:0 --no-control-socket"
WATCH = """streammetrics watch logs --id id --pred score --true fraud --time time --by country
    -m roc_auc --length 2h --step 10m --timeout 1h --default-label 0 --max-lag 1s
    --reference reference.sm --confidence 0.99 --state monitor.sm --port 0"""
PROMETHEUS = """prometheus --config.file=prometheus.yml --storage.tsdb.path=data
    --web.listen-address=127.0.0.1:0"""


def save_reference(path: Path) -> sm.Grouped:
    """The scores and labels of a time when all was well."""
    orders = traffic.orders(seed=7, healthy=True)
    reference = sm.Grouped(sm.Collection([sm.Distribution(), sm.ROCCurve(), sm.ROCAUC()]))
    reference.update(
        [order["fraud"] for order in orders],
        [service.score(order) for order in orders],
        group=[order["country"] for order in orders],
    )
    reference.save(path)
    return reference


@contextmanager
def servers(folder: Path) -> Iterator[tuple[str, Prometheus]]:
    (folder / "logs").mkdir()
    shutil.copy(HERE / "alerts.yml", folder)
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
        yield shop, Prometheus(start("prometheus", *PROMETHEUS.split()))


def send(shop: str, path: str, events: list[dict], start: float, minutes: int) -> dict[int, int]:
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


def show_countries(prometheus: Prometheus, reference: sm.Grouped) -> None:
    names = "support_rows", "support_positives", "estimated_value", "value", "worse_segment_flagged"
    columns = [prometheus.wait_until(f"streammetrics_{name}") for name in names]
    print("\ncountry  orders  frauds  AUC before  estimated  measured")
    for country in reference:
        rows, frauds, estimated, measured, flagged = (column[country] for column in columns)
        before = reference[country]["roc_auc"].result()
        figures = f"{rows:8.0f}{frauds:8.0f}{before:12.2f}{estimated:11.2f}{measured:10.2f}"
        print(f"{country:7}{figures}" + "  flagged" * int(flagged))


def play(shop: str, prometheus: Prometheus) -> None:
    start = (time.time() // 3600 - 3) * 3600
    orders = traffic.orders(seed=8, healthy=False)
    chargebacks = [{"id": order["id"]} for order in orders if order.pop("fraud")]

    scored_by = send(shop, "/orders", orders, start, minutes=30)
    prometheus.wait_until(f"streammetrics_overall_prediction_support_rows == {len(orders)}")
    labels = prometheus.wait_until("sum(streammetrics_labels_total)")[None]
    workers = len(set(scored_by.values()))
    print(f"\n0:30  {workers} workers have scored {len(orders):,} orders. Labels: {labels:.0f}.")
    show_alerts(prometheus)

    charged_by = send(shop, "/chargebacks", chargebacks, start + 35 * MINUTE, minutes=20)
    prometheus.wait_until(f'streammetrics_labels_total{{outcome="joined"}} == {len(chargebacks)}')
    crossed = sum(worker != scored_by[id] for id, worker in charged_by.items())
    print(f"0:55  {len(chargebacks):,} chargebacks are joined; {crossed} came to the other worker.")

    next_order = {"id": len(orders), "country": "us", "risk": 0.0}  # which moves the clock
    send(shop, "/orders", [next_order], start + 120 * MINUTE, minutes=0)
    prometheus.wait_until(f"streammetrics_overall_support_rows == {len(orders)}")
    fine = prometheus.wait_until("streammetrics_defaulted_predictions_total")[None]
    print(f"2:00  {fine:,.0f} orders had no chargeback within an hour, and so were fine.")
    show_alerts(prometheus)


def main() -> None:
    if not shutil.which("prometheus"):
        sys.exit("This needs the prometheus program, which most package managers have.")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("Stopped."))  # so that the servers stop too
    with tempfile.TemporaryDirectory() as folder:
        reference = save_reference(Path(folder, "reference.sm"))
        with servers(Path(folder)) as (shop, prometheus):
            play(shop, prometheus)
            show_countries(prometheus, reference)


if __name__ == "__main__":
    main()
