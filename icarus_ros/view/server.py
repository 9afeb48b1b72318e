"""Serves the page and its data. It answers GET alone, and nothing it does reaches the robot."""

import time
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import orjson

from icarus_ros.errors import IcarusError, Place, refuse
from icarus_ros.view.frame import describe
from icarus_ros.view.history import History
from icarus_ros.view.outline import outline, task_so_far

LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 8642

_PAGE = Path(__file__).parent / "page"
_FILES = {
    "/": ("index.html", "text/html"),
    "/style.css": ("style.css", "text/css"),
    **{f"/{path.name}": (path.name, "text/javascript") for path in _PAGE.glob("*.js")},
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class PageServer(ThreadingHTTPServer):
    """The HTTP server of the page.

    Each request has a thread, so a slow browser holds up nothing but itself.
    """

    history: History
    """Set it before serving. The port is taken first, so that a clash shows before a long bag is read."""

    def __init__(self, host: str, port: int) -> None:
        try:
            super().__init__((host, port), _Handler)
        except OSError as error:
            cause = f"cannot listen here: {error.strerror}; give another port"
            raise refuse(Place(f"{host}:{port}"), cause) from None
        self.url = f"http://{host}:{self.server_port}/"
        address, _ = self.socket.getsockname()
        self.private = ip_address(address).is_loopback


class _Handler(BaseHTTPRequestHandler):
    """Answers one request: for a file of the page, or for its data as JSON."""

    server: PageServer
    timeout = 30  # Seconds for which a silent browser keeps its thread.

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        # Another site could otherwise point a name of its own at this address, and read the page.
        if self.server.private and not self._names_our_host():
            self.send_error(HTTPStatus.FORBIDDEN, f"open {self.server.url}")
        elif url.path in _FILES:
            name, kind = _FILES[url.path]
            self._send((_PAGE / name).read_bytes(), kind)
        elif url.path in ("/frame", "/why", "/story"):
            answer = self._answer(url.path, dict(parse_qsl(url.query)))
            self._send(orjson.dumps(answer), "application/json")
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def _names_our_host(self) -> bool:
        host, _, _ = self.headers.get("Host", "").partition(":")
        return host in ("localhost", urlsplit(self.server.url).hostname)

    def _answer(self, path: str, query: dict[str, str]) -> dict[str, object]:
        history = self.server.history
        index = _number(query, "index")
        answer: dict[str, object] = {}
        try:
            if path == "/story":
                page = _number(query, "page")
                span = history.span or (0, 0)
                return outline(history.events(), span, query.get("only", ""), index or 0, page)
            with history.moment(index) as (index, moment):
                if path == "/frame":
                    task = task_so_far(history.events(), index)
                    answer = describe(moment) | {"index": index, "task": task}
                else:
                    answer["answer"] = moment.why(query.get("question", ""))
        except IcarusError as error:
            answer["error"] = str(error)
        answer["source"] = _describe_source(history)
        return answer

    def _send(self, body: bytes, kind: str) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        for name, value in _HEADERS.items():
            self.send_header(name, value)
        with suppress(OSError):  # The browser has gone away.
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


def _describe_source(history: History) -> dict[str, object]:
    """Where the cycles come from, and for how many seconds a live agent has been silent."""
    return {
        "id": history.id,
        "live": history.live,
        "run": history.run,
        "span": history.span,
        "silence": time.monotonic() - history.heard_at if history.live else 0.0,
        "losses": history.losses,
    }


def _number(query: dict[str, str], key: str) -> int | None:
    try:
        return int(query[key])
    except (KeyError, ValueError):
        return None
