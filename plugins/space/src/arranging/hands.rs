//! Decides what a drag takes hold of, and carries it through.

use bevy::{ecs::system::SystemParam, math::DVec3, prelude::*};
use canvas_arranging::Body;
use canvas_link::{BoardState, Directory, Layer, Link, MarksState, Selection, Solo, WorldState};
use canvas_model::{Arrow, End, Item, Placement, Step};
use canvas_render::{Hit, Lens, Scene};

use super::{
    Arranging, Handed, Hold, Tool,
    carrying::Load,
    grips::{self, Grip},
    new_id,
};
use crate::{CardOf, Rig};

/// The keys that are down.
#[derive(Clone, Copy)]
pub(crate) struct Keys {
    pub shift: bool,
    /// Ctrl or Cmd.
    pub command: bool,
    pub alt: bool,
}

#[derive(SystemParam)]
pub(crate) struct Hands<'w, 's> {
    pub(super) state: ResMut<'w, Arranging>,
    pub(super) link: ResMut<'w, Link>,
    pub(super) selection: ResMut<'w, Selection>,
    pub(super) boards: Query<'w, 's, &'static mut BoardState>,
    pub(super) worlds: Query<'w, 's, &'static mut WorldState>,
    pub(super) cards: Query<'w, 's, &'static CardOf>,
    pub(super) layers: Query<'w, 's, &'static Layer>,
    pub(super) directory: Res<'w, Directory>,
    pub(super) marks: Res<'w, MarksState>,
    pub(super) scene: Res<'w, Scene>,
    pub(super) rig: Res<'w, Rig>,
    solo: Res<'w, Solo>,
}

impl Hands<'_, '_> {
    pub(super) fn body(&self, entity: Entity) -> Option<Body> {
        self.boards
            .get(entity)
            .map(BoardState::body)
            .or(self.worlds.get(entity).map(|world| Body::of_world(world)))
            .ok()
    }

    pub(super) fn set_placement(&mut self, entity: Entity, placement: Placement) {
        self.boards.get_mut(entity).into_iter().for_each(|mut board| board.placement = placement);
        self.worlds.get_mut(entity).into_iter().for_each(|mut world| world.placement = placement);
    }

    /// The board of a card, the world of a layer, or else itself.
    pub(super) fn whole(&self, entity: Entity) -> Entity {
        let board = self.cards.get(entity).map(|card| card.board);
        board.or(self.layers.get(entity).map(|layer| layer.world)).unwrap_or(entity)
    }

    /// Where `pixel` meets the ground or, if that is too far off, the plane that the camera looks at.
    pub(super) fn on_ground(&self, pixel: Vec2) -> DVec3 {
        ground_point(&self.scene.lens, &self.rig, pixel)
    }

    pub(super) fn is_solo(&self) -> bool {
        self.solo.0.is_some()
    }

    pub fn is_holding(&self) -> bool {
        self.state.hold.is_some()
    }

    /// Whether a press here is for arranging, whatever card it is on.
    pub fn claims(&self, pixel: Vec2) -> bool {
        self.state.tool.is_some() || grips::at(&self.state.grips, pixel, self.scene.lens.scale).is_some()
    }

    /// For a drag with the first button that began at `pixel`. Returns whether it took hold of anything.
    pub fn grab(&mut self, pixel: Vec2, hit: Option<Hit>, keys: Keys) -> bool {
        let (is_reading, tool) = (self.rig.faced().is_some(), self.state.tool.take());
        let kept = if keys.shift { self.selection.all() } else { Vec::new() };
        self.state.hold = match (tool, grips::at(&self.state.grips, pixel, self.scene.lens.scale)) {
            _ if self.is_solo() => hit.and_then(|hit| self.lift_card(hit, pixel)).map(Hold::Card),
            (Some(Tool::Arrow), _) => {
                let ends = [self.end_at(pixel, hit), End::At(self.on_ground(pixel))];
                Some(Hold::Arrow(new_id("arrow"), Arrow { ends, label: String::new() }, 1))
            }
            (Some(Tool::Select), _) => Some(Hold::Box([pixel; 2], kept)),
            (_, Some(Grip::ArrowEnd(id, end))) => {
                self.marks.arrows.get(&id).map(|arrow| Hold::Arrow(id.clone(), arrow.clone(), end))
            }
            (_, Some(grip)) => self.take_by_grip(grip, pixel).map(Hold::Bodies),
            _ if keys.command && !is_reading => Some(Hold::Box([pixel; 2], kept)),
            _ if keys.shift => None,
            _ => hit.and_then(|hit| match self.lift_card(hit, pixel) {
                Some(card) => Some(Hold::Card(card)),
                None => self.take_up(hit).filter(|_| !is_reading).map(Hold::Bodies),
            }),
        };
        self.is_holding()
    }

