"""Serves a fixed set of pages over HTTP, from threads of its own."""

import socket
import socketserver
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any, TypeAlias

from streammetrics.errors import SettingError, StreamMetricsError

Pages: TypeAlias = Mapping[str, tuple[str, Callable[[], bytes]]]  # by path: type and content

_TEXT = "text/plain; charset=utf-8"


class _Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True

    def __init__(self, host: str, port: int, pages: Pages) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.pages = pages
        super().__init__((host, port), _Handler)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 30

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        self.wfile.write(self._send_headers())

    def do_HEAD(self) -> None:
        self._send_headers()

    def _send_headers(self) -> bytes:
        """Returns the content that they describe."""
        status, kind, content = self._answer()
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        return content

    def log_message(self, format: str, *args: Any) -> None:
        """Scrapes would drown the messages about the logs."""

    def _answer(self) -> tuple[HTTPStatus, str, bytes]:
        if (page := self.server.pages.get(self.path.partition("?")[0])) is None:
            return HTTPStatus.NOT_FOUND, _TEXT, f"See {' or '.join(self.server.pages)}\n".encode()
        try:
            return HTTPStatus.OK, page[0], page[1]()
        except StreamMetricsError as error:
            return HTTPStatus.INTERNAL_SERVER_ERROR, _TEXT, f"{error}\n".encode()


@contextmanager
def serving(host: str, port: int, pages: Pages) -> Iterator[str]:
    """Gives the address, which has the port that the system chose if `port` is 0."""
    try:
        server = _Server(host, port, pages)
    except OSError as error:
        raise SettingError(
            f"Cannot listen on {host} port {port}: {error.strerror}. Pass another --port or --host."
        ) from None
    with server:
        threading.Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
        try:
            yield f"http://{f'[{host}]' if ':' in host else host}:{server.server_address[1]}"
        finally:
            server.shutdown()
