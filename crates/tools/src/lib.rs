//! The agents' tools, over MCP, the command line and a pipe.
