"""Ordinary agents in three frameworks. None knows of Candor: each is only handed addresses."""

import json
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.request import urlopen

import agents
import pydantic_ai
from agents.mcp import MCPServer, MCPServerStreamableHttp
from langchain.agents import create_agent
from langchain.agents.middleware import ToolRetryMiddleware
from langchain.mcp import MCPAdapter
from langchain_anthropic import ChatAnthropic
from langchain_openai import ChatOpenAI
from openai import AsyncOpenAI
from pydantic import SecretStr
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.openai import OpenAIResponsesModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.openai import OpenAIProvider

QUESTION = "What do our customers owe?"
KEY = "synthetic-model-key"

agents.set_tracing_disabled(True)


@dataclass
class Addresses:
    model: str
    api: str
    # If set, the tools come from here, and not from the program's own functions.
    mcp: str | None = None


def own_tools(api: str, error: type[Exception] = RuntimeError) -> list[Callable[..., Any]]:
    def fetch(path: str, body: bytes | None = None) -> object:
        try:
            with urlopen(api + path, body) as reply:
                return json.load(reply)
        except OSError as cause:
            raise error(str(cause)) from cause

    def get_invoices(customer: str) -> object:
        """List one customer's invoices."""
        return fetch(f"/customers/{customer}/invoices")

    def pay_invoice(invoice: str) -> object:
        """Pay one invoice."""
        return fetch("/payments", json.dumps({"invoice": invoice}).encode())

    return [get_invoices, pay_invoice]


async def with_langchain(at: Addresses, anthropic: bool) -> str:
    key = SecretStr(KEY)
    model = (
        ChatAnthropic(model_name="scripted", base_url=at.model, api_key=key, timeout=60, stop=None)
        if anthropic
        else ChatOpenAI(model="scripted", base_url=f"{at.model}/v1", api_key=key, streaming=True)
    )
    tools: list[Any] = await MCPAdapter(at.mcp).list_tools() if at.mcp else own_tools(at.api)
    # Retries inside a program's own tools never pass the gateway, so they are on only for its tools.
    errors_go_to_model = ToolRetryMiddleware[Any, Any](max_retries=2 if at.mcp else 0, initial_delay=0)
    agent = create_agent(model, tools, middleware=[errors_go_to_model])
    result = await agent.ainvoke({"messages": [{"role": "user", "content": QUESTION}]})
    return str(result["messages"][-1].text)


async def with_pydantic_ai(at: Addresses, anthropic: bool) -> str:
    model = (
        AnthropicModel("scripted", provider=AnthropicProvider(base_url=at.model, api_key=KEY))
        if anthropic
        else OpenAIResponsesModel("scripted", provider=OpenAIProvider(base_url=f"{at.model}/v1", api_key=KEY))
    )
    if at.mcp:
        agent = pydantic_ai.Agent(model, toolsets=[MCPToolset(at.mcp)], retries=3)
    else:
        agent = pydantic_ai.Agent(model, tools=own_tools(at.api, ToolFailed), retries=3)
    return (await agent.run(QUESTION)).output


async def with_openai_agents(at: Addresses, chat: bool) -> str:
    client = AsyncOpenAI(base_url=f"{at.model}/v1", api_key=KEY)
    model = (agents.OpenAIChatCompletionsModel if chat else agents.OpenAIResponsesModel)("scripted", client)
    async with AsyncExitStack() as stack:
        tools: list[agents.Tool] = (
            [] if at.mcp else [agents.function_tool(tool) for tool in own_tools(at.api)]
        )
        servers: list[MCPServer] = []
        if at.mcp:
            server = MCPServerStreamableHttp({"url": at.mcp}, client_session_timeout_seconds=60)
            servers.append(await stack.enter_async_context(server))
        agent = agents.Agent(name="invoices", model=model, tools=tools, mcp_servers=servers)
        return str((await agents.Runner.run(agent, QUESTION)).final_output)


PROGRAMS: dict[str, Callable[[Addresses], Awaitable[str]]] = {
    "LangChain, Chat Completions streamed": partial(with_langchain, anthropic=False),
    "LangChain, Messages": partial(with_langchain, anthropic=True),
    "Pydantic AI, Responses": partial(with_pydantic_ai, anthropic=False),
    "Pydantic AI, Messages": partial(with_pydantic_ai, anthropic=True),
    "openai-agents, Responses": partial(with_openai_agents, chat=False),
    "openai-agents, Chat Completions": partial(with_openai_agents, chat=True),
}
