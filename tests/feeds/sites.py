"""Web servers on loopback, and feeds for them to serve."""

import threading
from contextlib import suppress
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from xml.sax.saxutils import escape


class Site(ThreadingHTTPServer):
    """`pages` maps a path to a body, to (status, headers, body), or to a function."""

    request_queue_size = 256

    def __init__(self, address="127.0.0.1", port=0, tls=None):
        super().__init__((address, port), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"http://{address}:{self.server_port}"
        self.pages = {}
        self.requests = []
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def hits(self, path):
        return sum(request.path == path for request in self.requests)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self)
        page = self.server.pages.get(self.path.partition("?")[0], (404, {}, ""))
        with suppress(OSError):
            if callable(page) and (page := page(self)) is None:
                return
            status, headers, body = page if isinstance(page, tuple) else (200, {}, page)
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body.encode() if isinstance(body, str) else body)

    def log_message(self, *_):
        pass


def silent(request):
    request.server.closing.wait(30)


def trickle(request):
    request.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
    while not request.server.closing.wait(0.05):
        request.wfile.write(b" ")


def moved(location, status=302):
    return status, {"Location": location}, ""


def item(title, text=None, *, teaser=None, link=None, guid=None, date=None):
    fields = {
        "title": title,
        "link": link,
        "guid": guid,
        "pubDate": formatdate(date) if isinstance(date, int | float) else date,
        "description": teaser,
        "content:encoded": text,
    }
    tags = (f"<{name}>{escape(value)}</{name}>" for name, value in fields.items() if value)
    return f"<item>{''.join(tags)}</item>".replace("<guid>", '<guid isPermaLink="false">')


def rss(*items, title="Harbour News"):
    return (
        '<?xml version="1.0"?>'
        '<rss version="2.0" xmlns:content="http://purl.org/rss/1.0/modules/content/">'
        f"<channel><title>{escape(title)}</title>{''.join(items)}</channel></rss>"
    )
