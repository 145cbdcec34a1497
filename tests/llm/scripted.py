"""An OpenAI-compatible server on loopback that gives the replies it is told to."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Scripted(ThreadingHTTPServer):
    """A reply is the model's text, a (status, body) pair, or a function of the handler. The last one repeats."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.models = [{"id": "scripted"}]
        self.replies = [""]
        self.requests = []
        self.keys = []
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def asked(self, number=-1):
        return self.requests[number]["messages"][-1]["content"]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send(*((200, {"data": self.server.models}) if self.path == "/v1/models" else (404, {})))

    def do_POST(self):
        server = self.server
        server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        server.keys.append(self.headers.get("Authorization"))
        reply = server.replies.pop(0) if len(server.replies) > 1 else server.replies[0]
        if self.path != "/v1/chat/completions":
            self.send(404, {})
        elif callable(reply):
            with contextlib.suppress(OSError):
                reply(self)
        elif isinstance(reply, str):
            self.send(200, {"choices": [{"message": {"role": "assistant", "content": reply}}]})
        else:
            self.send(*reply)

    def send(self, status, body, headers=None):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        with contextlib.suppress(OSError):
            self.wfile.write(data)

    def log_message(self, *_):
        pass


def edit(before, after):
    return f"<<<<<<< SEARCH\n{before}\n=======\n{after}\n>>>>>>> REPLACE\n"
