use std::collections::HashSet;

use super::{
    Checked, Refusal,
    agent::{agent_name, id},
};
use crate::{Blueprint, Board, LibraryAct, LibraryOrder, RefreshOrder, Saving, Skeleton, limits};

impl LibraryOrder {
    pub fn check(&self) -> Checked {
        match self {
            Self::FromTemplate { agent, .. } => agent_name(agent),
            Self::ToTemplate { name, .. } => line("name", name),
            Self::Import(text) => {
                let most = limits::MANIFEST_BYTES;
                require!(text.len() <= most, "a manifest must be at most {} KB", most >> 10);
                Ok(())
            }
            _ => Ok(()),
        }
    }
}

impl LibraryAct {
    pub(super) fn check(&self, agent: &str) -> Checked {
        match self {
            Self::Save(saving) => saving.check(),
            Self::Refresh { event: Some(name) } => {
                RefreshOrder::Event { name: name.clone(), agent: Some(agent.into()) }.check()
            }
            Self::FromTemplate { name, canvas, .. } => {
                name.iter().try_for_each(|name| line("name", name))?;
                canvas.iter().try_for_each(|canvas| id("canvas_id", canvas))
            }
            Self::CreateTemplate(blueprint) => blueprint.check(),
            Self::Publish(component) => {
                id("skill_id", &component.id)?;
                id("skill_id, with the agent's name before it", &Board::id_of(agent, &component.id))?;
                component.check()
            }
            _ => Ok(()),
        }
    }
}

impl Saving {
    fn check(&self) -> Checked {
        self.name.iter().try_for_each(|name| line("name", name))?;
        self.icon.iter().try_for_each(|name| icon(name))?;
        let refresh = self.refresh_over(None);
        refresh.iter().try_for_each(|refresh| refresh.check()).map_err(|refusal| Refusal(format!("refresh: {refusal}")))
    }
}

impl Blueprint {
    /// All but what depends on the kinds of its components.
    pub fn check(&self) -> Checked {
        line("name", &self.name).and(icon(&self.icon))?;
        if !self.id.is_empty() {
            id("id", &self.id)?;
        }
        prose("description", &self.description).and(prose("setup_prompt", &self.setup_prompt))?;
        require!(self.tags.len() <= limits::TEMPLATE_TAGS, "tags: there must be at most {}", limits::TEMPLATE_TAGS);
        self.tags.iter().try_for_each(|tag| id("tags", tag))?;
        let (least, most) = (limits::NARROWEST_BOARD, limits::BOARD_COLUMNS);
        require!(self.columns.is_none_or(|n| (least..=most).contains(&n)), "columns: it must be {least} to {most}");
        let (count, most) = (self.components.len(), limits::COMPONENTS_PER_BOARD);
        require!(count <= most, "components: there are {count}; the limit is {most}");
        let mut ids = HashSet::new();
        for (index, skeleton) in self.components.iter().enumerate() {
            let id = &skeleton.id;
            require!(id.is_empty() || ids.insert(id), "components[{index}].id: an earlier one has the id {id:?}");
            skeleton.check().map_err(|refusal| Refusal(format!("components[{index}].{refusal}")))?;
        }
        Ok(())
    }
}

impl Skeleton {
    fn check(&self) -> Checked {
        self.component().check().and(prose("data_hint", &self.data_hint))
    }
}

fn line(field: &str, text: &str) -> Checked {
    let (is_plain, most) = (!text.trim().is_empty() && !text.contains(char::is_control), limits::TITLE_CHARACTERS);
    require!(is_plain && text.chars().count() <= most, "{field}: it must be 1 to {most} characters on one line");
    Ok(())
}

fn icon(name: &str) -> Checked {
    if name.is_empty() { Ok(()) } else { id("icon", name) }
}

fn prose(field: &str, text: &str) -> Checked {
    let most = limits::TEMPLATE_CHARACTERS;
    require!(text.chars().count() <= most, "{field}: it must be at most {most} characters");
    Ok(())
}
