use std::sync::Arc;

use bevy::{
    ecs::system::SystemParam,
    math::{DAffine3, DVec3},
    prelude::*,
};
use canvas_link::{BoardState, Preferences, Selection, Worlds};
use canvas_model::{Bounds, PlacedBoard, WorldId};
use canvas_render::{Drawn, Lines, LinesDraw, Scene};
use canvas_widgets::theme::opaque;

use crate::{CameraMove, Click};

/// A card is a child of its board, and shows the component at this index.
#[derive(Component)]
pub struct CardOf {
    pub board: Entity,
    pub index: usize,
}

/// Boards, cards, worlds and layers as things that take up room.
#[derive(SystemParam)]
pub struct Items<'w, 's> {
    worlds: Worlds<'w, 's>,
    boards: Query<'w, 's, (Entity, &'static BoardState)>,
    cards: Query<'w, 's, &'static CardOf>,
}

impl Items<'_, '_> {
    /// The board that `entity` is, or is a card of.
    pub fn board_of(&self, entity: Entity) -> Option<(Entity, &PlacedBoard)> {
        let (board, state) = self.boards.get(self.cards.get(entity).map_or(entity, |card| card.board)).ok()?;
        Some((board, state))
    }

    /// In the order of their ids.
    pub fn boards(&self) -> Vec<(Entity, &PlacedBoard)> {
        let mut all: Vec<_> = self.boards.iter().map(|(entity, state)| (entity, &state.0)).collect();
        all.sort_by_key(|(_, placed)| &placed.board.id);
        all
    }

    pub fn boards_of(&self, world: WorldId) -> impl Iterator<Item = Entity> {
        self.boards.iter().filter(move |(_, board)| board.world == Some(world)).map(|(entity, _)| entity)
    }

    /// The world whose time `entity` shows.
    pub fn clock_of(&self, entity: Entity) -> Option<WorldId> {
        self.board_of(entity)
            .and_then(|(_, placed)| placed.world)
            .or(self.worlds.get(entity).map(|world| world.state.id))
    }

    pub fn card_index(&self, entity: Entity) -> Option<usize> {
        self.cards.get(entity).ok().map(|card| card.index)
    }

    /// The corners of the box around `entity`, on the canvas.
    pub fn corners(&self, entity: Entity, scene: &Scene) -> Vec<DVec3> {
        if let Some((_, placed)) = self.board_of(entity) {
            let layout = placed.board.layout();
            let slot = self.card_index(entity).and_then(|index| layout.cards.get(index));
            let (min, size) = slot.map_or((Vec2::ZERO, layout.size), |slot| (slot.min, slot.size));
            let flat = Bounds { min: min.as_dvec2().extend(0.0), max: (min + size).as_dvec2().extend(0.0) };
            return flat.corners().map(|corner| placed.to_canvas(layout.size).transform_point3(corner)).into();
        }
        let Some(world) = self.worlds.get(entity) else { return Vec::new() };
        let drawn = |wanted: &dyn Fn(Entity) -> bool| {
            scene.extents().filter(|(owner, _)| wanted(*owner)).map(|(_, bounds)| bounds).reduce(Bounds::union)
        };
        let of_world = || drawn(&|owner| self.worlds.layer(owner).is_some_and(|layer| layer.world == world.entity));
        let bounds = drawn(&|owner| owner == entity).or(world.state.canvas_bounds()).or_else(of_world);
        bounds.map_or(vec![world.state.placement.position], |bounds| bounds.corners().into())
    }
}

pub(crate) fn click(
    mut clicks: MessageReader<Click>,
    mut selection: ResMut<Selection>,
    mut preferences: ResMut<Preferences>,
    mut moves: MessageWriter<CameraMove>,
    items: Items,
) {
    for click in clicks.read() {
        let owner = click.hit.map(|hit| hit.owner);
        // A click in a card is the card's own; selecting would open the inspector over it.
        let in_card = owner.is_some_and(|owner| items.card_index(owner).is_some());
        if !in_card {
            selection.0 = owner;
        }
        let Some(owner) = owner else { continue };
        let (board, world) = (items.board_of(owner), items.worlds.get(owner));
        preferences.active_world = items.clock_of(owner).or(preferences.active_world);
        if click.double {
            selection.0 = None;
            moves.write(CameraMove::Focus(
                board.map(|(board, _)| board).or(world.map(|world| world.entity)).unwrap_or(owner),
            ));
        }
    }
}

/// Brackets the corners of the selected world or layer. Boards and cards mark themselves.
pub(crate) fn outline(
    selection: Res<Selection>,
    preferences: Res<Preferences>,
    items: Items,
    mut scene: ResMut<Scene>,
    mut last: Local<Option<([DVec3; 8], [u8; 3], Arc<Lines>)>>,
) {
    let selected = selection.0.filter(|entity| items.worlds.get(*entity).is_some());
    let Some(corners) = selected.and_then(|entity| items.corners(entity, &scene).try_into().ok()) else { return };
    let color = opaque(preferences.palette().accent);
    last.take_if(|(known, known_color, _)| (*known, *known_color) != (corners, color));
    let (.., lines) = last.get_or_insert_with(|| {
        let arm = corners[0].distance(corners[7]) * 0.035;
        let bracket = |from: DVec3, to: DVec3| [from, from + (to - from).clamp_length_max(arm)];
        let brackets = Lines::edges(corners).flat_map(|[a, b]| [bracket(a, b), bracket(b, a)]);
        (corners, color, Arc::new(Lines::plain(brackets, color)))
    });
    let draw = LinesDraw { shows_through: 0.5, ..LinesDraw::new(lines.clone(), 1.5) };
    scene.lines.push(Drawn { owner: None, to_canvas: DAffine3::IDENTITY, draw });
}
