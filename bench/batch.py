"""How the CPU time and the store of `bioagent batch` grow from 100 to 1,000 samples.

Usage: batch.py PATH_TO_BIOAGENT [TRIES]. Every input is synthetic: three runs a sample, in a flat
folder, in a folder for each sample, and from a pipeline API on loopback whose alerts grow too.
It prints medians, and exits with 1 if ten times the samples cost more than 12 times as much.
"""

import json
import resource
import statistics
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

SIZES = (100, 1000)
RUNS = (1, 2, 3)
MOST_GROWTH = 12
CREATED = "2026-03-02T12:00:00Z"
COLUMNS = "Type,Filter,TRUTH.TOTAL,TRUTH.TP,TRUTH.FN,QUERY.TOTAL,QUERY.FP,QUERY.UNK\n"

Row = dict[str, Any]
# Sets up the samples' results in a folder, and yields the flags that read them.
Source = Callable[[Path, list[str]], AbstractContextManager[list[str]]]


@contextmanager
def files(layout: str, folder: Path, samples: list[str]) -> Iterator[list[str]]:
    for number, sample in enumerate(samples):
        for run in RUNS:
            # No two results are alike, or they would be taken for copies.
            missed = 100 + len(RUNS) * number + run
            counts = f"PASS,3000000,{3000000 - missed},{missed},3100000,900,100000\n"
            path = folder / "results" / layout.format(sample=sample, run=run)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{COLUMNS}INDEL,{counts}SNP,{counts}")
    yield ["--results", "results"]


def runs_of(sample: str) -> list[Row]:
    same = {"sample_id": sample, "status": "completed", "created_at": CREATED}
    return [{"id": f"{sample}-{n}", "run_id": f"{sample}_run{n}", "replicate": n, **same} for n in RUNS]


@contextmanager
def api(_: Path, samples: list[str]) -> Iterator[list[str]]:
    runs = [run for sample in samples for run in runs_of(sample)]
    scores = {"precision": 0.99, "recall": 0.99, "f1_score": 0.99}
    alert = {"alert_type": "process", "severity": "warning", "resolved": False, "created_at": CREATED}
    lists = {
        "runs": runs,
        "concordance": [
            {"id": f"{run['id']}-{kind}", "run_id": run["id"], "variant_type": kind, **scores}
            for run in runs
            for kind in ("SNV", "INDEL")
        ],
        "alerts": [{"id": f"alert-{n}", "message": "Synthetic", **alert} for n in range(len(samples))],
    }

    def answer(route: list[str], query: dict[str, str]) -> Row | list[Row]:
        match route:
            case ["concordance", "summary", sample]:
                counts = {"n_runs": len(RUNS), "runs_passing": len(RUNS), "runs_failing": 0}
                return {"sample_id": sample, "snv_f1_mean": 0.99, "indel_f1_mean": 0.99, **counts}
            case ["reproducibility", sample, "latest"]:
                names = ",".join(run["run_id"] for run in runs_of(sample))
                figures = {"icc": 0.98, "icc_ci_lower": 0.97, "icc_ci_upper": 0.99, "median_cv": 5}
                return {"sample_id": sample, "run_ids": names, "n_variants": 40000, **figures}
            case ["runs"] if query.get("sample_id"):
                return runs_of(query["sample_id"])
            case _:
                return lists[route[0]][int(query["offset"]) :][: int(query["limit"])]

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            target = urlsplit(self.path)
            body = json.dumps(answer(target.path.split("/")[3:], dict(parse_qsl(target.query)))).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            """A line for each request would drown the table."""

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield ["--pipeline", f"http://127.0.0.1:{server.server_port}"]
        server.shutdown()


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(program: Path, source: Source, size: int) -> tuple[float, float]:
    """Seconds of CPU, and megabytes of store. Every sample must pass."""
    samples = [f"CTRL{number:04}" for number in range(size)]
    with tempfile.TemporaryDirectory() as name, source(Path(name), samples) as flags:
        before = children_cpu()
        command = [str(program), "batch", *samples, *flags, "--offline", "--quiet", "--store", "runs.db"]
        subprocess.run(command, cwd=name, env={}, stdout=subprocess.DEVNULL, check=True)
        return children_cpu() - before, sum(file.stat().st_size for file in Path(name).glob("runs.db*")) / 1e6


def main() -> int:
    program, tries = Path(sys.argv[1]).resolve(), int(sys.argv[2]) if len(sys.argv) > 2 else 3
    sources: dict[str, Source] = {
        "flat folder": partial(files, "{sample}_run{run}.summary.csv"),
        "a folder each": partial(files, "{sample}/run{run}/summary.csv"),
        "pipeline API": api,
    }
    growths = []
    for title, source in sources.items():
        # The sizes take turns, so that a change in the machine's load reaches both.
        rounds = [[measure(program, source, size) for size in SIZES] for _ in range(tries)]
        cells = []
        for index, unit in enumerate(("s of CPU", "MB of store")):
            small, large = (statistics.median(one[size][index] for one in rounds) for size in (0, 1))
            growths.append(large / small)
            cells.append(f"{small:.2f} to {large:.2f} {unit} ({large / small:.1f} times)")
        print(f"{title:14}", *cells, sep="  ", flush=True)
    return int(max(growths) > MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
