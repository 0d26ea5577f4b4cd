//! What outlasts an agent's run: saved dashboards, the Today board, earlier versions, and templates.

mod dashboards;
mod manifest;
mod placeholders;
mod runs;
mod templates;
mod today;
mod versions;

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result};
use canvas_model::*;
use canvas_store::Store;

use self::{runs::Attendance, templates::Shelved};
use crate::{agents::Caller, canvas::Canvas};

pub(crate) struct Library {
    /// Each agent's latest finished run.
    pub runs: BTreeMap<String, AgentRun>,
    attendance: Attendance,
    /// By agent, the board that its calls mean when they name none.
    loaded: HashMap<String, String>,
    /// Those that are built in come first.
    templates: Vec<Shelved>,
}

impl Library {
    pub fn load(store: &Store) -> Result<Self> {
        let added = store.templates()?.into_iter().map(|(source, blueprint)| Shelved { source, blueprint });
        Ok(Self {
            runs: store.document(runs::DOCUMENT)?,
            attendance: Attendance::default(),
            loaded: HashMap::new(),
            templates: templates::built_in()?.into_iter().chain(added).collect(),
        })
    }

    pub fn loaded(&self, agent: &str) -> Option<&str> {
        self.loaded.get(agent).map(String::as_str)
    }

    /// A person has turned to this board, which ends its agent's loading of any other.
    pub fn person_faces(&mut self, board: &str) {
        if let Some((agent, name)) = board.split_once('/')
            && self.loaded(agent) != Some(name)
        {
            self.loaded.remove(agent);
        }
    }
}

impl Canvas {
    pub fn order_library(&mut self, order: LibraryOrder) -> Result<Reply> {
        let only = |shelved: &Shelved| LibraryReply::Templates(vec![shelved.summary()]);
        Ok(Reply::Library(match order {
            LibraryOrder::Versions(board) => LibraryReply::Versions(self.store.versions(&board)?),
            LibraryOrder::Version { board, number } => {
                let version = self.store.version(&board, Some(number))?;
                LibraryReply::Version(
                    version.with_context(|| format!("board {board:?} has no version {number}"))?.into(),
                )
            }
            LibraryOrder::Deleted => LibraryReply::Versions(self.store.deleted_boards()?),
            LibraryOrder::Templates => LibraryReply::Templates(self.library.summaries()),
            LibraryOrder::FromTemplate { template, agent } => LibraryReply::Made(self.set_up(&template, &agent)?),
            LibraryOrder::ToTemplate { board, name } => {
                let placed = self.board(&board)?;
                let cards = placed.shown().into_iter().map(|shown| shown.component).collect();
                let blueprint = self.library.traced(Blueprint { name, ..Default::default() }, placed, cards);
                only(self.shelve(TemplateSource::Person, blueprint)?)
            }
            LibraryOrder::Import(text) => only(self.shelve(TemplateSource::Imported, manifest::read(&text)?)?),
            LibraryOrder::Export(id) => {
                LibraryReply::Manifest(manifest::write(&self.library.template(&id)?.blueprint)?)
            }
            LibraryOrder::DeleteTemplate(id) => return self.delete_template(&id).map(|()| Reply::Done),
        }))
    }

    /// The caller's board becomes the one that the act finds or makes.
    pub fn serve_library(&mut self, caller: &mut Caller, act: LibraryAct) -> Result<Body> {
        let described = |shelved: &Shelved| Body::Template(Box::new((shelved.summary(), shelved.blueprint.clone())));
        match act {
            LibraryAct::Save(saving) => self.save_dashboard(caller, saving),
            LibraryAct::Find(name) => self.find_dashboard(caller, &name),
            LibraryAct::Load(name) => {
                let found = self.find_dashboard(caller, &name)?;
                self.load_dashboard(caller);
                Ok(found)
            }
            LibraryAct::Refresh { event } => self.refresh_dashboards(caller, event),
            LibraryAct::Templates => Ok(Body::Templates(self.library.summaries())),
            LibraryAct::FromTemplate { template, name, canvas } => {
                *caller = self.instantiate(&template, &caller.agent, name, canvas)?;
                self.load_dashboard(caller);
                self.invite(&caller.agent, Sight::Board { id: caller.board_id(), component: None }, true);
                self.library.template(&template).map(described)
            }
            LibraryAct::CreateTemplate(mut blueprint) => {
                if blueprint.components.is_empty() {
                    let placed =
                        self.own_board(caller).context("components: give them, or a board to take them from")?;
                    blueprint = self.library.traced(blueprint, placed, placed.board.components.clone());
                }
                self.shelve(TemplateSource::Agent(caller.agent.clone()), blueprint).map(described)
            }
            LibraryAct::Publish(component) => self.publish_on_today(&caller.agent, component),
            LibraryAct::Unpublish(skill) => self.take_off_today(&caller.agent, &skill),
        }
    }
}

/// `stem`, or else the first of it with 2, 3 and so on after `joint` that is free.
fn first_free(stem: &str, joint: char, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{stem}{joint}{number}"));
    std::iter::once(stem.to_owned()).chain(numbered).find(|name| !is_taken(name)).unwrap_or_default()
}

fn is_same_name(one: &str, other: &str) -> bool {
    one.trim().to_lowercase() == other.trim().to_lowercase()
}
