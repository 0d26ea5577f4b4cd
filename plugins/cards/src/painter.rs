//! Runs egui off screen, and hands its triangles to the renderer.

use std::{sync::Arc, time::Instant};

use bevy::prelude::*;
use canvas_model::Theme;
use canvas_render::{Lens, Painting, Picture, Scene, Sheet};
use canvas_widgets::theme;
use egui::{Context, RawInput, Ui, ViewportId, ViewportInfo};

use crate::live::Seat;

/// Sheets come in steps of this many pixels, so that the renderer can reuse their textures.
const SIZE_STEP: u32 = 8;
/// The pixels that a sheet's smallest mipmap joins. Sheets of different parts of a card agree if they start on these.
const CORNER_STEP: f32 = 4.0;

/// A very large picture has very large letters.
pub(crate) fn atlas_side(lens: &Lens) -> usize {
    if lens.scale > 2.5 { 8192 } else { 4096 }
}

/// One context paints every card at rest. Each live card has one of the others.
#[derive(Resource, Default)]
pub(crate) struct Painter {
    contexts: [Context; 3],
    clock: Clock,
}

#[derive(Deref)]
struct Clock(Instant);

impl Default for Clock {
    fn default() -> Self {
        Self(Instant::now())
    }
}

pub(crate) struct Job<'a> {
    /// Tells this from all else that is painted.
    pub id: Entity,
    pub theme: Theme,
    /// The room to lay out in, in points.
    pub size: Vec2,
    pub pixels_per_point: f32,
    pub slanted: bool,
    pub seat: Option<&'a mut Seat>,
}

/// What something that has drawn itself has to add.
#[derive(Default)]
pub(crate) struct Drawing {
    /// `TextureId::User(n)` is the nth of these.
    pub pictures: Vec<Arc<Picture>>,
    /// One of its pictures is still being made.
    pub lacks_picture: bool,
    /// It is to be shown all the same.
    pub has_stand_ins: bool,
}

pub(crate) struct Painted {
    pub sheet: Arc<Sheet>,
    /// The part of the layout that the sheet holds, in points.
    pub region: Rect,
    /// egui is in the middle of something, such as a scroll.
    pub unfinished: bool,
}

impl Painter {
    /// `show` draws, and returns the region to keep and the pictures that it used.
    pub fn paint(
        &self,
        scene: &mut Scene,
        mut job: Job,
        mut show: impl FnMut(&mut Ui) -> (Rect, Vec<Arc<Picture>>),
    ) -> Painted {
        let index = job.seat.as_ref().map_or(0, |seat| seat.index + 1);
        let context = &self.contexts[index];
        theme::apply(context, job.theme);
        let screen = egui::Rect::from_min_size(egui::Pos2::ZERO, job.size.to_array().into());
        let viewport = ViewportInfo { native_pixels_per_point: Some(job.pixels_per_point), ..default() };
        let happened = job.seat.as_mut().and_then(|seat| seat.happened.take());
        let time = happened.unwrap_or_else(Instant::now).saturating_duration_since(*self.clock).as_secs_f64();
        let input = RawInput {
            screen_rect: Some(screen),
            viewports: [(ViewportId::ROOT, viewport)].into_iter().collect(),
            max_texture_side: Some(atlas_side(&scene.lens)),
            time: Some(time.max(context.time())),
            events: job.seat.as_mut().map(|seat| std::mem::take(&mut seat.events)).unwrap_or_default(),
            ..default()
        };
        let (mut region, mut pictures) = (Rect::default(), Vec::new());
        let mut output = context.run_ui(input, |ui| {
            (region, pictures) = show(&mut ui.new_child(egui::UiBuilder::new().id_salt(job.id).max_rect(screen)));
        });
        canvas_widgets::emoji::colour(&mut output.shapes, theme::Palette::of(job.theme));
        let corner = (region.min * job.pixels_per_point / CORNER_STEP).floor() * CORNER_STEP;
        let pixels = (region.max * job.pixels_per_point - corner).ceil().as_uvec2().max(UVec2::ONE);
        let size = pixels.to_array().map(|side| side.next_multiple_of(SIZE_STEP));
        let region = Rect::from_corners(
            corner / job.pixels_per_point,
            (corner + UVec2::from(size).as_vec2()) / job.pixels_per_point,
        );
        let sheet = Arc::new(Sheet { size, mipmapped: job.slanted });
        let painting = Painting {
            region: egui::Rect::from_min_max(region.min.to_array().into(), region.max.to_array().into()),
            primitives: context.tessellate(output.shapes, job.pixels_per_point),
            context: index as u8,
            atlas_changes: Painting::take_atlas_changes(&mut output.textures_delta),
            pictures,
        };
        scene.paints.push((sheet.clone(), painting));
        if let Some(seat) = job.seat {
            (seat.output, seat.edits_text) = (output.platform_output, context.text_edit_focused());
        }
        Painted { sheet, region, unfinished: index > 0 && context.has_requested_repaint() }
    }
}
