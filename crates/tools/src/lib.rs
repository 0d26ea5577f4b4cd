//! The agents' tools, over MCP, the command line and a pipe. Each becomes a `Command::Agent`.

mod agent;
mod arguments;
mod block;
mod call;
mod events;
mod guide;
mod images;
mod lines;
mod mcp;
mod outbox;
mod pipe;
mod schema;
mod tools;
mod waiting;
mod window;

pub use agent::{Agent, Launch, Options, Output, default_agent_name};
pub use lines::LINE_BYTES;
pub use mcp::{serve_mcp, serve_mcp_on};
pub use pipe::{serve_pipe, serve_pipe_on};
pub use tools::{boards::board_json, list, templates::template_json};
pub use waiting::Interrupt;
