//! Carrying a card, or a layer that becomes one, to a board or onto the ground.

use bevy::{
    math::{DAffine3, DQuat, DVec3, EulerRot},
    prelude::*,
};
use canvas_link::BoardState;
use canvas_model::{
    BoardLayout, CardId, Component, Form, LayerKey, LayerKind, METRES_PER_POINT, Placement, Slot, Spot, Step, WorldId,
    limits,
};
use canvas_render::{Drawn, Hit, Lens, Quad};
use canvas_widgets::text;

use super::{Hands, hands::ground_point, new_id};
use crate::Rig;

/// A card is taken by this many points at its top.
const GRIP: f32 = 26.0;
const LAYER_COLUMNS: u32 = 4;
/// At its natural size, a new card would dwarf a world that is seen whole.
const LAYER_SCALE: f64 = 0.6;
/// A card of text must still be read.
const NEW_SCALE: f64 = 0.8;

pub(super) struct Carrying {
    load: Load,
    title: String,
    /// In points.
    size: Vec2,
    /// What it would be like on its own.
    alone: Placement,
    /// Where it is held, in points from its top left.
    held_at: Vec2,
    pub landing: Option<Landing>,
}

pub(super) enum Load {
    Card(CardId),
    Layer(Box<Component>, WorldId),
    New(Box<Component>, Option<WorldId>),
}

pub(super) enum Landing {
    /// With the ends of the line that marks the place.
    On(Spot, [DVec3; 2]),
    Alone(Placement),
}

impl Carrying {
    pub fn ghost(&self) -> (DAffine3, Vec2) {
        let placed = canvas_model::PlacedBoard { placement: self.alone, ..default() };
        (placed.to_canvas(self.size), self.size)
    }
}

pub(super) fn is_movable(board: &BoardState, index: usize) -> bool {
    board.form != Form::Note
        && !board.is_preview
        && !board.opens()
        && board.cards.get(index).is_some_and(|entry| !entry.is_prompt)
}

fn point_on(board: &BoardState, hit: Hit) -> Vec2 {
    board.to_canvas().inverse().transform_point3(hit.point).truncate().as_vec2()
}

pub(super) fn is_on_grip(board: &BoardState, slot: Slot, hit: Hit) -> bool {
    point_on(board, hit).y - slot.min.y < GRIP.min(slot.size.y / 3.0)
}

pub(super) fn grip_mark(board: &BoardState, slot: Slot, fill: egui::Color32) -> Drawn<Quad> {
    let corner = slot.min + Vec2::new(slot.size.x / 2.0 - 14.0, 3.5);
    let draw = Quad { radius: 1.5, fill, lift: 1.5, ..Quad::new(corner, Vec2::new(28.0, 3.0)) };
    Drawn { owner: None, to_canvas: board.to_canvas(), draw }
}

/// The card that shows a layer, if its kind has one.
pub fn card_of_layer(key: &LayerKey) -> Option<Component> {
    use LayerKind::*;
    let (kind, rows) = match key.kind {
        Image | Depth | Mask | ValueMap | ClassMap | Occupancy => ("image", 9),
        Scalar | Probabilities => ("chart", 5),
        Text => ("log", 5),
        _ => return None,
    };
    Some(Component {
        kind: kind.into(),
        title: text::caption(&key.path).chars().take(limits::TITLE_CHARACTERS).collect(),
        data: serde_json::json!({"whole": true}).into(),
        layers: vec![key.path.clone()],
        span: Some([LAYER_COLUMNS, rows]),
        ..default()
    })
}

/// For something new at `pixel`, which faces the camera and reads at its natural size from there.
pub fn standing_at(lens: &Lens, rig: &Rig, pixel: Vec2) -> Placement {
    let position = ground_point(lens, rig, pixel);
    let yaw = canvas_arranging::snap_angle(rig.orbit.yaw);
    let lean = if rig.orbit.pitch < 0.3 { 0.0 } else { canvas_model::OVERVIEW_PITCH };
    let scale = f64::from(lens.scale) / (lens.pixels_per_metre(position) * METRES_PER_POINT);
    Placement { position, rotation: DQuat::from_euler(EulerRot::YXZ, yaw, -lean, 0.0), scale: scale.clamp(1e-4, 1e5) }
}

/// The step that makes a place for one card of this width in points, and the spot there.
pub fn on_its_own(name: &str, width: f32, placement: Placement) -> (Step, Spot) {
    let miss = |columns: &u32| (BoardLayout::width(*columns) - width).abs() as u32;
    let columns = (2..=limits::BOARD_COLUMNS).min_by_key(miss).unwrap_or(LAYER_COLUMNS);
    let (id, name) = (new_id("card"), name.chars().take(limits::TITLE_CHARACTERS).collect());
    (Step::NewBoard { id: id.clone(), name, form: Form::Card, columns, placement }, Spot::end_of(&id))
}

impl Hands<'_, '_> {
    /// A card by its top, or a layer that is selected.
    pub(super) fn lift_card(&self, hit: Hit, pixel: Vec2) -> Option<Carrying> {
        let Ok(card) = self.cards.get(hit.owner) else {
            return self.lift_layer(hit.owner, pixel).filter(|_| self.selection.0 == Some(hit.owner));
        };
        let board = self.boards.get(card.board).ok().filter(|board| is_movable(board, card.index))?;
        let (entry, slot) = (&board.cards[card.index], *board.layout.cards.get(card.index)?);
        let title =
            if entry.card.title.is_empty() { text::caption(&entry.component.kind) } else { entry.card.title.clone() };
        is_on_grip(board, slot, hit).then(|| Carrying {
            load: Load::Card(CardId { board: board.board.id.clone(), component: entry.component.id.clone() }),
            title,
            size: slot.size,
            alone: board.placement,
            held_at: point_on(board, hit) - slot.min,
            landing: None,
        })
    }

