use canvas_model::Theme;
use egui::{Context, Pos2, RawInput, Rect, UiBuilder, ViewportId, ViewportInfo, vec2};

use super::{Blind, Card, CardState, PADDING, Stage, TITLE_SHARE, print};
use crate::{fonts, theme};

/// Text is a little taller or shorter at each zoom step, as its rows round to pixels.
const SLACK: f32 = 1.015;

/// Finds how tall cards would like to be, laying out those that flow.
#[derive(Default)]
pub struct Ruler(Context);

impl Ruler {
    /// For cards that have no buttons, as in a file.
    pub fn for_print() -> Self {
        let context = Context::default();
        print::begin(&context, usize::MAX);
        Self(context)
    }

    pub fn height(&self, card: &Card, width: f32) -> f32 {
        let inner = (width - 2.0 * PADDING.x).max(8.0);
        let body = card.content.height(inner).unwrap_or_else(|| self.flowed(card, inner).min(card.content.tallest()));
        body + card.title_height() + 2.0 * PADDING.y
    }

    fn flowed(&self, card: &Card, width: f32) -> f32 {
        fonts::load_system_fonts();
        theme::apply(&self.0, Theme::Dark);
        let page = Rect::from_min_size(Pos2::ZERO, vec2(width, card.content.tallest()));
        let viewport = ViewportInfo { native_pixels_per_point: Some(2.0), ..Default::default() };
        let viewports = [(ViewportId::ROOT, viewport)].into_iter().collect();
        let mut height = 0.0;
        let input = RawInput { screen_rect: Some(page), viewports, ..Default::default() };
        let mut output = self.0.run_ui(input, |ui| {
            let (ui, mut state, mut host) =
                (&mut ui.new_child(UiBuilder::new().max_rect(page)), CardState::default(), Blind);
            let mut stage = Stage::new(&mut state, &mut host, &[]);
            stage.begin(ui);
            stage.header = (!card.title.is_empty()).then(|| page.with_min_x(width * TITLE_SHARE));
            card.content.show(ui, &mut stage);
            height = ui.min_rect().height();
        });
        output.textures_delta.clear();
        height * SLACK + 2.0
    }
}
