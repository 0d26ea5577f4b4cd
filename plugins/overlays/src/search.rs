//! What the palette finds: first by name, and then by what cards say.

use std::{path::PathBuf, time::Instant};

use canvas_link::words;
use canvas_model::{Address, Bookmark, Command, Sight};
use canvas_space::CameraMove;
use canvas_widgets::text;
use egui_phosphor::regular as icon;

use crate::{Shell, actions::Action, contrast, graphs, keys::ACTIONS, outline::kind_icon, tabs};

const MOST_FOUND: usize = 200;

pub(crate) struct Found {
    pub icon: &'static str,
    pub name: String,
    pub hint: String,
    pub actions: Vec<Action>,
}

/// Each word of a query must be somewhere in a text, in any letter case.
pub(crate) struct Query(Vec<String>);

impl Query {
    pub fn new(text: &str) -> Self {
        Self(text.split_whitespace().map(str::to_lowercase).collect())
    }

    pub fn is_in(&self, texts: &[&str]) -> bool {
        let text = if self.0.is_empty() { String::new() } else { texts.join(" ").to_lowercase() };
        self.0.iter().all(|word| text.contains(word))
    }
}

pub(crate) fn visit(mark: &Bookmark) -> Vec<Action> {
    let seek = mark.viewpoint.moment.map(|(world, nanos)| Action::SeekIn(world, nanos));
    seek.into_iter().chain([Action::Fly(CameraMove::To(mark.viewpoint.camera))]).collect()
}

pub(crate) fn frame_group(shell: &Shell, group: &canvas_model::Group) -> Vec<Action> {
    let members = group.members.iter().filter_map(|item| shell.items.entity(item)).collect();
    vec![Action::SelectThese(members), Action::Fly(CameraMove::FocusSelection)]
}

pub(crate) fn find(shell: &Shell, typed: &str) -> Vec<Found> {
    let (started, typed) = (Instant::now(), typed.trim());
    let one = |icon, name: String, hint: &str, action| Found { icon, name, hint: hint.into(), actions: vec![action] };
    if Address::is_one(typed) {
        let follow =
            |address| one(icon::LINK, "Follow the link".into(), "", Action::Send(Command::Navigate(address).into()));
        return Address::parse(typed).map(follow).into_iter().collect();
    }
    let query = Query::new(typed);
    let mut found = by_name(shell, &query);
    let start = typed.to_lowercase();
    found.sort_by_cached_key(|one| !one.name.to_lowercase().starts_with(&start));
    found.truncate(MOST_FOUND);
    in_cards(shell, &query, &mut found);
    let path =
        typed.strip_prefix("~/").zip(std::env::home_dir()).map_or(PathBuf::from(typed), |(rest, home)| home.join(rest));
    if let Some(path) = typed.contains(['/', '.']).then(|| std::path::absolute(path).ok()).flatten() {
        let place = if typed.starts_with(['/', '~', '.']) { 0 } else { found.len() };
        found.insert(place, one(icon::FOLDER_OPEN, format!("Open {typed}"), "File", Action::Open(path)));
    }
    bevy::log::trace!(target: "frames", "found {} for {typed:?} in {} us", found.len(), started.elapsed().as_micros());
    found
}

fn by_name(shell: &Shell, query: &Query) -> Vec<Found> {
    let mut found = Vec::new();
    let mut offer = |icon, names: &[&str], hint: &str, actions: &dyn Fn() -> Vec<Action>| {
        found.extend(query.is_in(names).then(|| Found {
            icon,
            name: names[0].into(),
            hint: hint.into(),
            actions: actions(),
        }));
    };
    let go_to = |entity| vec![Action::Select(entity), Action::Focus(entity)];
    for command in shell.field_commands() {
        offer(canvas_widgets::kinds::field::ICON, &[command.name()], &command.keys(), &|| vec![Action::Field(command)]);
    }
    ACTIONS
        .iter()
        .for_each(|named| offer(icon::CARET_RIGHT, &[named.name], &named.keys(), &|| vec![named.action.clone()]));
    for world in shell.worlds.all() {
        offer(icon::GLOBE_SIMPLE, &[&world.state.info.name], "World", &|| go_to(world.entity));
    }
    shell
        .marks
        .bookmarks
        .values()
        .for_each(|mark| offer(icon::BOOKMARK_SIMPLE, &[&mark.name], "Bookmark", &|| visit(mark)));
    shell
        .marks
        .groups
        .values()
        .for_each(|group| offer(icon::SELECTION, &[&group.name], "Group", &|| frame_group(shell, group)));
    for (entity, board) in shell.items.boards() {
        let id = if board.agent.is_some() { board.board.id.as_str() } else { "" };
        offer(tabs::symbol(board), &[board.title(), id], board.agent.as_deref().unwrap_or("Board"), &|| go_to(entity));
    }
    for (_, board) in shell.items.boards() {
        for (baseline, action) in contrast::offers(shell, board) {
            let name = format!("Compare {} against {baseline}", board.title());
            offer(contrast::ICON, &[&name, "runs"], "Runs", &|| vec![action.clone()]);
        }
    }
    for (entity, track) in shell.active().into_iter().flat_map(|world| world.tracks()) {
        let key = &track.spec.key;
        offer(kind_icon(key.kind), &[&key.path], &text::caption(key.kind.name()), &|| vec![Action::Select(entity)]);
    }
    for example in graphs::EXAMPLES.iter() {
        offer(graphs::ICON, &[&example.name, "new example graph", example.file], "Example graph", &|| {
            vec![example.action.clone()]
        });
    }
    for path in &shell.engine.recordings {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        offer(icon::FILM_STRIP, &[&name], "Recording", &|| vec![Action::Open(path.clone())]);
    }
    found
}

fn in_cards(shell: &Shell, query: &Query, found: &mut Vec<Found>) {
    let Some(first) = query.0.first() else { return };
    let cards = shell.items.boards().flat_map(|(_, board)| board.words.iter().map(move |card| (board, card)));
    let hits = cards.filter(|(_, (_, words))| query.0.iter().all(|word| words.contains(word.as_str())));
    for (board, (id, words)) in hits.take(MOST_FOUND) {
        let title = board.cards.iter().find(|entry| entry.component.id == *id).map(|entry| entry.card.title.as_str());
        let title = title.filter(|title| query.is_in(&[title]));
        found.push(Found {
            icon: icon::TEXT_ALIGN_LEFT,
            name: title.unwrap_or_else(|| words::around(words, first)).into(),
            hint: board.title().into(),
            actions: vec![Action::See(Sight::Board { id: board.board.id.clone(), component: Some(id.clone()) })],
        });
    }
}
