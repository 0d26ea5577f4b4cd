"""The eval tools, from Python and from the MCP SDK's own client."""

import asyncio
import json
import os
import shutil
from pathlib import Path

import mcp

import agent_canvas as ac

WALKER = Path(__file__).parents[2] / "tests/walker"
RUN = {"graph": "walker.json", "episodes": "episodes.json", "limit": 3, "wait_seconds": 600}


def test_python_starts_a_run_and_reads_why_an_episode_failed(engine):
    shutil.copytree(WALKER, engine.home / "workspaces/script")
    with ac.connect(agent="script") as canvas:
        assert canvas.call("eval_start", out="run", **RUN)["outcomes"] == {"stopped_early": 3}
        assert canvas.call("eval_episode", run="run", episode="1")["actions"] == ["move_forward"] * 2 + ["stop"]


def test_an_mcp_client_searches_and_compares(engine, program, tmp_path):
    workspace = shutil.copytree(WALKER, tmp_path / "workspace")
    settings = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    server = mcp.StdioServerParameters(command=program, args=["mcp", "--workspace", str(workspace)], env=settings)

    async def talk():
        async with mcp.stdio_client(server) as streams, mcp.ClientSession(*streams) as session:

            async def call(tool, **arguments):
                result = await session.call_tool(tool, arguments)
                assert not result.is_error, result.content[0].text
                return json.loads(result.content[0].text)

            await session.initialize()
            space = {"graph": "walker.json", "score": "success"}
            waiting = {"wait_seconds": 600}
            await call("eval_search", space=space, episodes="episodes.json", limit=5, out="s", confirm=False, **waiting)
            four = [{"name": "four", "set": {"walks.to": 4}}]
            winner = (await call("eval_propose", run="s", variants=four, confirm=True, **waiting))["winner"]
            a, b = winner["held_out"]["runs"]
            return winner, await call("eval_compare", a=a, b=b)

    winner, compared = asyncio.run(talk())
    assert winner["name"] == "four" and winner["held_out"]["delta"] == compared["metrics"]["success"]["delta"] == 1
