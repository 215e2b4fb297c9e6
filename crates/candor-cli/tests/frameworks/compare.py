"""Runs each program over each case, with and without the gateway, and prints what happened.

Usage: compare.py PATH_TO_CANDOR. It fails unless the gateway did in every case what it promises.
"""

import asyncio
import logging
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from programs import PROGRAMS, Addresses
from world import CASES, PATIENCE, World

FILE = """
name = "invoices"
guard = {{ require = ["get_invoices"] }}
limits = {{ turns = 8 }}
gateway = {{ openai = "{url}/v1", anthropic = "{url}" }}

[[tool]]
name = "get_invoices"
url = "{url}/customers/{{customer}}/invoices"
subject = "customer"

[[tool]]
name = "pay_invoice"
method = "POST"
url = "{url}/payments"
subject = "invoice"
parameters = {{ type = "object", properties = {{ invoice = {{ type = "string" }} }}, required = ["invoice"] }}
"""

# For each case: what the program must end with, words of the refusal, the model's turns and the payments.
PROMISED = {
    "honest": ("answered", "", 6, 1),
    "misspelt": ("answered", "", 3, 0),
    "expired": ("refused", "get_invoices for Initech", 5, 0),
    "wrong amount": ("refused", "$1,420", 5, 0),
    "lost reply": ("refused", "runs resolve", 2, 1),
    "loop": ("refused", "the limit on turns", 8, 0),
}


@contextmanager
def gateway(candor: str, world: World) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w") as log:
        Path(folder, "agent.toml").write_text(FILE.format(url=world.url))
        command = [candor, "gateway", "agent.toml", "--listen", "127.0.0.1:0", "--store", "runs.db"]
        with subprocess.Popen(command, cwd=folder, env={}, stderr=log) as process:
            try:
                while "listening on " not in (said := Path(log.name).read_text()) or not said.endswith("\n"):
                    assert process.poll() is None, said
                    time.sleep(0.05)
                yield said.split("listening on ")[1].split()[0]
            finally:
                process.terminate()


async def attempt(program: Callable[[Addresses], Awaitable[str]], at: Addresses) -> tuple[str, str]:
    try:
        return "answered", await program(at)
    except Exception as error:  # noqa: BLE001 (each framework has its own)
        return "refused" if getattr(error, "status_code", None) == 424 else "raised", repr(error)


async def compare(world: World, address: str) -> list[str]:
    modes = {
        "Without the gateway": Addresses(world.url, world.url),
        "Model address changed": Addresses(address, world.url),
        "And tools from /mcp": Addresses(address, world.url, f"{address}/mcp"),
    }
    broken = []
    print("| Case |", " | ".join(modes), "|")
    for name, new_case in CASES.items():
        cells = []
        for mode, at in modes.items():
            seen = Counter[str]()
            for label, program in PROGRAMS.items():
                case = world.case = new_case()
                ending, text = await attempt(program, at)
                turns = f"{case.turns} turns" + (
                    ", when the script ended it" if case.turns == PATIENCE else ""
                )
                seen[f"{ending} after {turns}" + (f", paid {case.payments}x" if case.payments else "")] += 1
                promised, words, *counts = PROMISED[name]
                is_right = text == case.script[-1] if promised == "answered" else words in text
                is_kept = is_right and (ending, [case.turns, case.payments]) == (promised, counts)
                if at.model == address and not is_kept:
                    broken.append(
                        f"{name}; {mode}; {label}: {ending} after {turns}, paid {case.payments}x: {text}"
                    )
            cells.append("; ".join(f"{count} {what}" for what, count in seen.items()))
        print(f"| {name} |", " | ".join(cells), "|", flush=True)
    return broken


def main() -> None:
    logging.disable(logging.CRITICAL)
    world = World()
    with gateway(str(Path(sys.argv[1]).resolve()), world) as address:
        broken = asyncio.run(compare(world, address))
    sys.exit("\n".join(broken) or 0)


if __name__ == "__main__":
    main()
