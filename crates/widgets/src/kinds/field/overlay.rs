//! All the trails of one scene on one storey, over a heat map of where they failed.

use std::{
    collections::BTreeSet,
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
};

use canvas_field::{Heat, Tile};
use canvas_model::Bounds;
use canvas_spatial::colormap::Colormap;
use egui::{Color32, Id, Pos2, Rect, Sense, Ui, pos2};
use egui_phosphor::regular as icon;
use glam::{DVec3, Vec3Swizzles};

use super::{
    Reading,
    look::{self, Colouring},
    side,
    viewer::Viewer,
};
use crate::{
    cards::{Maker, Stage},
    kinds::graph::{View, parts},
    maps::{Frame, Maps, Raster},
    text::{self, counted},
    theme::Palette,
};

const HEAT_MAP: Colormap = Colormap::Path;
/// Of the pictures, in pixels.
const HEAT_SIDE: u32 = 512;
const LARGEST_SIDE: u32 = 2560;
/// The pointer takes an episode whose spot is within this many points.
const REACH: f32 = 14.0;
/// More failures than this show only as heat.
const MOST_CROSSES: usize = 300;

pub struct Overlay {
    /// Until a person says, it is the one with the most failures.
    storey: Option<usize>,
    /// The grid's, to go back to: the view, whether that was steered, and the scene.
    before: (View, bool, Option<String>),
    drawing: Option<Arc<Drawing>>,
    /// What the last pictures were made from, which stand in until the next are ready.
    shown: Option<(Arc<Drawing>, Colouring, u32)>,
}

struct Drawing {
    reading: Arc<Reading>,
    scene: usize,
    storey: usize,
    /// The indices of the scene's tiles that are shown.
    members: Vec<usize>,
    /// Of those that failed or ended on this storey.
    spots: Vec<(usize, DVec3)>,
    /// By storey.
    failures: Vec<usize>,
    /// The storeys that some episode is on. A navmesh also covers roofs.
    walked: Vec<usize>,
    heat: Heat,
    /// The same for the same drawing, in any field.
    key: u64,
}

impl Drawing {
    fn new(viewer: &Viewer, storey: Option<usize>) -> Option<Self> {
        let (reading, members) = (viewer.reading.clone(), viewer.arrangement.order.clone());
        let (field, mut key) = (&reading.field, DefaultHasher::new());
        let scene = field.scenes.iter().position(|scene| Some(&scene.name) == viewer.choice.scene.as_ref())?;
        let storey_of = |spot: DVec3| field.scenes[scene].storey_at(spot.y);
        let has_failed = |index: usize| field.tiles[index].outcome.is_failure();
        let mut spots: Vec<_> =
            members.iter().filter_map(|index| Some((*index, field.tiles[*index].spot()?))).collect();
        let mut failures = vec![0; field.scenes[scene].storeys.len().max(1)];
        for (index, spot) in &spots {
            failures[storey_of(*spot)] += usize::from(has_failed(*index));
            (index, field.tiles[*index].outcome, spot.to_array().map(f64::to_bits)).hash(&mut key);
        }
        let tiles = || field.tiles.iter().filter(|tile| tile.scene == scene);
        let walked = Vec::from_iter(BTreeSet::from_iter(tiles().flat_map(Tile::trail).map(storey_of)));
        let storey = match storey {
            Some(wanted) => walked.iter().find(|storey| **storey >= wanted).or(walked.first()),
            None => walked.iter().rev().max_by_key(|storey| failures[**storey]),
        };
        let storey = storey.copied().unwrap_or(0);
        spots.retain(|(_, spot)| storey_of(*spot) == storey);
        // All of the scene, so that neither a filter nor a storey moves it.
        let floors = reading.floors[scene].iter().flatten().map(|floor| floor.bounds);
        let trails = tiles().filter_map(Tile::bounds);
        let bounds = floors.chain(trails).reduce(Bounds::union)?;
        let heat = Heat::new(bounds, spots.iter().filter(|(index, _)| has_failed(*index)).map(|(_, spot)| *spot));
        (&field.head.folder, storey, [bounds.min, bounds.max].map(|at| at.to_array().map(f64::to_bits))).hash(&mut key);
        Some(Self { reading, scene, storey, members, spots, failures, walked, heat, key: key.finish() })
    }

