//! Exports of boards, templates and the whole canvas. The window holds no card's data, so it asks the engine first.

use bevy::prelude::*;
use canvas_export::{Format, Options};
use canvas_link::{EngineState, Link, Notices, Preferences, Waker, WorldState};
use canvas_model::{CANVAS_ENDING, Command, Level, LibraryOrder, LibraryReply, Reply, SaveCanvas};

use crate::saving::{Destination, Saves};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Export {
    Board(String, Format),
    Template(String),
    Canvas,
}

/// Each with its ticket.
#[derive(Resource, Default)]
pub(crate) struct Exports(Vec<(u64, Export)>);

impl Exports {
    pub fn begin(
        In(export): In<Export>,
        mut exports: ResMut<Self>,
        (mut link, mut saves, waker): (ResMut<Link>, ResMut<Saves>, Res<Waker>),
    ) {
        let question = match &export {
            Export::Board(id, _) => Command::FindBoard { name: id.clone(), agent: String::new() },
            Export::Template(id) => Command::Library(LibraryOrder::Export(id.clone())),
            Export::Canvas => {
                let name = format!("canvas-{}", jiff::Zoned::now().date());
                return saves.start(Destination { name, format: "Canvas", ending: CANVAS_ENDING }, &waker, |path| {
                    Ok(Some(Command::SaveCanvas(SaveCanvas { path: path.into(), with_prompts: false })))
                });
            }
        };
        exports.0.push((link.ask(question), export));
    }
}

pub(crate) fn go_on(
    (mut exports, mut link, mut saves, mut notices): (ResMut<Exports>, ResMut<Link>, ResMut<Saves>, ResMut<Notices>),
    (waker, preferences, engine): (Res<Waker>, Res<Preferences>, Res<EngineState>),
    worlds: Query<&WorldState>,
) {
    exports.0.retain(|(ticket, export)| {
        match (link.answer(*ticket), export) {
            (None, _) => return true,
            (Some(Ok(Reply::Board(placed))), &Export::Board(_, format)) => {
                let worlds = worlds.iter().map(|world| world.0.clone()).collect();
                let (caller, prices) = (link.caller(), engine.activity.prices.clone());
                let engine = Some(std::sync::Arc::new(move |command| caller.call(command)) as _);
                let options = Options { theme: preferences.theme, with_prompts: false, worlds, engine, prices };
                let (kind, ending) = match format {
                    Format::Pdf => ("PDF", "pdf"),
                    Format::Svg => ("SVG", "svg"),
                    Format::Html => ("HTML", "html"),
                };
                saves.start(Destination { name: placed.title().into(), format: kind, ending }, &waker, move |path| {
                    canvas_export::save(&placed, format, &options, path).map(|()| None)
                });
            }
            (Some(Ok(Reply::Library(LibraryReply::Manifest(text)))), Export::Template(id)) => {
                saves.start(
                    Destination { name: id.clone(), format: "Template", ending: "json" },
                    &waker,
                    move |path| canvas_files::write(path, &text).map(|()| None),
                );
            }
            (Some(outcome), _) => {
                notices.tell(Level::Error, format!("Not saved: {}", outcome.err().unwrap_or_default()))
            }
        }
        false
    });
}
