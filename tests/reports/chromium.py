"""Drives a headless Chromium over a pipe, by its DevTools protocol."""

import base64
import json
import os
import shutil
import subprocess
import time
from contextlib import contextmanager

import pytest

FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--no-proxy-server"),
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]


class Tab:
    def __init__(self, process):
        self._process, self._sent, self._unread, self._session = process, 0, b"", {}
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)

    def call(self, method, **params):
        self._sent += 1
        message = {"id": self._sent, "method": method, "params": params} | self._session
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        while True:
            while b"\0" not in self._unread:
                more = self._process.stdout.read(2**20)
                assert more, "Chromium has ended"
                self._unread += more
            answer, _, self._unread = self._unread.partition(b"\0")
            if (answer := json.loads(answer)).get("id") == self._sent:
                return answer["result"]

    def run(self, script):
        answer = self.call("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def wait_until(self, condition, seconds=40):
        deadline = time.monotonic() + seconds
        while not self.run(f"Boolean({condition})"):
            assert time.monotonic() < deadline, (
                condition,
                self.run("document.body.innerText")[:900],
            )
            time.sleep(0.1)

    def wait_for_text(self, text):
        self.wait_until(f"document.body?.innerText.includes({json.dumps(text)})")

    def pdf(self):
        """With the print dialog's defaults, which leave backgrounds out."""
        return base64.b64decode(self.call("Page.printToPDF")["data"])

    def open(self, address, width=1200, height=900, scheme="light"):
        self.call("Page.navigate", url="about:blank")
        self.wait_until("location.href === 'about:blank'")
        preference = {"name": "prefers-color-scheme", "value": scheme}
        self.call("Emulation.setEmulatedMedia", features=[preference])
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        self.call("Page.navigate", url=address)
        self.wait_until("document.readyState === 'complete' && location.href !== 'about:blank'")


@contextmanager
def opened_tab(profile):
    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    command = [program, *FLAGS, "--remote-debugging-pipe", f"--user-data-dir={profile}"]
    with_pipes = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *command]
    with subprocess.Popen(with_pipes, 0, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield Tab(process)
        finally:
            process.terminate()
