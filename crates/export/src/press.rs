//! Runs egui with no screen, and turns what it paints into drawings.

use std::sync::{Mutex, PoisonError};

use canvas_model::Theme;
use canvas_widgets::{
    cards::{Ruler, print},
    emoji,
    theme::{self, Palette},
};
use egui::{
    Color32, Context, FontId, Pos2, RawInput, Rect, Ui, UiBuilder, Vec2, ViewportId, ViewportInfo, text::LayoutJob,
    vec2,
};

use crate::{
    fonts::{FACES, Letters},
    pictures::Album,
    vector::{Drawing, Tracer},
};

/// egui puts letters on whole pixels, which are then too small to show at any size.
const PIXELS_PER_POINT: f32 = 4.0;

/// They hold laid-out letters, which take longer to make than a board does to draw.
struct Tools {
    context: Context,
    ruler: Ruler,
}

impl Default for Tools {
    fn default() -> Self {
        Self { context: Context::default(), ruler: Ruler::for_print() }
    }
}

static SPARE: Mutex<Option<Tools>> = Mutex::new(None);

pub struct Press {
    tools: Tools,
    pub theme: Theme,
    pub letters: Letters,
    /// Small type needs a finer grid.
    pub pixels_per_point: f32,
}

impl Drop for Press {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            *SPARE.lock().unwrap_or_else(PoisonError::into_inner) = Some(std::mem::take(&mut self.tools));
        }
    }
}

impl Press {
    pub fn new(theme: Theme) -> Self {
        std::sync::LazyLock::force(&FACES);
        let spare = SPARE.lock().unwrap_or_else(PoisonError::into_inner).take();
        Self {
            tools: spare.unwrap_or_default(),
            theme,
            letters: Letters::default(),
            pixels_per_point: PIXELS_PER_POINT,
        }
    }

    pub fn palette(&self) -> &'static Palette {
        Palette::of(self.theme)
    }

    pub fn ruler(&self) -> &Ruler {
        &self.tools.ruler
    }

    /// `show` returns the height that it took. Ids in the markup start with `name`.
    pub fn draw(
        &mut self,
        name: &str,
        size: Vec2,
        most_rows: usize,
        mut show: impl FnMut(&mut Ui, &mut Album) -> f32,
    ) -> Drawing {
        let (context, rect) = (&self.tools.context, Rect::from_min_size(Pos2::ZERO, size));
        theme::apply(context, self.theme);
        print::begin(context, most_rows);
        let viewport = ViewportInfo { native_pixels_per_point: Some(self.pixels_per_point), ..Default::default() };
        let viewports = [(ViewportId::ROOT, viewport)].into_iter().collect();
        let input = RawInput { screen_rect: Some(rect), viewports, max_texture_side: Some(4096), ..Default::default() };
        let (mut height, mut album) = (0.0, Album::default());
        let mut output = context.run_ui(input, |ui| {
            height = show(&mut ui.new_child(UiBuilder::new().id_salt(name).max_rect(rect)), &mut album);
        });
        output.textures_delta.clear();
        emoji::colour(&mut output.shapes, self.palette());
        Tracer::new(name, &album, &mut self.letters, self.pixels_per_point).trace(&output.shapes, vec2(size.x, height))
    }

    /// Words that end in an ellipsis if they need more than `rows`. The drawing is as wide as they are.
    pub fn label(&mut self, words: &str, font: FontId, color: Color32, width: f32, rows: usize) -> Drawing {
        let mut job = LayoutJob::simple(words.chars().take(1000).collect(), font, color, width);
        (job.wrap.max_rows, job.wrap.break_anywhere, job.break_on_newline) = (rows, rows == 1, false);
        self.set(&job, 400.0)
    }

    /// The drawing is as wide as the words are, and leaves out what lies below `height`.
    pub fn set(&mut self, job: &LayoutJob, height: f32) -> Drawing {
        let mut taken = Vec2::ZERO;
        let drawing = self.draw("label", vec2(job.wrap.max_width, height), 0, |ui, _| {
            let galley = ui.painter().layout_job(job.clone());
            taken = galley.size();
            ui.painter().galley(Pos2::ZERO, galley, Color32::BLACK);
            taken.y
        });
        Drawing { size: taken, ..drawing }
    }
}
