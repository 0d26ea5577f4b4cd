//! The templates on hand, and making boards from them and them from boards.

use anyhow::{Context, Result, ensure};
use canvas_model::*;

use super::{Library, first_free, is_same_name, manifest, placeholders};
use crate::{
    agents::{Caller, listed},
    canvas::Canvas,
};

const BUILT_IN: [&str; 6] = [
    include_str!("../../../../assets/templates/trading-overview.json"),
    include_str!("../../../../assets/templates/project-health.json"),
    include_str!("../../../../assets/templates/system-monitor.json"),
    include_str!("../../../../assets/templates/research-board.json"),
    include_str!("../../../../assets/templates/email-digest.json"),
    include_str!("../../../../assets/templates/embodied-episode.json"),
];

pub(super) struct Shelved {
    pub source: TemplateSource,
    pub blueprint: Blueprint,
}

/// They are written out in full, so the engine starts without reading their cards.
pub(super) fn built_in() -> Result<Vec<Shelved>> {
    let shelved = |text| Ok(Shelved { source: TemplateSource::BuiltIn, blueprint: manifest::read(text)? });
    BUILT_IN.into_iter().map(shelved).collect()
}

impl Shelved {
    pub fn summary(&self) -> TemplateSummary {
        let Blueprint { id, name, description, icon, tags, setup_prompt, .. } = &self.blueprint;
        TemplateSummary {
            id: id.clone(),
            name: name.clone(),
            description: description.clone(),
            icon: icon.clone(),
            tags: tags.clone(),
            is_built_in: self.source == TemplateSource::BuiltIn,
            is_imported: self.source == TemplateSource::Imported,
            setup_prompt: setup_prompt.clone(),
        }
    }
}

impl Library {
    pub(super) fn summaries(&self) -> Vec<TemplateSummary> {
        self.templates.iter().map(Shelved::summary).collect()
    }

    /// By its id, or else its name.
    pub(super) fn template(&self, id: &str) -> Result<&Shelved> {
        let by_name = || self.templates.iter().find(|one| is_same_name(&one.blueprint.name, id));
        self.with_id(id).or_else(by_name).with_context(|| {
            format!("there is no template {id:?}; {}", listed(self.templates.iter().map(|one| &*one.blueprint.id)))
        })
    }

    fn with_id(&self, id: &str) -> Option<&Shelved> {
        self.templates.iter().find(|one| one.blueprint.id == id)
    }

    /// `blueprint` with the structure of these cards of a board. They keep the hints of the template that they came
    /// from, unless that was imported: its words would then pass for the owner's.
    pub(super) fn traced(&self, blueprint: Blueprint, placed: &PlacedBoard, cards: Vec<Component>) -> Blueprint {
        let origin = placed.keeping.from_template.as_ref().and_then(|id| self.with_id(id));
        let origin = origin.filter(|origin| origin.source != TemplateSource::Imported).map(|origin| &origin.blueprint);
        let slots = placed.board.template.map_or(&[][..], Template::rows).concat();
        let trace = |mut card: Component| {
            let same = origin.and_then(|origin| origin.components.iter().find(|one| one.id == card.id));
            let data_hint = same.map(|same| same.data_hint.clone()).unwrap_or_default();
            card.slot.take_if(|slot| slots.iter().all(|(name, _)| name != slot));
            Skeleton { data_hint, ..placeholders::of(card) }
        };
        let or = |own: String, other: Option<&String>| other.filter(|_| own.is_empty()).cloned().unwrap_or(own);
        let has_spans = cards.iter().any(|card| card.span.is_some());
        Blueprint {
            icon: or(blueprint.icon, placed.keeping.saved.as_ref().map(|saved| &saved.icon)),
            setup_prompt: or(blueprint.setup_prompt, origin.map(|origin| &origin.setup_prompt)),
            layout: placed.board.template,
            columns: (!has_spans).then_some(placed.board.columns.max(limits::NARROWEST_BOARD)),
            components: cards.into_iter().map(trace).collect(),
            ..blueprint
        }
    }
}

