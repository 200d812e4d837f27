import contextlib
import json
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import pytest
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.parser import text_string_to_metric_families

import streammetrics as sm
from streammetrics.integrations.prometheus import Collector

EXAMPLES = Path(__file__).parents[2] / "examples"


def scraped(source, **settings):
    registry = CollectorRegistry()
    registry.register(Collector(source, **settings))
    return {
        (sample.name.removeprefix("streammetrics_"), *sorted(sample.labels.items())): sample.value
        for family in text_string_to_metric_families(generate_latest(registry).decode())
        for sample in family.samples
    }


def test_group_names_stay_text_and_nan_is_left_out():
    odd = 'a"} 1\nfake{x="\\ 猫'
    metrics = sm.Collection([sm.ROCAUC(), sm.Recall(threshold=0.5, average=None), sm.ROCCurve()])
    grouped = sm.Grouped(metrics).update([0, 1, 1], [0.1, 0.9, 0.05], group=[odd, odd, "overall"])
    series, auc = scraped(lambda: grouped), ("metric", "roc_auc")
    assert series["value", ("group", odd), auc] == series["bound_low", ("group", odd), auc] == 1
    assert ("value", ("group", "overall"), auc) not in series
    assert series["support_rows", ("group", "overall"), auc] == 1
    assert series["overall_value", auc] == 0.5
    recall = "overall_interval_high", ("class", "1"), ("metric", "recall")
    assert series[recall] == grouped.overall()["recall"].interval()[1][1]


def test_a_monitor_exports_its_counters_and_follows_a_clock():
    monitor = sm.Monitor(sm.MAE(), 20, 10)
    for key in (1, 1, 2):
        monitor.log_prediction(key, 3.0, time=5, group=("fr", 7))
    monitor.log_label(1, 1.0)
    series = scraped(monitor, at=lambda: 0)
    assert series["value", ("group_0", "fr"), ("group_1", "7"), ("metric", "mae")] == 2
    assert series["predictions_total", ("outcome", "duplicate")] == 1
    assert (series["pending_predictions",], series["label_coverage_ratio",]) == (1, 0.5)
    assert scraped(monitor, at=lambda: 20)["overall_support_rows", ("metric", "mae")] == 0


def test_fairness_is_one_series():
    gap = sm.DemographicParity().update([1, 1], [1, 0], group=["a", "b"])
    assert scraped(gap)["overall_value", ("metric", "demographic_parity")] == 1


@contextlib.contextmanager
def running(*command, **options):
    with subprocess.Popen(command, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def fetch(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
        url, timeout=10
    ) as reply:
        return reply.read().decode()


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


@pytest.mark.skipif(not shutil.which("prometheus"), reason="Prometheus is not installed")
def test_the_alert_fires_for_the_degraded_segment_alone(tmp_path):
    script, address = EXAMPLES / "monitored_service.py", free_address()
    with running(sys.executable, script, "0", stdout=subprocess.PIPE) as service:
        url = service.stdout.readline().split()[-1]
        configuration = (EXAMPLES / "prometheus.yml").read_text()
        (tmp_path / "prometheus.yml").write_text(
            configuration.replace("127.0.0.1:8000", url.split("/")[2])
        )
        shutil.copy(EXAMPLES / "alerts.yml", tmp_path)
        flags = "--config.file=prometheus.yml", "--storage.tsdb.path=data", "--log.level=error"
        with running("prometheus", *flags, f"--web.listen-address={address}", cwd=tmp_path):
            alerts = []
            for _ in range(240):
                time.sleep(0.25)
                with contextlib.suppress(OSError):  # until it is up
                    alerts = json.loads(fetch(f"http://{address}/api/v1/alerts"))["data"]["alerts"]
                if any(alert["state"] == "firing" for alert in alerts):
                    break
        assert [(alert["labels"]["group"], alert["state"]) for alert in alerts] == [
            ("br", "firing")
        ]
        subprocess.run(["promtool", "check", "metrics"], input=fetch(url), text=True, check=True)
