//! One page that its caller lays out in printer's points, with all its text in one size.

use anyhow::{Error, Result};
use canvas_model::Theme;
use canvas_widgets::fonts;
use egui::{Color32, FontId, Pos2, Rect, TextFormat, Vec2, text::LayoutJob};
use image::RgbaImage;

use crate::{
    markup::{Number, escaped, moved},
    pdf,
    pictures::Picture,
    press::Press,
    svg,
};

/// Letters are placed to about this fraction of their size.
const PIXELS_PER_EM: f32 = 96.0;
const TALLEST_TEXT: f32 = 100_000.0;

pub struct Sheet {
    press: Press,
    font_size: f32,
    pictures: Vec<Picture>,
}

/// Laid-out text.
pub struct Words {
    pub size: Vec2,
    markup: String,
}

impl Words {
    pub fn at(&self, corner: Pos2) -> String {
        moved(corner, &self.markup)
    }
}

impl Sheet {
    pub fn new(font_size: f32) -> Self {
        let mut press = Press::new(Theme::Light);
        press.pixels_per_point = (PIXELS_PER_EM / font_size).ceil();
        Self { press, font_size, pictures: Vec::new() }
    }

    /// `strong` and then `plain`, wrapped to `width`.
    pub fn words(&mut self, strong: &str, plain: &str, color: Color32, width: f32) -> Words {
        let mut job = LayoutJob { break_on_newline: false, ..Default::default() };
        job.wrap.max_width = width;
        for (words, font) in [(strong, fonts::strong(self.font_size)), (plain, FontId::proportional(self.font_size))] {
            if !words.is_empty() {
                job.append(words, 0.0, TextFormat::simple(font, color));
            }
        }
        let drawing = self.press.set(&job, TALLEST_TEXT);
        Words { size: drawing.size, markup: drawing.whole() }
    }

    /// It keeps all its pixels, whose alpha is premultiplied.
    pub fn picture(&mut self, pixels: RgbaImage, place: Rect) -> Result<String> {
        let picture = Picture::encode_within(pixels, u32::MAX).map_err(Error::msg)?;
        let [x, y, width, height] = [place.left(), place.top(), place.width(), place.height()].map(Number);
        let markup = format!(r##"<use href="#{}" transform="matrix({width} 0 0 {height} {x} {y})"/>"##, picture.id);
        if self.pictures.iter().all(|known| known.id != picture.id) {
            self.pictures.push(picture);
        }
        Ok(markup)
    }

    pub fn svg(&self, size: Vec2, title: &str, markup: &str) -> Vec<u8> {
        let (title, fonts, pictures) = (escaped(title), self.press.letters.embedded(), self.definitions());
        let content = format!("<title>{title}</title><style>{}{fonts}</style>{pictures}{markup}", svg::TEXT_RULE);
        (svg::root_in("pt", size, &content) + "\n").into()
    }

    pub fn pdf(&self, size: Vec2, title: &str, markup: &str) -> Result<Vec<u8>> {
        pdf::single_page(size, title, &(self.definitions() + markup), &self.press.letters)
    }

    fn definitions(&self) -> String {
        format!("<defs>{}</defs>", String::from_iter(self.pictures.iter().map(|picture| picture.definition.as_str())))
    }
}
