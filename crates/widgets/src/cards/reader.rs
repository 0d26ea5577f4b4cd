//! From a component's JSON to a card.

use std::{
    collections::BTreeSet,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use canvas_model::{Component, Media};
use serde_json::Value;

use super::{Card, undrawable::Undrawable, unfilled::Unfilled};
use crate::kinds;

/// What a kind may ask for while it reads its data.
pub struct Reader<'a> {
    media: &'a Media,
    /// The card shows a world's layers, and its data only says how.
    pub fed: bool,
    depth: usize,
    problems: Vec<String>,
    sources: BTreeSet<String>,
}

impl Reader<'_> {
    pub(super) fn card(component: &Component) -> Card {
        let fed = !component.layers.is_empty();
        let mut reader =
            Reader { media: &component.media, fed, depth: 0, problems: Vec::new(), sources: BTreeSet::new() };
        let card = reader.nested(&component.kind, &component.title, &component.data);
        Card { problems: reader.problems, sources: reader.sources, ..card }
    }

    /// Reads a component that lies within this one. It never fails: see [`Card::read`].
    pub fn nested(&mut self, kind: &str, title: &str, data: &Value) -> Card {
        self.depth += 1;
        let content = match kinds::find(kind) {
            _ if self.depth > canvas_model::limits::NESTING + 1 => Err("It is nested too deeply".into()),
            Some(kind) => catch_unwind(AssertUnwindSafe(|| (kind.read)(data, self)))
                .unwrap_or_else(|_| Err("This data could not be read".into()))
                .or_else(|reason| Unfilled::of(kind.name, data).ok_or(reason)),
            None => Err(format!("There is no component type {kind:?}")),
        };
        self.depth -= 1;
        let content = content.unwrap_or_else(|reason| {
            self.warn(match kinds::find(kind) {
                Some(kind) => format!("{reason}. Valid data for a {}: {}", kind.name, kind.example),
                None => format!("{reason}. The types are: {}", kinds::names().join(", ")),
            });
            Box::new(Undrawable::new(reason, data))
        });
        let own_title = data.get("title").and_then(Value::as_str).filter(|_| title.is_empty() && kind != "json");
        Card { title: own_title.unwrap_or(title).into(), content, problems: Vec::new(), sources: BTreeSet::new() }
    }

    /// The image that `source` names, as a `data:` address, or why there is none.
    pub fn image(&mut self, source: &str) -> Result<Arc<str>, String> {
        if source.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:")) {
            return Ok(source.into());
        }
        self.sources.insert(source.into());
        self.media.get(source).cloned().unwrap_or_else(|| Err(format!("The image {source:?} was not fetched")))
    }

    /// Tells the agent of something that is drawn otherwise than it meant.
    pub fn warn(&mut self, problem: String) {
        if self.problems.len() < 8 && !self.problems.contains(&problem) {
            self.problems.push(problem);
        }
    }
}
