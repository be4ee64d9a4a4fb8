"""An S3 server on loopback, with the habits that SeaweedFS does not have."""

import os
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    """`server.habit` sees each request first, and may give the status and code of an error."""

    protocol_version = "HTTP/1.1"

    def handle_request(self):
        server, content = self.server, self.rfile.read(int(self.headers.get("content-length", 0)))
        server.seen.append(self.command)
        if fault := server.habit(self):
            self.refuse(*fault)
        elif self.command == "PUT" and "if-none-match" in self.headers and self.path in server.objects:
            self.refuse(412, "PreconditionFailed")
        elif self.command == "PUT":
            server.objects[self.path] = content
            self.answer(200)
        elif self.command == "DELETE":
            server.objects.pop(self.path, None)
            self.answer(204)
        elif "list-type" in self.path:
            self.answer(200, b"<ListBucketResult><KeyCount>0</KeyCount></ListBucketResult>")
        elif self.path in server.objects:
            self.answer(200, server.objects[self.path])
        else:
            self.refuse(404, "NoSuchKey")

    do_GET = do_HEAD = do_PUT = do_DELETE = handle_request

    def refuse(self, status, code):
        message = f"No, {self.headers['authorization']}"
        self.answer(status, f"<Error><Code>{code}</Code><Message>{message}</Message></Error>".encode())

    def answer(self, status, body=b""):
        self.send_response(status)
        self.send_header("content-length", len(body))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.objects, server.habit, server.ended = [], {}, lambda _: None, threading.Event()
        server.handle_error = lambda *_: None  # A client may hang up.
        server.env = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.server_port}",
            "AWS_ACCESS_KEY_ID": "AKIAMOCKKEY",
            "AWS_SECRET_ACCESS_KEY": "mock-secret",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        }
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.ended.set()
            server.shutdown()
