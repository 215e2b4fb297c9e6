"""The time that `candor gateway` adds to a model call, beside a direct call in the same run.

Usage: gateway.py PATH_TO_CANDOR [REQUESTS]. The conversation is synthetic. Every reply is a final
answer with figures, so every request is checked and stored in SQLite. Each cell is p50, p99 in ms.
"""

import json
import multiprocessing
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, BinaryIO

ANSWER = "Customer0 has 8 open invoices. INV-1000 is for $100.25 and is due on March 1, 2026."
REPLY = json.dumps({"choices": [{"finish_reason": "stop", "message": {"content": ANSWER}}]}).encode()
# Kilobytes of conversation, and the seconds that the stand-in model takes.
CASES = [(20, 0.0), (20, 0.005), (200, 0.0), (1000, 0.0)]


def conversation(kilobytes: int) -> bytes:
    """Turns of a question, a lookup and its result, ending with a result."""
    instructions = "Answer questions about invoices, and never guess an amount. " * 50
    messages: list[dict[str, Any]] = [{"role": "system", "content": instructions}]
    size, turn = len(instructions), 0
    while size < kilobytes * 1000:
        name, first = f"Customer{turn}", 1000 + 8 * turn
        invoices = [
            {"id": f"INV-{first + n}", "amount_due": 100.25 + 37 * n + turn, "due_date": f"2026-03-0{n + 1}"}
            for n in range(8)
        ]
        function = {"name": "get_invoices", "arguments": json.dumps({"customer": name})}
        added: list[dict[str, Any]] = [
            {"role": "user", "content": f"Which invoices of {name} are still open, and when are they due?"},
            {"role": "assistant", "tool_calls": [{"id": f"call_{turn}", "function": function}]},
            {"role": "tool", "tool_call_id": f"call_{turn}", "content": json.dumps(invoices)},
            {"role": "assistant", "content": f"{name} has 8 open invoices, all due in March. " * 4},
        ]
        # The answer is about the first customer, who is asked about last.
        messages[1:1] = added
        size, turn = size + len(json.dumps(added)), turn + 1
    return json.dumps({"model": "stand-in", "messages": messages[:-1]}).encode()


def read_message(stream: BinaryIO) -> tuple[bytes, dict[bytes, bytes]]:
    first, headers = stream.readline(), {}
    while line := stream.readline().strip():
        name, _, value = line.partition(b": ")
        headers[name.lower()] = value
    stream.read(int(headers.get(b"content-length", 0)))
    while b"transfer-encoding" in headers and stream.read(int(stream.readline(), 16) + 2) != b"\r\n":
        pass
    return first, headers


def stand_in_model(listener: socket.socket) -> None:
    reply = b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n%s" % (len(REPLY), REPLY)
    while True:
        connection, _ = listener.accept()
        with connection, connection.makefile("rb") as stream:
            while (message := read_message(stream))[0]:
                if delay := float(message[1][b"x-delay"]):
                    time.sleep(delay)
                connection.sendall(reply)


def measure(direct: int, gateway: int, kilobytes: int, delay: float, requests: int) -> list[list[float]]:
    """Sorted milliseconds for a direct, a relayed and a judged call. They take turns, on open connections."""
    body = conversation(kilobytes)
    headers = f"host: localhost\r\nx-delay: {delay}\r\ncontent-length: {len(body)}\r\n\r\n"
    calls = []
    # The gateway passes embeddings on unread, which shows what the extra hop alone costs.
    for port, route in [(direct, "chat/completions"), (gateway, "embeddings"), (gateway, "chat/completions")]:
        connection = socket.create_connection(("127.0.0.1", port))
        request = f"POST /v1/{route} HTTP/1.1\r\n{headers}".encode() + body
        calls.append((connection, connection.makefile("rb"), request, list[float]()))
    warm_up = requests // 10
    for _ in range(warm_up + requests):
        for connection, stream, request, taken in calls:
            # So that no call pays for what another left to do.
            time.sleep(0.002)
            start = time.perf_counter()
            connection.sendall(request)
            status, replied = read_message(stream)
            taken.append((time.perf_counter() - start) * 1000)
        assert replied.get(b"candor-outcome") == b"complete", status
    return [sorted(taken[warm_up:]) for *_, taken in calls]


def main() -> None:
    candor, requests = Path(sys.argv[1]).resolve(), int(sys.argv[2]) if len(sys.argv) > 2 else 2000
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(2)]
    direct, upstream = (listener.getsockname()[1] for listener in listeners)
    for listener in listeners:
        multiprocessing.Process(target=stand_in_model, args=(listener,), daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:
        file = f'name = "bench"\nlimits.tokens = 10000000\ngateway.openai = "http://127.0.0.1:{upstream}/v1"'
        Path(folder, "agent.toml").write_text(file)
        command = [str(candor), "gateway", "agent.toml", "--listen", "127.0.0.1:0", "--store", "runs.db"]
        with subprocess.Popen(command, cwd=folder, env={}, stderr=subprocess.PIPE, text=True) as gateway:
            try:
                assert gateway.stderr
                port = int(gateway.stderr.readline().rsplit(":", 1)[1])
                print("| Conversation | Model | Requests | Direct | Added by relaying | Added by judging |")
                for kilobytes, delay in CASES:
                    count = max(100, requests * 20 // kilobytes)
                    times = measure(direct, port, kilobytes, delay, count)
                    plain, *through = ((taken[count // 2], taken[count * 99 // 100]) for taken in times)
                    added = [(p50 - plain[0], p99 - plain[1]) for p50, p99 in through]
                    cells = " | ".join(f"{p50:.2f}, {p99:.2f}" for p50, p99 in (plain, *added))
                    print(f"| {kilobytes} kB | {delay * 1000:.0f} ms | {count} | {cells} |", flush=True)
            finally:
                gateway.terminate()


if __name__ == "__main__":
    main()
