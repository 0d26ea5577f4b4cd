"""Plays an agent over MCP: builds a CI dashboard, updates it, asks a question and takes a screenshot.

pip install mcp
python examples/ci_dashboard.py [--program PATH] [--screenshot OUT.png]
"""

import argparse
import asyncio
import base64
import os
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters
from mcp.types import CallToolResult, ImageContent


async def call(client: Client, tool: str, **arguments: Any) -> CallToolResult:
    result = await client.call_tool(tool, arguments)
    if result.is_error:
        raise RuntimeError(f"{tool}: {result.content}")
    return result


async def push(client: Client, **component: Any) -> str:
    result = await call(client, "canvas_push", canvas_id="ci", **component)
    return str(result.structured_content["component_id"])


async def build(client: Client) -> None:
    table = await push(
        client,
        canvas_title="CI pipeline",
        type="table",
        title="CI Workflows",
        columns=["Name", "Last Run", "Duration", "Status"],
        rows=[
            ["Build", "09:41", "7m 04s", "passed"],
            ["Unit tests", "09:48", "3m 12s", "passed"],
            ["Browser tests", "09:52", "11m 40s", "failed"],
            ["Lint", "09:41", "0m 48s", "passed"],
        ],
    )
    minutes = [round(5.2 + day * 0.06 + (day * 7 % 5) * 0.12, 2) for day in range(30)]
    await push(
        client,
        type="chart",
        title="Build Duration Trend (30d)",
        chart_type="line",
        labels=[f"2026-11-{day:02}" for day in range(1, 31)],
        series=[{"name": "Build", "unit": "min", "values": minutes}],
    )
    metric = await push(client, type="metric", title="Slowest Step", value="Measuring…")
    await push(
        client,
        type="card",
        title="Recommendation",
        body="Enable **incremental** TypeScript builds, and cache `.tsbuildinfo` between runs.",
        actions=[{"label": "Create Issue", "tool": "github_create_issue", "args": {"title": "Build incrementally"}}],
    )
    found = {"value": "TypeScript compilation", "detail": "4m 23s on average, 62% of the build"}
    await call(client, "canvas_update", component_id=metric, data=found)
    await call(client, "canvas_update", component_id=table, append=[["Deploy", "10:05", "1m 31s", "passed"]])


async def ask(client: Client) -> str | None:
    question = {"question": "Which should I fix first?", "options": ["The slow build", "The browser tests"]}
    asked = await call(client, "canvas_prompt", canvas_id="ci", **question)
    if not asked.structured_content["visible_to_requester"]:
        return None
    while True:
        result = await call(client, "canvas_events", wait_seconds=30)
        for event in result.structured_content["events"]:
            if event["action"] in ("respond", "close"):
                answer: str | None = event.get("value")
                return answer


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="agent-canvas")
    parser.add_argument("--screenshot", type=Path, default=Path("ci.png"))
    parser.add_argument("--legacy", action="store_true", help="begin with initialize, as older clients do")
    options = parser.parse_args()
    # The SDK passes on only a few variables by itself, and DISPLAY is not among them.
    server = StdioServerParameters(command=options.program, args=["mcp", "--agent", "ci-agent"], env=dict(os.environ))
    async with Client(server, mode="legacy" if options.legacy else "auto") as client:
        print("protocol:", client.protocol_version)
        print("tools:", len((await client.list_tools()).tools))
        await build(client)
        print("answer:", await ask(client))
        for part in (await call(client, "view_screenshot", canvas_id="ci")).content:
            if isinstance(part, ImageContent):
                options.screenshot.write_bytes(base64.b64decode(part.data))


if __name__ == "__main__":
    asyncio.run(main())
