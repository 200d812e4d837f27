"""Serves a fixed set of pages over HTTP, from threads of its own."""

import socket
import socketserver
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any, NamedTuple, TypeAlias

from streammetrics.errors import SettingError, StreamMetricsError

HTML, _TEXT = "text/html; charset=utf-8", "text/plain; charset=utf-8"


class Response(NamedTuple):
    content: bytes
    kind: str = _TEXT
    status: HTTPStatus = HTTPStatus.OK


Pages: TypeAlias = Mapping[str, Callable[[str], Response]]  # by path; each takes the query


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
        content, kind, status = self._answer()
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        return content

    def log_message(self, format: str, *args: Any) -> None:
        """Scrapes would drown the messages about the logs."""

    def _answer(self) -> Response:
        path, _, query = self.path.partition("?")
        if (page := self.server.pages.get(path)) is None:
            paths = " or ".join(self.server.pages)
            return Response(f"See {paths}\n".encode(), status=HTTPStatus.NOT_FOUND)
        try:
            return page(query)
        except StreamMetricsError as error:
            return Response(f"{error}\n".encode(), status=HTTPStatus.INTERNAL_SERVER_ERROR)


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
