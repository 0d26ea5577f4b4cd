//! The tour of a canvas that has none: all of it, then each world, then each board. It is this viewer's alone.

use bevy::prelude::*;
use canvas_link::{BoardState, Directory, MarksState, WorldState};
use canvas_model::{Stop, StopView, Tour, WorldName};

use crate::Plan;

/// No stored tour has this id.
pub const SURVEY: &str = "";
/// In seconds.
const FLIGHT: f64 = 1.2;

pub(crate) fn keep(
    (mut marks, directory, plan): (ResMut<MarksState>, Res<Directory>, Res<Plan>),
    (worlds, boards): (Query<&WorldState>, Query<&BoardState>),
) {
    if plan.opening.is_unattended || marks.tours.contains_key(SURVEY) && !directory.is_changed() {
        return;
    }
    let (mut worlds, mut boards) = (Vec::from_iter(worlds), Vec::from_iter(boards));
    worlds.sort_by_key(|world| world.id);
    boards.sort_by_key(|board| (board.created, &board.board.id));
    let worlds = worlds.iter().map(|world| StopView::World(WorldName::of(world)));
    let boards = boards.iter().map(|board| StopView::Board { id: board.board.id.clone(), component: None });
    let views = [StopView::Everything].into_iter().chain(worlds).chain(boards);
    let stops = views.map(|view| Stop { flight: FLIGHT, ..Stop::new(view) }).collect();
    marks.tours.insert(SURVEY.into(), Tour { name: "The whole canvas".into(), stops, author: None });
}
