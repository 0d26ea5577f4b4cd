use std::sync::Arc;

use bevy::{
    ecs::system::SystemParam,
    math::{DAffine3, DVec3},
    prelude::*,
};
use canvas_arranging::Body;
use canvas_link::{BoardState, Directory, MarksState, Preferences, Selection, Worlds};
use canvas_model::{Bounds, Item, Marks, Sight, Slot, WorldId};
use canvas_render::{Drawn, Lines, LinesDraw, Scene};
use canvas_widgets::theme::opaque;

use crate::{CameraMove, Click, Rig};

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
    children: Query<'w, 's, &'static Children>,
    directory: Res<'w, Directory>,
}

impl Items<'_, '_> {
    /// The board that `entity` is, or is a card of.
    pub fn board_of(&self, entity: Entity) -> Option<(Entity, &BoardState)> {
        self.boards.get(self.cards.get(entity).map_or(entity, |card| card.board)).ok()
    }

    /// In the order of their ids.
    pub fn boards(&self) -> impl Iterator<Item = (Entity, &BoardState)> {
        self.directory.boards().filter_map(|entity| self.boards.get(entity).ok())
    }

    pub fn entity(&self, item: &Item) -> Option<Entity> {
        self.directory.get(item)
    }

    /// Of a board or a world itself. So is the next.
    pub fn item(&self, entity: Entity) -> Option<Item> {
        self.directory.item(entity)
    }

    pub fn body(&self, entity: Entity) -> Option<Body> {
        let world =
            || self.worlds.get(entity).filter(|world| world.entity == entity).map(|world| Body::of_world(world.state));
        self.boards.get(entity).ok().map(|(_, board)| board.body()).or_else(world)
    }

    pub fn board(&self, id: &str) -> Option<&BoardState> {
        Some(self.board_of(self.entity(&Item::Board(id.into()))?)?.1)
    }

    pub fn all(&self) -> impl Iterator<Item = Entity> {
        self.directory.entities()
    }

    pub(crate) fn is_clipped(&self, entity: Entity) -> bool {
        self.worlds.get(entity).is_some_and(|world| world.state.look.clip_box.is_some())
    }

    pub(crate) fn world_to_canvas(&self, id: WorldId) -> Option<DAffine3> {
        Some(self.worlds.by_id(Some(id))?.state.to_canvas())
    }

    pub fn contains(&self, entity: Entity) -> bool {
        self.board_of(entity).is_some() || self.worlds.get(entity).is_some()
    }

    /// The board of a card and the card's place on it, or a board and all of it.
    pub fn slot_of(&self, entity: Entity) -> Option<(&BoardState, Slot)> {
        let (_, board) = self.board_of(entity)?;
        let slot = self.card_index(entity).and_then(|index| board.layout.cards.get(index).copied());
        Some((board, slot.unwrap_or(Slot { min: Vec2::ZERO, size: board.layout.size })))
    }

    pub fn flight_to(&self, sight: &Sight) -> Option<CameraMove> {
        Some(match sight {
            Sight::Everything => CameraMove::FitAll,
            Sight::Moment { world, look: Some(ends), .. } => CameraMove::Look(*world, *ends),
            Sight::World(id) | Sight::Moment { world: id, .. } => CameraMove::Focus(self.directory.world(*id)?),
            Sight::Board { id, component } => {
                let (entity, board) = self.board_of(self.directory.get(&Item::Board(id.clone()))?)?;
                let is_meant = |card: &Entity| {
                    let entry = self.card_index(*card).and_then(|index| board.cards.get(index));
                    entry.is_some_and(|entry| !entry.is_prompt && Some(&entry.component.id) == component.as_ref())
                };
                CameraMove::Focus(self.children.iter_descendants(entity).find(is_meant).unwrap_or(entity))
            }
        })
    }

    pub fn boards_of(&self, world: WorldId) -> impl Iterator<Item = Entity> {
        self.boards.iter().filter(move |(_, board)| board.world == Some(world)).map(|(entity, _)| entity)
    }

    /// The world whose time `entity` shows.
    pub fn clock_of(&self, entity: Entity) -> Option<WorldId> {
        self.board_of(entity)
            .and_then(|(_, board)| {
                let card = self.card_index(entity).and_then(|index| board.cards.get(index));
                card.map_or(board.world.or(board.cards.iter().find_map(|entry| entry.world)), |entry| entry.world)
            })
            .or(self.worlds.get(entity).map(|world| world.state.id))
    }

    pub fn card_index(&self, entity: Entity) -> Option<usize> {
        self.cards.get(entity).ok().map(|card| card.index)
    }

