"""An MCP server on the official SDK. With a port it serves HTTP, and else its standard streams."""

import os
import sys
from pathlib import Path

import anyio
from mcp.server.mcpserver import Image, MCPServer

server = MCPServer("lab")


@server.tool()
def add(a: int, b: int) -> int:
    """Adds two numbers."""
    return a + b


@server.tool()
def environment() -> str:
    """Lists the variables."""
    return " ".join(f"{name}={value}" for name, value in os.environ.items())


@server.tool()
def photo() -> Image:
    """Takes a picture."""
    return Image(data=b"pixels", format="png")


@server.tool()
async def linger(mark: str) -> None:
    """Waits until it is cancelled."""
    Path(mark).write_text("began")
    try:
        await anyio.sleep_forever()
    finally:
        Path(mark).write_text("cancelled")


@server.tool()
def crash() -> None:
    """Ends the server."""
    os._exit(1)


if len(sys.argv) > 1:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run()
