//! What "this" means: the selection, or else what is open.

use canvas_model::About;
use canvas_widgets::text;
use egui_phosphor::regular as icon;

use crate::{Shell, outline::kind_icon, tabs};

pub(super) struct Subject {
    pub about: About,
    pub icon: &'static str,
    pub name: String,
    /// The playhead's time, which does not make it another subject.
    pub moment: Option<String>,
}

impl Subject {
    pub fn of(shell: &Shell) -> Option<Self> {
        let entity = shell.selection.0.or_else(|| shell.subject())?;
        let world = shell.items.clock_of(entity).and_then(|id| shell.worlds.by_id(Some(id)));
        let seconds = world.filter(|world| world.layers.time_range.is_some()).map(|world| world.seconds(world.now()));
        let mut about = About { world: world.map(|world| world.state.id), seconds, ..Default::default() };
        let (icon, name) = if let Some((_, board)) = shell.items.board_of(entity) {
            let card =
                shell.items.card_index(entity).and_then(|index| board.cards.get(index)).filter(|card| !card.is_prompt);
            (about.board, about.component) = (Some(board.board.id.clone()), card.map(|card| card.component.id.clone()));
            match card.map(|card| if card.card.title.is_empty() { &card.component.kind } else { &card.card.title }) {
                Some(card) => (icon::SQUARE, format!("{card} on {}", board.title())),
                None => (tabs::symbol(board), board.title().into()),
            }
        } else {
            let (name, key) = (&world?.state.info.name, shell.worlds.layer(entity).map(|layer| &layer.track.spec.key));
            about.layer = key.map(|key| key.path.clone());
            key.map_or((icon::GLOBE_SIMPLE, name.clone()), |key| {
                (kind_icon(key.kind), format!("{} in {name}", key.path))
            })
        };
        Some(Self { about, icon, name, moment: seconds.map(text::clock) })
    }
}
