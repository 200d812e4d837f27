"""Starting servers on free ports of this machine, talking to them, and stopping them."""

import json
import re
import subprocess
import time
import urllib.parse
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

PATIENCE = 60  # seconds for any one step

_without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@contextmanager
def serving(command: list[Any], log: Path) -> Iterator[str]:
    """Run a server in the folder of its log, and give the address that it prints there."""
    with log.open("w") as output:
        server = subprocess.Popen(command, cwd=log.parent, stdout=output, stderr=output)

    def address() -> re.Match | None:
        if server.poll() is not None:
            raise SystemExit(f"{log.stem} has stopped:\n{log.read_text()}")
        return re.search(r"127\.0\.0\.1:[1-9]\d*(?=\D)", log.read_text())

    try:
        yield wait_for(f"{log.stem} to start", address)[0]
    finally:
        server.terminate()
        with suppress(subprocess.TimeoutExpired):
            server.wait(10)
        server.kill()
        server.wait()


def wait_for(what: str, answer: Callable[[], Any]) -> Any:
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        with suppress(OSError):  # A server may not be ready yet.
            if found := answer():
                return found
        time.sleep(0.1)
    raise SystemExit(f"Gave up waiting for {what}.")


def read(address: str, path: str, data: bytes | None = None) -> str:
    with _without_proxy.open(f"http://{address}{path}", data, PATIENCE) as reply:
        return reply.read().decode()


def call(address: str, path: str, body: Any = None) -> Any:
    return json.loads(read(address, path, None if body is None else json.dumps(body).encode()))


class Prometheus:
    def __init__(self, address: str) -> None:
        self.address = address

    def query(self, expression: str) -> dict[str | None, float]:
        """The values by group."""
        path = "/api/v1/query?" + urllib.parse.urlencode({"query": expression})
        found = call(self.address, path)["data"]["result"]
        return {each["metric"].get("group"): float(each["value"][1]) for each in found}

    def wait_until(self, expression: str) -> dict[str | None, float]:
        return wait_for(expression, lambda: self.query(expression))

    def settled_alerts(self) -> list[dict]:
        """All that fire, once the rules have seen the present data and none is still pending."""
        evaluations = set()

        def settled() -> list[dict]:
            (group,) = call(self.address, "/api/v1/rules")["data"]["groups"]
            evaluations.add(group["lastEvaluation"])
            alerts = [alert for rule in group["rules"] for alert in rule["alerts"]]
            are_firing = all(alert["state"] == "firing" for alert in alerts)
            return alerts if len(evaluations) > 2 and are_firing else []

        return wait_for("an alert", settled)
