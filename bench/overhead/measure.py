"""Measures CPU time and memory of the same scripted run in Candor and in three Python frameworks."""

import os
import statistics
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path

from servers import ANSWER, Handler, Server

HERE = Path(__file__).resolve().parent
RELEASE = Path(os.environ.get("CARGO_TARGET_DIR", HERE.parents[1] / "target")).resolve() / "release"
AGENT = str(HERE.parents[1] / "examples/invoices/agent.toml")
QUESTION = "What do ACME, Globex, Initech and Umbrella owe?"
REQUESTS_PER_RUN = 9
ROUNDS = 3


@dataclass
class Cost:
    warm_ms: float
    cold_ms: float
    memory_mib: float


def command(name: str, runs: int) -> list[str]:
    if name != "Candor":
        return [sys.executable, str(HERE / "rivals.py"), name, QUESTION, str(runs)]
    if runs == 1:
        return [str(RELEASE / "candor"), "run", AGENT, QUESTION]
    return [str(RELEASE / "examples/repeat"), AGENT, QUESTION, str(runs)]


def measure(name: str, runs: int, server: Server, folder: Path) -> tuple[float, float]:
    """One process's CPU time in ms, user and system, and its peak memory in MiB."""
    url = f"http://127.0.0.1:{server.server_port}"
    variables = {
        "INVOICE_API": url,
        "INVOICE_TOKEN": "synthetic-token",
        "CANDOR_STORE": str(folder / "runs.db"),
    }
    variables |= {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": "synthetic-key"}
    server.requests = 0
    # GNU time gives the peak: a direct child would inherit this process's own.
    timed = ["/usr/bin/time", "--format=%M", f"--output={folder / 'peak'}", *command(name, runs)]
    with subprocess.Popen(timed, env=variables, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        said = process.stdout.read() if process.stdout else ""
        usage = os.wait4(process.pid, 0)[2]
    if said.strip() != ANSWER or server.requests != runs * REQUESTS_PER_RUN:
        sys.exit(f"{name} made {server.requests} requests in {runs} runs, and said: {said}")
    return (usage.ru_utime + usage.ru_stime) * 1000, int((folder / "peak").read_text()) / 1024


def one_round(name: str, server: Server, folder: Path) -> Cost:
    cold, memory = measure(name, 1, server, folder)
    # The difference between a short and a long series leaves out start-up and warming.
    few, many = (10, 2010) if name == "Candor" else (10, 210)
    warm = measure(name, many, server, folder)[0] - measure(name, few, server, folder)[0]
    return Cost(warm / (many - few), cold, memory)


def median(costs: list[Cost]) -> Cost:
    return Cost(
        *(statistics.median(values) for values in zip(*(vars(cost).values() for cost in costs), strict=True))
    )


def main() -> None:
    server = Server(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    names = ["Candor", "LangChain", "Pydantic AI", "openai-agents"]
    # Beside the build, so that the journal is on a disk even where the temporary folder is in memory.
    with tempfile.TemporaryDirectory(dir=RELEASE) as folder:
        rounds = [{name: one_round(name, server, Path(folder)) for name in names} for _ in range(ROUNDS)]
    costs = {name: median([costs[name] for costs in rounds]) for name in names}
    print("| | CPU a run, warm | CPU from cold | Peak memory |\n|---|---|---|---|")
    for name, cost in costs.items():
        print(f"| {name} | {cost.warm_ms:.2f} ms | {cost.cold_ms:.0f} ms | {cost.memory_mib:.0f} MiB |")
    ours = vars(costs.pop("Candor"))
    ratios = (min(vars(cost)[field] for cost in costs.values()) / value for field, value in ours.items())
    print("| The best rival ÷ Candor | " + " | ".join(f"{ratio:.1f}" for ratio in ratios) + " |")


if __name__ == "__main__":
    main()