impl Canvas {
    /// An agent's template, or an imported one, replaces an earlier one of its own with that id. Others get a new id.
    pub(super) fn shelve(&mut self, source: TemplateSource, blueprint: Blueprint) -> Result<&Shelved> {
        let mut blueprint = manifest::complete(blueprint)?;
        let stem = blueprint.id.clone();
        blueprint.id = first_free(&stem, '-', |id| {
            self.library.with_id(id).is_some_and(|known| known.source != source || source == TemplateSource::Person)
        });
        let (templates, most) = (&mut self.library.templates, limits::TEMPLATES);
        let place = templates.iter().position(|known| known.blueprint.id == blueprint.id).unwrap_or(templates.len());
        ensure!(
            place < BUILT_IN.len() + most,
            "there are {most} templates, which is the limit; a person can remove one with `agent-canvas template delete`"
        );
        self.store.put_template(&source, &blueprint)?;
        templates.splice(place..templates.len().min(place + 1), [Shelved { source, blueprint }]);
        Ok(&templates[place])
    }

    pub(super) fn delete_template(&mut self, id: &str) -> Result<()> {
        let Shelved { source, blueprint } = self.library.template(id)?;
        let id = blueprint.id.clone();
        ensure!(*source != TemplateSource::BuiltIn, "template {id:?} is built in, and cannot be deleted");
        self.store.remove_template(&id)?;
        self.library.templates.retain(|one| one.blueprint.id != id);
        Ok(())
    }

    /// Makes a saved board of placeholders for `agent`.
    pub(super) fn instantiate(
        &mut self,
        template: &str,
        agent: &str,
        name: Option<String>,
        canvas: Option<String>,
    ) -> Result<Caller> {
        let blueprint = &self.library.template(template)?.blueprint;
        let stem: String =
            name.as_ref().unwrap_or(&blueprint.name).chars().take(limits::TITLE_CHARACTERS - 6).collect();
        let name = first_free(stem.trim(), ' ', |name| self.saved_as(agent, name).is_some());
        let caller =
            Caller { agent: agent.into(), canvas: canvas.unwrap_or_else(|| self.free_name(agent, &name)), named: true };
        ensure!(
            !self.boards.contains_key(&caller.board_id()),
            "canvas_id: this agent has a board {:?} already; leave it out for a new one",
            caller.canvas
        );
        let components: Vec<_> = blueprint.components.iter().map(Skeleton::component).collect();
        self.admit(&components, components.len())?;
        let (id, columns) = (caller.board_id(), blueprint.columns.unwrap_or(STANDARD_COLUMNS));
        let placed = PlacedBoard {
            board: Board { id, title: name.clone(), columns, components, template: blueprint.layout },
            keeping: Keeping {
                saved: Some(Saved { name, icon: blueprint.icon.clone() }),
                from_template: Some(blueprint.id.clone()),
                ..Default::default()
            },
            ..self.new_board(&caller)?
        };
        self.put_dashboard(placed)?;
        Ok(caller)
    }

    /// A person's instantiating. Returns the board's id.
    pub(super) fn set_up(&mut self, template: &str, agent: &str) -> Result<String> {
        let caller = self.instantiate(template, agent, None, None)?;
        let (id, shelved) = (caller.board_id(), self.library.template(template)?);
        if shelved.source != TemplateSource::Imported
            && let Err(error) = self.refresh_with(&id, request(&shelved.blueprint, &caller.canvas), "template")
        {
            self.notify(Level::Warning, format!("{agent} could not be asked to fill the board: {error:#}"));
        }
        Ok(id)
    }
}

/// The setup prompt, and as many of the cards' hints as are no longer than it may be.
fn request(blueprint: &Blueprint, canvas: &str) -> String {
    let mut cards =
        format!("Fill each card of the board {canvas:?} with canvas_update; get_canvas shows their shapes.");
    for Skeleton { id, kind, title, data_hint, .. } in &blueprint.components {
        let line = format!("\n- {id} ({kind}): {}", if data_hint.is_empty() { title } else { data_hint });
        if cards.len() + line.len() <= limits::TEMPLATE_CHARACTERS {
            cards += &line;
        }
    }
    format!("{}\n\n{cards}", blueprint.setup_prompt).trim().into()
}
