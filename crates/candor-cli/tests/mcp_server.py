"""A server with synthetic contacts, made with the official SDK.

Usage: mcp_server.py stdio|http REVISION. It notes each call in the file `calls`,
and over HTTP its port in the file `port`.
"""

import os
import socket
import sys
from pathlib import Path
from typing import Annotated, Any

import anyio
import uvicorn
from mcp import MCPError
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.runner import serve_loop
from mcp.server.stdio import stdio_server
from mcp.types import METHOD_NOT_FOUND, ToolAnnotations
from pydantic import AfterValidator, Field

TRANSPORT, REVISION = sys.argv[1:]


async def note(ctx: ServerRequestContext[Any, Any], proceed: CallNext) -> HandlerResult:
    if ctx.method == "server/discover" and REVISION == "2025-11-25":
        raise MCPError(METHOD_NOT_FOUND, "Method not found")
    if ctx.method == "tools/call" and ctx.params:
        async with await anyio.open_file("calls", "a") as calls:
            await calls.write(f"{ctx.protocol_version} {ctx.params['name']}\n")
    return await proceed(ctx)


def capitalised(name: str) -> str:
    if name.islower():
        raise ValueError("write the name with a capital")
    return name


server = MCPServer("crm", middleware=[note], log_level="ERROR")
IN_HEADER = Field(json_schema_extra={"x-mcp-header": "Name"})


@server.tool(name="crm.find", annotations=ToolAnnotations(read_only_hint=True))
def find(name: Annotated[str, AfterValidator(capitalised), IN_HEADER]) -> dict[str, Any]:
    if name == "Globex":
        raise ToolError("the database said: password expired")
    if name == "Fatal" and not Path("died").exists():
        Path("died").touch()
        os._exit(1)
    return {"name": name, "credit": 1240}


@server.tool()
async def refund(how: str) -> str:
    if how == "die":
        os._exit(1)
    await anyio.sleep_forever()
    return "refunded"


@server.tool()
def surroundings() -> dict[str, Any]:
    print("my token is", os.environ["CRM_TOKEN"], file=sys.stderr, flush=True)
    return {"pid": os.getpid(), "env": dict(os.environ)}


async def serve_only_the_handshake() -> None:
    """The SDK's usual loop settles on the revision of the first request."""
    async with stdio_server() as (reader, writer):
        await serve_loop(server._lowlevel_server, reader, writer, lifespan_state=None)


if TRANSPORT == "http":
    listener = socket.create_server(("127.0.0.1", 0))
    Path("port").write_text(f"{listener.getsockname()[1]}\n")
    config = uvicorn.Config(server.streamable_http_app(), log_level="critical")
    uvicorn.Server(config).run([listener])
elif REVISION == "2025-11-25":
    anyio.run(serve_only_the_handshake)
else:
    server.run()
