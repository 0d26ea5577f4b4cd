//! An agent's call, as far as it can be judged without its board. The engine adds the limits that are settings.

use std::collections::HashSet;

use serde_json::Value;

use super::{Checked, Refusal, place};
use crate::{
    Act, AgentCall, Anchor, Component, DataUpdate, Entry, Position, Prompt, PromptKind, STANDARD_COLUMNS, Setting,
    Target, Update, WorldAct, limits,
};

impl AgentCall {
    pub(super) fn check(&self) -> Checked {
        agent_name(&self.agent)?;
        self.canvas.iter().try_for_each(|canvas| id("canvas_id", canvas))?;
        match &self.act {
            Act::Set { title: name, components: all, .. } | Act::Add { board_title: name, components: all } => {
                name.iter().try_for_each(|name| title(name)).and(components(all))
            }
            Act::Replace(all) => {
                require!(
                    all.iter().all(|component| !component.id.is_empty()),
                    "id: each block needs the id of the one it replaces"
                );
                components(all)
            }
            Act::Update(update) => update.check(),
            Act::Place(placing) => {
                let range = limits::NARROWEST_BOARD..=limits::BOARD_COLUMNS;
                require!(
                    placing.columns.is_none_or(|n| range.contains(&n)),
                    "columns: it must be {} to {}",
                    range.start(),
                    range.end()
                );
                Ok(())
            }
            Act::Library(act) => act.check(&self.agent),
            Act::Tour(crate::TourAct::Set(tour)) => tour.check(),
            Act::Prompt(prompt) => prompt.check(),
            Act::World(WorldAct::Open(info)) => id("name", &info.name).and(info.check()),
            Act::World(WorldAct::Log { entries, .. }) => entries.iter().try_for_each(Entry::check),
            Act::Screenshot(request) => {
                let is_world = matches!(request.target, Target::World(_));
                require!(
                    is_world || request.look.is_none() && request.at.is_none(),
                    "eye, target and seconds go only with `world`"
                );
                request.look.into_iter().flatten().try_for_each(place)?;
                require!(
                    request.look.is_none_or(|[eye, target]| eye.distance(target) > 1e-6),
                    "eye and target must differ"
                );
                require!(request.at.is_none_or(|at| at.is_finite() && at >= 0.0), "seconds: it must be 0 or more");
                let (range, mut sides) = (limits::SCREENSHOT_SIDE, request.width.iter().chain(&request.height));
                require!(
                    sides.all(|side| range.contains(side)),
                    "width and height must be {} to {} pixels",
                    range.start(),
                    range.end()
                );
                Ok(())
            }
            _ => Ok(()),
        }
    }
}

pub(super) fn agent_name(name: &str) -> Checked {
    require!(!name.contains('/'), "the agent's name must not hold a slash");
    id("the agent's name", name)
}

fn components(all: &[Component]) -> Checked {
    let mut ids = HashSet::new();
    for (index, component) in all.iter().enumerate() {
        require!(component.id.is_empty() || ids.insert(&component.id), "id: two blocks have the id {:?}", component.id);
        let place = if all.len() > 1 { format!("blocks[{index}].") } else { String::new() };
        component.check().map_err(|refusal| Refusal(format!("{place}{refusal}")))?;
    }
    Ok(())
}

impl Component {
    pub fn check(&self) -> Checked {
        if !self.id.is_empty() {
            id("id", &self.id)?;
        }
        id("type", &self.kind).and(title(&self.title)).and(nesting("data", &self.data))?;
        self.slot.iter().try_for_each(|slot| id("slot", slot))?;
        self.position.iter().try_for_each(Position::check).and(self.anchor.iter().try_for_each(Anchor::check))
    }
}

impl Update {
    fn check(&self) -> Checked {
        self.title.iter().try_for_each(|text| title(text))?;
        self.data.iter().try_for_each(|(DataUpdate::Merge(data) | DataUpdate::Replace(data))| nesting("data", data))?;
        self.append.iter().try_for_each(|items| nesting("append", items))?;
        self.slot
            .check(|slot| id("slot", slot))
            .and(self.position.check(Position::check))
            .and(self.anchor.check(Anchor::check))
    }
}

impl<T> Setting<T> {
    fn check(&self, check: impl FnOnce(&T) -> Checked) -> Checked {
        if let Self::Set(value) = self { check(value) } else { Ok(()) }
    }
}

impl Position {
    pub(super) fn check(&self) -> Checked {
        let fields = [
            ("col", self.col, 0..=STANDARD_COLUMNS - 1),
            ("row", self.row, 0..=limits::POSITION_ROW),
            ("width", self.width, 1..=STANDARD_COLUMNS),
            ("height", self.height, 1..=limits::CARD_ROWS),
        ];
        for (name, value, range) in fields {
            let (least, most) = (range.start(), range.end());
            require!(value.is_none_or(|value| range.contains(&value)), "position.{name}: it must be {least} to {most}");
        }
        Ok(())
    }
}

impl Anchor {
    fn check(&self) -> Checked {
        place(self.point).map_err(|refusal| Refusal(format!("anchor.point: {refusal}")))
    }
}

impl Prompt {
    fn check(&self) -> Checked {
        id("prompt_id", &self.id)?;
        let (most, longest) = (limits::PROMPT_OPTIONS, limits::QUESTION_CHARACTERS);
        let fits = |text: &String| !text.trim().is_empty() && text.chars().count() <= longest;
        require!(fits(&self.question), "question: it must be 1 to {longest} characters");
        let least = usize::from(self.kind != PromptKind::Text);
        require!((least..=most).contains(&self.options.len()), "options: a radio or checkbox prompt needs 1 to {most}");
        require!(self.options.iter().all(fits), "options: each must be 1 to {longest} characters");
        require!(self.options.iter().collect::<HashSet<_>>().len() == self.options.len(), "options: two are the same");
        Ok(())
    }

    pub fn accepts(&self, answer: &Value) -> bool {
        let is_option = |value: &Value| self.options.iter().any(|option| value == option);
        match self.kind {
            PromptKind::Radio => is_option(answer),
            PromptKind::Checkbox => answer.as_array().is_some_and(|ticked| ticked.iter().all(is_option)),
            PromptKind::Text => answer.is_string(),
        }
    }
}

pub(super) fn id(field: &str, text: &str) -> Checked {
    let is_plain = !text.trim().is_empty() && !text.contains(char::is_control);
    let most = limits::ID_BYTES;
    require!(is_plain && text.len() <= most, "{field}: it must be 1 to {most} bytes of text on one line");
    Ok(())
}

pub(super) fn title(text: &str) -> Checked {
    let most = limits::TITLE_CHARACTERS;
    require!(text.chars().count() <= most, "title: it must be at most {most} characters");
    Ok(())
}

fn nesting(field: &str, data: &Value) -> Checked {
    let most = limits::NESTING;
    require!(depth(data, false) <= most, "{field}: it is nested deeper than the limit of {most}");
    Ok(())
}

/// A list of `children`, a child and the child's data are together one level.
fn depth(value: &Value, is_child: bool) -> usize {
    let of_field = |(key, field): (&String, &Value)| match field {
        Value::Array(children) if key == "children" => {
            children.iter().map(|child| depth(child, true)).max().unwrap_or(0)
        }
        _ if is_child && (key == "data" || key == "payload") => depth(field, false).saturating_sub(1),
        _ => depth(field, false),
    };
    match value {
        Value::Array(items) => 1 + items.iter().map(|item| depth(item, false)).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.iter().map(of_field).max().unwrap_or(0),
        _ => 0,
    }
}
