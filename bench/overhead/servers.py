"""A synthetic invoice API and a scripted model: five turns, of which four ask for one lookup each."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

OWED = {"ACME": 1240.0, "Globex": 875.25, "Initech": 4420.0, "Umbrella": 96.5}
ANSWER = "ACME owes $1,240, Globex $875.25, Initech $4,420 and Umbrella $96.50."


class Server(ThreadingHTTPServer):
    requests = 0


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1
    server: Server

    def do_GET(self) -> None:
        customer = self.path.split("/")[2]
        self.answer([{"id": f"INV-{len(customer)}001", "amount_due": OWED[customer], "due": "2026-03-14"}])

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        turn = sum(message["role"] == "assistant" for message in request["messages"])
        message: dict[str, object] = {"role": "assistant", "content": ANSWER}
        if turn < len(OWED):
            function = {"name": "get_invoices", "arguments": json.dumps({"customer": list(OWED)[turn]})}
            message |= {
                "content": None,
                "tool_calls": [{"id": f"call_{turn}", "type": "function", "function": function}],
            }
        choice = {
            "index": 0,
            "message": message,
            "finish_reason": "tool_calls" if turn < len(OWED) else "stop",
        }
        usage = {"prompt_tokens": 200, "completion_tokens": 20, "total_tokens": 220}
        about = {"id": f"reply-{turn}", "object": "chat.completion", "created": 1, "model": "scripted"}
        self.answer({**about, "choices": [choice], "usage": usage})

    def answer(self, value: object) -> None:
        self.server.requests += 1
        body = json.dumps(value).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass
