"""Serves the page and its data. It answers GET alone, and nothing it does reaches the robot."""

import math
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import orjson

from icarus_ros.errors import IcarusError, Place, refuse
from icarus_ros.view.frame import describe
from icarus_ros.view.history import NO_CYCLES, Absent, History
from icarus_ros.view.outline import outline

LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 8642

Query = dict[str, str]
Answer = dict[str, object]

_PAGE = Path(__file__).parent / "page"
_FILES = {
    "/": ("index.html", "text/html"),
    **{f"/{path.name}": (path.name, "text/css") for path in _PAGE.glob("*.css")},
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
        elif url.path in _QUESTIONS:
            answer = _answer(self.server.history, url.path, dict(parse_qsl(url.query)))
            self._send(orjson.dumps(answer), "application/json")
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def _names_our_host(self) -> bool:
        host, _, _ = self.headers.get("Host", "").partition(":")
        return host in ("localhost", urlsplit(self.server.url).hostname)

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


def _answer(history: History, path: str, query: Query) -> Answer:
    try:
        answer = _QUESTIONS[path](history, query)
    except IcarusError as error:
        answer = {"error": str(error), "absent": isinstance(error, Absent)}
    return answer | {"source": history.describe()}


def _frame(history: History, query: Query) -> Answer:
    with history.moment(_index(history, query)) as moment:
        return describe(moment, query.get("search", ""))


def _why(history: History, query: Query) -> Answer:
    with history.moment(_index(history, query)) as moment:
        return {"answer": moment.why(query.get("question", ""))}


def _story(history: History, query: Query) -> Answer:
    page = _number(query, "page")
    return outline(
        history.events(),
        history.span or (0, 0),
        query.get("only", ""),
        _index(history, query) or 0,
        None if page is None else int(page),
    )


def _timeline(history: History, query: Query) -> Answer:
    return history.timeline(_number(query, "from"), _number(query, "to"))


_QUESTIONS = {"/frame": _frame, "/why": _why, "/story": _story, "/timeline": _timeline}


def _index(history: History, query: Query) -> int | None:
    """A cycle is asked for by its index, by its position, or by its run and its number."""
    index = _number(query, "index")
    position = _number(query, "position")
    number = _number(query, "number")
    if history.span is None:
        raise IcarusError(NO_CYCLES)
    if position is not None:
        return history.index_at(position)
    if number is not None:
        return history.index_of(query.get("run", ""), int(number))
    return None if index is None else max(int(index), 0)


def _number(query: Query, key: str) -> float | None:
    try:
        number = float(query[key])
    except (KeyError, ValueError):
        return None
    return number if math.isfinite(number) else None