    pub(super) fn lift_layer(&self, layer: Entity, pixel: Vec2) -> Option<Carrying> {
        let layer = self.layers.get(layer).ok()?;
        let (component, world) = (card_of_layer(&layer.track.spec.key)?, self.worlds.get(layer.world).ok()?);
        let size = Vec2::new(BoardLayout::width(LAYER_COLUMNS), if component.kind == "image" { 316.0 } else { 172.0 });
        Some(self.lift_new(size, pixel, component.title.clone(), Load::Layer(component.into(), world.id)))
    }

    pub(super) fn lift_new(&self, size: Vec2, pixel: Vec2, title: String, load: Load) -> Carrying {
        let alone = standing_at(&self.scene.lens, &self.rig, pixel);
        Carrying { load, title, size, alone, held_at: size / 2.0, landing: None }
    }

    pub(super) fn carry(&self, carrying: &mut Carrying, pixel: Vec2, is_on_canvas: bool) {
        let (lens, hit) = (&self.scene.lens, self.scene.pick(pixel));
        if !matches!(carrying.load, Load::Card(_)) {
            carrying.alone = standing_at(lens, &self.rig, pixel);
            carrying.alone.scale *= if matches!(carrying.load, Load::Layer(..)) { LAYER_SCALE } else { NEW_SCALE };
        }
        // It slides along the ground, by the point at which it is held.
        let held = carrying.ghost().0.transform_point3(carrying.held_at.as_dvec2().extend(0.0));
        let from_foot = held - carrying.alone.position;
        let (ray, level) = (lens.ray(pixel), DVec3::Y * from_foot.y);
        let over_ground = ray.hit_plane(level, DVec3::Y).filter(|distance| *distance < 4.0 * self.rig.orbit.radius);
        let board = hit.and_then(|hit| Some((self.boards.get(self.whole(hit.owner)).ok()?, hit)));
        let under_pointer = board.map(|(_, hit)| hit.point).or(over_ground.map(|distance| ray.at(distance)));
        carrying.alone.position = under_pointer.unwrap_or_else(|| self.on_ground(pixel)) - from_foot;
        let is_itself = |board: &BoardState| {
            board.layout.is_bare() && matches!(&carrying.load, Load::Card(card) if card.board == board.board.id)
        };
        let is_in_its_world = hit.and_then(|hit| self.worlds.get(self.whole(hit.owner)).ok());
        let is_in_its_world =
            is_in_its_world.is_some_and(|world| matches!(carrying.load, Load::Layer(_, id) if id == world.id));
        carrying.landing = match board {
            _ if !is_on_canvas || is_in_its_world => None,
            Some((board, _)) if board.form == Form::Note || board.is_preview => None,
            Some((board, hit)) if !is_itself(board) => Some(landing_on(board, point_on(board, hit))),
            _ if self.is_solo() => None,
            _ => Some(Landing::Alone(carrying.alone)),
        };
    }

    /// With `copies`, the card also stays where it was.
    pub(super) fn drop_card(&self, Carrying { load, title, size, landing, .. }: Carrying, copies: bool) -> Vec<Step> {
        let (made, to) = match (landing, &load) {
            (None, _) => return Vec::new(),
            (Some(Landing::On(to, _)), Load::Card(card))
                if to.board == card.board
                    && !copies
                    && to.beside.as_ref().is_some_and(|(id, _)| *id == card.component) =>
            {
                return Vec::new();
            }
            (Some(Landing::On(to, _)), _) => (None, to),
            (Some(Landing::Alone(placement)), _) => {
                let (made, to) = on_its_own(&title, size.x, placement);
                (Some(made), to)
            }
        };
        let step = match load {
            Load::Card(card) if copies => Step::CopyCard { card, to },
            Load::Card(card) => Step::MoveCard { card, to },
            Load::Layer(component, world) => Step::AddCard { component: *component, world: Some(world), to },
            Load::New(component, world) => Step::AddCard { component: *component, world, to },
        };
        made.into_iter().chain([step]).collect()
    }
}

/// Before or after the nearest card. Cards that fill the board's width are above and below each other.
fn landing_on(board: &BoardState, point: Vec2) -> Landing {
    let cards = board.cards.iter().zip(&board.layout.cards).filter(|(entry, _)| !entry.is_prompt);
    let away = |slot: &Slot| point.distance(point.clamp(slot.min, slot.max()));
    let nearest = cards.min_by(|a, b| away(a.1).total_cmp(&away(b.1)));
    let (beside, line) = match nearest {
        Some((entry, slot)) => {
            let axis = usize::from(slot.size.x > board.layout.size.x * 0.8);
            let after = point[axis] > slot.min[axis] + slot.size[axis] / 2.0;
            let mut line = [slot.min, slot.max()];
            let edge = if after { slot.max()[axis] + 4.0 } else { slot.min[axis] - 4.0 };
            (line[0][axis], line[1][axis]) = (edge, edge);
            (Some((entry.component.id.clone(), after)), line)
        }
        None => (None, [board.layout.header.max().with_x(board.layout.header.min.x), board.layout.header.max()]),
    };
    let line = line.map(|end| board.to_canvas().transform_point3(end.as_dvec2().extend(0.0)));
    Landing::On(Spot { board: board.board.id.clone(), beside }, line)
}
