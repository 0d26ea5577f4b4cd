//! Prompts, language models and their replies.

pub mod describe;
pub mod history;
pub mod model;
pub mod parse_action;
pub mod parse_text;
pub mod template;

const CATEGORY: &str = "Language";
