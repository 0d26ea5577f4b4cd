//! Runs egui off screen, and hands its triangles to the renderer.

use std::sync::Arc;

use bevy::prelude::*;
use canvas_model::Theme;
use canvas_render::{Painting, Picture, Scene, Sheet};
use canvas_widgets::theme;
use egui::{Context, RawInput, Ui, ViewportId, ViewportInfo};

/// Sheets come in steps of this many pixels, so that the renderer can reuse their textures.
const SIZE_STEP: u32 = 8;

/// One context paints every card at rest. The card under the pointer has the other, which remembers its hovering and dragging.
#[derive(Resource, Default)]
pub(crate) struct Painter {
    contexts: [Context; 2],
    clock: Clock,
}

#[derive(Deref)]
struct Clock(std::time::Instant);

impl Default for Clock {
    fn default() -> Self {
        Self(std::time::Instant::now())
    }
}

pub(crate) struct Job {
    /// Tells this from all else that is painted.
    pub id: Entity,
    pub theme: Theme,
    /// The room to lay out in, in points.
    pub size: Vec2,
    pub pixels_per_point: f32,
    pub slanted: bool,
    pub pictures: Vec<Arc<Picture>>,
    /// Input for the live card.
    pub events: Option<Vec<egui::Event>>,
}

pub(crate) struct Painted {
    pub sheet: Arc<Sheet>,
    /// The part of the layout that the sheet holds, in points.
    pub region: Rect,
    /// egui is in the middle of something, such as a scroll.
    pub unfinished: bool,
}

impl Painter {
    /// `show` draws, and returns the region to keep.
    pub fn paint(&self, scene: &mut Scene, job: Job, mut show: impl FnMut(&mut Ui) -> Rect) -> Painted {
        let index = usize::from(job.events.is_some());
        let context = &self.contexts[index];
        theme::apply(context, job.theme);
        let screen = egui::Rect::from_min_size(egui::Pos2::ZERO, job.size.to_array().into());
        let viewport = ViewportInfo { native_pixels_per_point: Some(job.pixels_per_point), ..default() };
        let input = RawInput {
            screen_rect: Some(screen),
            viewports: [(ViewportId::ROOT, viewport)].into_iter().collect(),
            max_texture_side: Some(4096),
            time: Some(self.clock.elapsed().as_secs_f64()),
            events: job.events.unwrap_or_default(),
            ..default()
        };
        let mut region = Rect::default();
        let mut output = context.run_ui(input, |ui| {
            region = show(&mut ui.new_child(egui::UiBuilder::new().id_salt(job.id).max_rect(screen)));
        });
        let corner = (region.min * job.pixels_per_point).floor();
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
            pictures: job.pictures,
        };
        scene.paints.push((sheet.clone(), painting));
        for command in output.platform_output.commands {
            // Only a person's click gets here, and only the web is opened.
            if let egui::OutputCommand::OpenUrl(link) = command
                && ["https://", "http://"].iter().any(|scheme| link.url.starts_with(scheme))
            {
                std::thread::spawn(move || webbrowser::open(&link.url));
            }
        }
        Painted { sheet, region, unfinished: index == 1 && context.has_requested_repaint() }
    }
}
