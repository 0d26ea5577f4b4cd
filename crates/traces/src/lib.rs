//! What spans mean: conventions, trees, tokens and cost.
//!
//! [`Facts`] are cheap, and a [`Tree`] reads them as each span comes. [`Content`] parses texts, so ask for it only
//! when they are to be shown. [`Writing`] makes our own spans.

mod attributes;
mod content;
mod facts;
mod messages;
mod price_file;
mod prices;
mod spending;
mod tokens;
mod tree;
mod wording;
mod writing;

pub use content::{Content, Document, ToolDefinition};
pub use facts::{Facts, Moment, Role};
pub use messages::{Message, Part};
pub use price_file::read_prices;
pub use prices::PriceList;
pub use spending::Call;
pub use tree::{Node, Tree};
pub use wording::{known_dollars, word_dollars, word_seconds, word_spending, word_tokens};
pub use writing::{OWN, SERVICE, Writing, now};