    fn heat_maker(self: Arc<Self>) -> Maker {
        Box::new(move || {
            let (raster, table) = (Raster::new(self.heat.bounds, HEAT_SIDE)?, HEAT_MAP.table());
            let (frame, mut pixels) = (raster.frame, raster.finish()?);
            for (x, y, pixel) in pixels.enumerate_pixels_mut() {
                let from_middle = pos2(x as f32 + 0.5, y as f32 + 0.5) - frame.rect.center();
                let at = frame.middle + DVec3::new(from_middle.x.into(), 0.0, from_middle.y.into()) / frame.scale;
                let share = self.heat.at(at) / self.heat.peak.max(1.0);
                let [red, green, blue] = table[(share * 255.0) as u8 as usize];
                pixel.0 =
                    Color32::from_rgb(red, green, blue).gamma_multiply((share * 1.5).min(0.6 + 0.3 * share)).to_array();
            }
            Ok(pixels)
        })
    }

    /// Failures lie on top. The more trails there are, the fainter is each.
    fn trail_maker(self: Arc<Self>, colouring: Colouring, side: u32, palette: &'static Palette) -> Maker {
        Box::new(move || {
            let (mut raster, field) = (Raster::new(self.heat.bounds, side)?, &self.reading.field);
            let is_here = |at: &DVec3| field.scenes[self.scene].storey_at(at.y) == self.storey;
            let strength = (4.0 / (self.members.len() as f32).sqrt()).clamp(0.04, 0.8);
            let mut tiles = Vec::from_iter(self.members.iter().map(|index| &field.tiles[*index]));
            tiles.sort_by_key(|tile| tile.outcome.is_failure());
            for tile in tiles {
                let trail = Vec::from_iter(tile.trail());
                let stretches = trail.windows(2).map(|ends| (ends, ends.iter().any(is_here))).collect::<Vec<_>>();
                let lines = stretches.chunk_by(|a, b| a.1 == b.1).filter(|line| line[0].1);
                let lines = lines.map(|line| [line[0].0[0]].into_iter().chain(line.iter().map(|(ends, _)| ends[1])));
                let color = colouring.of(field, tile, palette).gamma_multiply(strength);
                raster.path(lines, false).into_iter().for_each(|path| raster.stroke(&path, 1.5, color));
            }
            raster.finish()
        })
    }
}

impl Overlay {
    pub fn outdate(&mut self) {
        self.drawing = None;
    }

    pub fn forget_storey(&mut self) {
        self.storey = None;
    }

    pub fn go_up(&mut self) {
        self.storey = Some(self.drawing.take().map_or(self.storey.unwrap_or(0), |drawing| drawing.storey) + 1);
    }

    pub fn frame(&self, viewer: &Viewer) -> Option<Frame> {
        let (room, heat) = (Rect::from_min_size(Pos2::ZERO, viewer.room().size()), &self.drawing.as_ref()?.heat);
        let inner = Bounds { min: heat.bounds.min + heat.reach, max: heat.bounds.max - heat.reach };
        Some(Frame::fitting(inner, viewer.view.rect(room)))
    }

    pub fn nearest(&self, viewer: &Viewer, point: Pos2) -> Option<usize> {
        let frame = self.frame(viewer)?;
        let gaps =
            self.drawing.as_ref()?.spots.iter().map(|(index, spot)| (*index, frame.point(*spot).distance(point)));
        gaps.filter(|(_, gap)| *gap < REACH).min_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
    }
}

impl Viewer {
    /// It opens on the scene that is picked, or on the chosen episode's, or else on the one with the most failures.
    pub(super) fn toggle_overlay(&mut self) {
        if let Some(Overlay { before: (view, is_steered, scene), .. }) = self.overlay.take() {
            self.choice.scene = scene;
            self.arrange(&self.reading.clone());
            self.steer(if is_steered { view } else { self.fitting(self.room()) });
            self.is_steered = is_steered;
            return;
        }
        let (field, before) = (&self.reading.field, (self.goal(), self.is_steered, self.choice.scene.clone()));
        let mut tallies = vec![(0, 0); field.scenes.len()];
        for tile in self.arrangement.order.iter().map(|index| &field.tiles[*index]) {
            let (failures, count) = &mut tallies[tile.scene];
            (*failures, *count) = (*failures + usize::from(tile.outcome.is_failure()), *count + 1);
        }
        let scene = self.tile().map(|tile| tile.scene).or((0..tallies.len()).max_by_key(|scene| tallies[*scene]));
        self.choice.scene = before.2.clone().or(scene.map(|scene| field.scenes[scene].name.clone()));
        self.overlay = Some(Overlay { storey: None, before, drawing: None, shown: None });
        self.steer(self.fitting(self.room()));
        self.is_steered = false;
    }

