"""A chat completions server on loopback, which answers well unless a test has queued a fault or given it a habit."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

OPINIONS = {"lovely": "POS", "grim": "NEG"}


def label(aspect, opinion, polarity):
    return {"aspect": aspect, "opinion": opinion, "polarity": polarity}


def completion(content, finish="stop"):
    return json.dumps({"choices": [{"message": {"role": "assistant", "content": content}, "finish_reason": finish}]})


def error(status, message="No.", **fields):
    """A fault in OpenAI's form."""
    fields = {"message": message, "type": "invalid_request_error", "param": None, "code": None} | fields
    return {"status": status, "body": json.dumps({"error": fields})}


def good_content(body, number):
    """As labeller, it takes a sentence's second word for the aspect."""
    asked = body["messages"][-1]["content"]
    if not asked.startswith("{"):
        text = f"The mezzanine was grim on day {number}."
        return json.dumps({"sentences": [{"text": text, "labels": [label("mezzanine", "grim", "NEG")]}]})
    answers = [
        {
            "number": sentence["number"],
            "labels": [label(sentence["text"].split()[1], *o) for o in OPINIONS.items() if o[0] in sentence["text"]],
        }
        for sentence in json.loads(asked)["sentences"]
    ]
    return json.dumps({"sentences": answers})


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["content-length"])))
        with server.lock:
            server.seen.append({"body": body, "headers": dict(self.headers), "time": time.monotonic()})
            number, fault = len(server.seen), server.faults.pop(0) if server.faults else server.habit(body) or {}
        fault.get("wait", lambda: None)()
        text = (fault["body"] if "body" in fault else completion(good_content(body, number))).encode()
        with suppress(OSError):
            self.send_response(fault.get("status", 200))
            headers = {"content-type": "application/json", "content-length": len(text), "retry-after-ms": 1}
            for name, value in (headers | fault.get("headers", {})).items():
                if value is not None:
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(text)

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.faults, server.lock, server.ended = [], [], threading.Lock(), threading.Event()
        server.habit = lambda body: None
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.ended.set()
            server.shutdown()