    /// The corners of the box around `entity`, on the canvas.
    pub fn corners(&self, entity: Entity, scene: &Scene) -> Vec<DVec3> {
        if let Some((board, slot)) = self.slot_of(entity) {
            return corners_of(board, slot);
        }
        let Some(world) = self.worlds.get(entity) else { return Vec::new() };
        let drawn = |wanted: &dyn Fn(Entity) -> bool| {
            scene.extents().filter(|(owner, _)| wanted(*owner)).map(|(_, bounds)| bounds).reduce(Bounds::union)
        };
        let of_world = || drawn(&|owner| self.worlds.layer(owner).is_some_and(|layer| layer.world == world.entity));
        let clip_box = world.state.look.clip_box.map(|bounds| bounds.transformed(&world.state.to_canvas()));
        let bounds = drawn(&|owner| owner == entity)
            .or(clip_box)
            .or(world.state.canvas_bounds())
            .or_else(|| of_world().into_iter().chain(world.state.footprint()).reduce(Bounds::union));
        bounds.map_or(vec![world.state.placement.position], |bounds| bounds.corners().into())
    }
}

pub(crate) fn corners_of(board: &BoardState, slot: Slot) -> Vec<DVec3> {
    let to_canvas = board.to_canvas();
    slot.bounds().corners().map(|corner| to_canvas.transform_point3(corner)).into()
}

/// `entities`, and all that is in a group with one of them.
pub fn with_groups(entities: &[Entity], marks: &Marks, directory: &Directory) -> Vec<Entity> {
    let mut all: bevy::ecs::entity::EntityIndexSet = entities.iter().copied().collect();
    for group in marks.groups.values() {
        let members = || group.members.iter().filter_map(|item| directory.get(item));
        if members().any(|member| all.contains(&member)) {
            all.extend(members());
        }
    }
    all.into_iter().collect()
}

pub(crate) fn click(
    mut clicks: MessageReader<Click>,
    (mut selection, marks): (ResMut<Selection>, Res<MarksState>),
    mut preferences: ResMut<Preferences>,
    mut moves: MessageWriter<CameraMove>,
    items: Items,
    rig: Res<Rig>,
) {
    for click in clicks.read() {
        let owner = click.hit.map(|hit| hit.owner);
        // A click in a card is the card's own; selecting would open Properties over it.
        let in_card = owner.is_some_and(|owner| items.card_index(owner).is_some());
        let board = owner.and_then(|owner| items.board_of(owner));
        let is_note = board.is_some_and(|(_, board)| board.form == canvas_model::Form::Note);
        // Only a card that stands alone has nothing else to be selected by.
        let is_alone = board.is_some_and(|(entity, board)| board.layout.is_bare() && rig.faced() != Some(entity));
        if !in_card || is_alone || click.adding && rig.faced().is_none() {
            let chosen: Vec<_> = board.map(|(board, _)| board).or(owner).into_iter().collect();
            let chosen = if click.deep { chosen } else { with_groups(&chosen, &marks, &items.directory) };
            if click.adding { selection.toggle(&chosen) } else { selection.set(chosen) }
        }
        let Some(owner) = owner else { continue };
        let world = items.worlds.get(owner);
        preferences.active_world = items.clock_of(owner).or(preferences.active_world);
        // In front of a board, a double click is the card's.
        if click.double
            && !is_note
            && items.contains(owner)
            && !(in_card && rig.faced() == board.map(|(board, _)| board))
        {
            selection.0 = None;
            moves.write(CameraMove::Focus(
                board.map(|(board, _)| board).or(world.map(|world| world.entity)).unwrap_or(owner),
            ));
        }
    }
}

/// Brackets the corners of the selected worlds or layers. Boards and cards mark themselves.
pub(crate) fn outline(
    selection: Res<Selection>,
    preferences: Res<Preferences>,
    items: Items,
    mut scene: ResMut<Scene>,
    mut last: Local<Option<(Vec<[DVec3; 8]>, [u8; 3], Arc<Lines>)>>,
) {
    let selected = selection.all().into_iter();
    // A clipping box is outline enough, as is the frame of a world that is selected alone.
    let is_bracketed = |entity: &Entity| {
        items.worlds.get(*entity).is_some_and(|world| {
            world.state.look.clip_box.is_none() && (world.entity != *entity || selection.count() > 1)
        })
    };
    let boxes: Vec<[DVec3; 8]> =
        selected.filter(is_bracketed).filter_map(|entity| items.corners(entity, &scene).try_into().ok()).collect();
    if boxes.is_empty() {
        return;
    }
    let color = opaque(preferences.palette().accent);
    last.take_if(|(known, known_color, _)| (&*known, *known_color) != (&boxes, color));
    let (.., lines) = last.get_or_insert_with(|| {
        let brackets = boxes.iter().flat_map(|corners| {
            let arm = corners[0].distance(corners[7]) * 0.035;
            let bracket = move |from: DVec3, to: DVec3| [from, from + (to - from).clamp_length_max(arm)];
            Lines::edges(*corners).flat_map(move |[a, b]| [bracket(a, b), bracket(b, a)])
        });
        (boxes.clone(), color, Arc::new(Lines::plain(brackets, color)))
    });
    let draw = LinesDraw { shows_through: 0.5, ..LinesDraw::new(lines.clone(), 1.5) };
    scene.lines.push(Drawn { owner: None, to_canvas: DAffine3::IDENTITY, draw });
}
