//! The traces that the engine keeps, and what they cost.

use std::{net::SocketAddr, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::{Span, TraceId};

/// The id of the board that [`TraceOrder::ShowUsage`] puts on the canvas.
pub const USAGE_BOARD: &str = "usage";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum TraceOrder {
    /// Answered once they would survive the engine being killed.
    Add(Vec<Span>),
    /// Gives `Traces`: the newest whose name, service or id holds `search`, of those that began before `before`.
    List {
        search: String,
        before: Option<u64>,
    },
    /// Gives `Spans`: those that came or changed after this revision of the trace.
    Read {
        trace: TraceId,
        after: u64,
    },
    Forget(TraceId),
    /// Puts the Usage board on the canvas. Gives `Board`.
    ShowUsage,
    /// Gives `Usage`.
    Usage,
    /// Takes OTLP for as long as this connection lasts. Gives `Listening`.
    Listen(SocketAddr),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum TraceReply {
    Traces(Vec<TraceSummary>),
    /// If `revision` is still below the trace's, there are more.
    Spans {
        spans: Vec<Span>,
        revision: u64,
    },
    /// What `OpenFile` gives for a trace file.
    Opened(Vec<TraceId>),
    Board(String),
    /// The figures of the Usage board, as `usage --json` prints them.
    Usage(serde_json::Value),
    Listening(SocketAddr),
}

/// What every viewer knows of traces. It asks for their spans.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Activity {
    /// Those that changed last, the latest first.
    pub traces: Vec<TraceSummary>,
    pub prices: Arc<Prices>,
    pub today: Spending,
    /// Where OTLP is taken.
    pub listening: Vec<SocketAddr>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TraceSummary {
    pub id: TraceId,
    /// Its root's or, until that comes, its earliest span's.
    pub name: String,
    pub service: String,
    /// In nanoseconds since 1970.
    pub start: u64,
    pub end: u64,
    pub spans: u64,
    pub is_running: bool,
    pub errors: u64,
    pub spending: Spending,
    /// The name of the world that its spans name, or are rows of.
    pub world: Option<String>,
    pub conversation: Option<String>,
    /// The name of the file that it was opened from. Such a trace is no part of this home's usage.
    pub file: Option<String>,
    /// Rises with each span that comes.
    pub revision: u64,
}

/// `input` includes what was read from a cache or written to one, and `output` includes `reasoning`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub reasoning: u64,
}

impl Tokens {
    pub fn total(&self) -> u64 {
        self.input.saturating_add(self.output)
    }
}

impl std::ops::AddAssign for Tokens {
    fn add_assign(&mut self, more: Self) {
        self.input = self.input.saturating_add(more.input);
        self.output = self.output.saturating_add(more.output);
        self.cache_read = self.cache_read.saturating_add(more.cache_read);
        self.cache_write = self.cache_write.saturating_add(more.cache_write);
        self.reasoning = self.reasoning.saturating_add(more.reasoning);
    }
}

/// Of some model calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spending {
    pub calls: u64,
    pub tokens: Tokens,
    /// Of the calls whose cost is known.
    pub dollars: f64,
    /// The calls whose price, or whose tokens, are unknown.
    pub unpriced: u64,
}

impl std::ops::AddAssign for Spending {
    fn add_assign(&mut self, more: Self) {
        self.calls += more.calls;
        self.tokens += more.tokens;
        self.dollars += more.dollars;
        self.unpriced += more.unpriced;
    }
}

/// The user's own first, then those that are built in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Prices {
    /// The day on which the built-in ones were taken, as `2026-12-31`.
    pub dated: String,
    pub models: Vec<Price>,
}

/// In US dollars for a million tokens.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Price {
    pub model: String,
    /// It holds from this time on, in nanoseconds since 1970.
    pub since: u64,
    /// It holds for calls with more input tokens than this, or for all if it is 0.
    pub above: u64,
    pub input: f64,
    pub output: f64,
    /// Without them, as `input`.
    pub cache_read: Option<f64>,
    pub cache_write: Option<f64>,
    /// The most tokens that the model takes.
    pub context: Option<u64>,
}