    pub(super) fn paint_overlay(&mut self, ui: &mut Ui, stage: &mut Stage) {
        let Some(Overlay { storey, drawing, .. }) = &self.overlay else { return };
        let drawing = drawing.clone().or_else(|| Drawing::new(self, *storey).map(Arc::new));
        let (palette, colouring) = (Palette::current(ui), self.colouring());
        let Some(drawing) = drawing else {
            let words = "These episodes have no positions, so there are no trails to overlay.";
            if !self.arrangement.groups.is_empty() {
                parts::centred(ui, self.room(), "Nothing to map", words);
            }
            return;
        };
        self.overlay
            .iter_mut()
            .for_each(|overlay| (overlay.drawing, overlay.storey) = (Some(drawing.clone()), Some(drawing.storey)));
        let Some(frame) = self.overlay.as_ref().and_then(|overlay| overlay.frame(self)) else { return };
        let mut maps = Maps::default();
        let floor = drawing.reading.floors[drawing.scene].get(drawing.storey).into_iter().flatten();
        floor.for_each(|floor| maps.floor(ui, stage, &frame, floor));
        std::mem::take(&mut maps).paint(ui);

        let pixels = drawing.heat.bounds.size().xz().max_element() * frame.scale * f64::from(ui.pixels_per_point());
        let side = (2_f64.powf((pixels.log2() * 2.0).round() / 2.0) as u32).clamp(256, LARGEST_SIDE);
        let Some(overlay) = &mut self.overlay else { return };
        stage.state.has_stand_ins = true;
        let is_painted = |(drawing, colouring, side): &(Arc<Drawing>, Colouring, u32)| {
            let key = Id::new(("overlay", drawing.key));
            let heat = stage.host.picture(key.value(), &|| drawing.clone().heat_maker());
            let make = || drawing.clone().trail_maker(*colouring, *side, palette);
            let trails = stage.host.picture(key.with((colouring, side, palette.text)).value(), &make);
            let (Some(Ok(trails)), Some(Ok(heat))) = (trails, heat) else { return false };
            for (texture, side) in [(trails, *side), (heat, HEAT_SIDE)] {
                let whole = Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0));
                ui.painter().image(texture.id, Raster::place(drawing.heat.bounds, side, &frame), whole, Color32::WHITE);
            }
            true
        };
        let stand_in =
            overlay.shown.take().filter(|(old, ..)| (old.scene, old.storey) == (drawing.scene, drawing.storey));
        overlay.shown = [(drawing.clone(), colouring, side)].into_iter().chain(stand_in).find(is_painted);

        let (field, fine) = (
            &drawing.reading.field,
            Frame { rect: Rect::from_center_size(frame.rect.center(), [80.0; 2].into()), ..frame },
        );
        let failures = drawing.spots.iter().filter(|(index, _)| field.tiles[*index].outcome.is_failure());
        if drawing.failures[drawing.storey] <= MOST_CROSSES {
            failures.for_each(|(_, spot)| maps.cross(&fine, *spot, palette.text));
        }
        for (index, color) in [(self.chosen, palette.accent), (self.hovered(), palette.text)] {
            let Some(tile) = index.map(|index| &field.tiles[index]) else { continue };
            maps.trail(&frame, tile.trail(), color);
            tile.trail().take(1).for_each(|start| maps.start(&frame, start, color));
            tile.goals().for_each(|goal| maps.goal(&frame, goal, color));
            tile.spot()
                .filter(|_| tile.outcome.is_failure())
                .into_iter()
                .for_each(|spot| maps.cross(&frame, spot, color));
        }
        maps.paint(ui);
    }

    pub(super) fn overlay_legend(&mut self, ui: &mut Ui) {
        let Some(overlay) = &mut self.overlay else { return };
        let Some(drawing) = overlay.drawing.clone() else { return };
        let (scene, palette) = (&drawing.reading.field.scenes[drawing.scene], Palette::current(ui));
        parts::heading(ui, "Where episodes fail");
        if drawing.heat.peak > 0.0 {
            let (row, peak) = (side::row(ui, 18.0), text::number(drawing.heat.peak.max(1.0).into(), Some(0)));
            look::ramp(ui, row, HEAT_MAP, ["0", &peak]);
            let reach = text::number(drawing.heat.reach, Some(if drawing.heat.reach < 0.5 { 3 } else { 1 }));
            parts::quiet(ui, &format!("Failures within {reach} m, the nearer counting more."));
        } else {
            parts::quiet(ui, "None of these episodes failed here.");
        }
        for &storey in drawing.walked.iter().rev().filter(|_| drawing.walked.len() > 1) {
            let name = format!("Storey {}, at {} m", storey + 1, text::number(scene.storeys[storey].0, Some(1)));
            let (aside, is_on) = (counted(drawing.failures[storey], "failure"), storey == drawing.storey);
            let symbol = (icon::STAIRS, if is_on { palette.accent } else { palette.muted });
            if parts::row(ui, symbol, &name, &aside, is_on, Sense::click()).clicked() {
                (overlay.storey, overlay.drawing) = (Some(storey), None);
                ui.ctx().request_repaint();
            }
        }
    }
}