    /// Picks up what a panel has handed over, and lets go of what a person has cancelled.
    pub fn tend(&mut self, pixel: Option<Vec2>) {
        if let Some((handed, pixel)) = self.state.handed.take().zip(pixel) {
            self.state.hold = match handed {
                Handed::Layer(layer) => self.lift_layer(layer, pixel).map(Hold::Card),
                Handed::Card(component, world, size) => {
                    Some(Hold::Card(self.lift_new(size, pixel, component.title.clone(), Load::New(component, world))))
                }
            };
        }
        if std::mem::take(&mut self.state.is_cancelled) {
            self.state.guides.clear();
            if let Some(Hold::Bodies(moving)) = self.state.hold.take() {
                self.put_back(&moving);
            }
        }
    }

    /// `is_on_canvas` is false over a panel.
    pub fn drag(&mut self, pixel: Vec2, is_on_canvas: bool, keys: Keys) {
        let Some(mut hold) = self.state.hold.take() else { return };
        match &mut hold {
            Hold::Bodies(moving) => self.state.guides = self.move_bodies(moving, pixel, keys),
            Hold::Card(carrying) => self.carry(carrying, pixel, is_on_canvas),
            Hold::Arrow(_, arrow, end) => arrow.ends[*end] = self.end_at(pixel, self.scene.pick(pixel)),
            Hold::Box(corners, kept) => {
                corners[1] = pixel;
                let (rect, lens) = (Rect::from_corners(corners[0], corners[1]), &self.scene.lens);
                let is_touched = |entity: &Entity| {
                    let outline = self.body(*entity).and_then(|body| on_screen(lens, body.outline()));
                    outline.is_some_and(|outline| touches(rect, outline))
                };
                let touched: Vec<_> = self.directory.entities().filter(is_touched).collect();
                let grouped = crate::selection::with_groups(&touched, &self.marks, &self.directory);
                self.selection.set(kept.iter().copied().chain(grouped));
            }
        }
        self.state.hold = Some(hold);
    }

    pub fn release(&mut self, keys: Keys) {
        self.state.guides.clear();
        let steps = match self.state.hold.take() {
            Some(Hold::Bodies(moving)) => self.set_down(moving),
            Some(Hold::Card(carrying)) => self.drop_card(carrying, keys.alt),
            Some(Hold::Arrow(id, arrow, _)) if arrow.ends[0] != arrow.ends[1] => {
                if !self.marks.arrows.contains_key(&id) {
                    (self.selection.0, self.state.drawn_arrow) = (None, Some(id.clone()));
                }
                vec![Step::Arrow(id, Some(arrow))]
            }
            _ => Vec::new(),
        };
        self.link.edit(steps);
    }

    fn end_at(&self, pixel: Vec2, hit: Option<Hit>) -> End {
        let on_thing = hit.and_then(|hit| match self.directory.item(self.whole(hit.owner))? {
            Item::World(id) if self.layers.contains(hit.owner) => {
                let world = self.worlds.get(self.whole(hit.owner)).ok()?;
                Some(End::In(id, world.to_canvas().inverse().transform_point3(hit.point)))
            }
            item => Some(End::Edge(item)),
        });
        on_thing.unwrap_or_else(|| End::At(self.on_ground(pixel)))
    }
}

pub(super) fn ground_point(lens: &Lens, rig: &Rig, pixel: Vec2) -> DVec3 {
    let ray = lens.ray(pixel);
    let ground = ray.hit_plane(DVec3::ZERO, DVec3::Y).filter(|distance| *distance < 4.0 * rig.orbit.radius);
    let ahead = || ray.hit_plane(rig.orbit.focus, lens.pose.rotation * DVec3::Z);
    ground.or_else(ahead).map_or(rig.orbit.focus, |distance| ray.at(distance))
}

pub(super) fn on_screen(lens: &Lens, [a, b, c, d]: [DVec3; 4]) -> Option<[Vec2; 4]> {
    Some([lens.project(a)?, lens.project(b)?, lens.project(c)?, lens.project(d)?])
}

/// Two convex shapes are apart if they are so across one of their edges.
fn touches(rect: Rect, outline: [Vec2; 4]) -> bool {
    let corners = [rect.min, rect.max, rect.min.with_y(rect.max.y), rect.max.with_y(rect.min.y)];
    let reach = |points: [Vec2; 4], axis: Vec2| {
        let along = Vec4::from(points.map(|point| point.dot(axis)));
        (along.min_element(), along.max_element())
    };
    let normals = (0..4).map(|edge| (outline[(edge + 1) % 4] - outline[edge]).perp());
    normals.chain(Vec2::AXES).all(|axis| {
        let (own, theirs) = (reach(corners, axis), reach(outline, axis));
        own.0 <= theirs.1 && theirs.0 <= own.1
    })
}
