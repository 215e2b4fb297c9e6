"""Calls each tool of `bioagent mcp` and prints what came back: MODE COMMAND [ARGUMENT...]."""

import asyncio
import json
import sys

from mcp import Client, StdioServerParameters


async def main(mode: str, command: str, *arguments: str) -> None:
    server = StdioServerParameters(command=command, args=list(arguments))
    async with Client(server, mode=mode, read_timeout_seconds=120) as client:
        tools = (await client.list_tools()).tools
        refused = await client.call_tool("analyse", {"sample_id": "ABSENT"})
        analysed = await client.call_tool("analyse", {"sample_id": "DEMO2"})
        analysis = {"id": analysed.structured_content["id"]}
        fetched = await client.call_tool("get_report", analysis)
        lenient = {f"indel.{name}": 0.5 for name in ("f1", "precision", "recall")}
        supposed = await client.call_tool("what_if", analysis | {"thresholds": lenient})
    reports = [refused, analysed, fetched]
    seen = {
        "read_only": {
            tool.name: tool.annotations.read_only_hint
            for tool in tools
            if tool.annotations and tool.output_schema
        },
        "errors": [result.is_error for result in [*reports, supposed]],
        "verdicts": [result.structured_content["verdict"] for result in reports]
        + [supposed.structured_content["after"]],
    }
    print(json.dumps(seen))


asyncio.run(main(*sys.argv[1:]))
