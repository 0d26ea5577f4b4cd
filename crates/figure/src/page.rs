//! The page. In one column, all is stacked; across two, the plan stands beside the rest.

use anyhow::{Result, ensure};
use canvas_export::{
    Sheet,
    markup::{Number, moved},
};
use egui::{Color32, Pos2, Rangef, Rect, Stroke, Vec2, pos2, vec2};
use glam::UVec2;
use image::RgbaImage;

use crate::{
    Episode, Frames, TopView,
    crop::{Crop, Subject},
    ground::{self, Ground},
    ink,
    legend::{Key, Legend, flow},
    plan,
    strip::Strip,
};

/// In ems: the least page, the least that has room for two parts side by side, and the space between parts.
const NARROWEST: f32 = 14.0;
const WIDE: f32 = 48.0;
const GAP: f32 = 0.6;
/// An episode that is this many times wider than tall needs the page's whole width.
const LONG: f32 = 2.6;
/// Pixels for each inch, and the most along a side.
const MAP_DPI: f32 = 600.0;
const SCENE_DPI: f32 = 450.0;
const LONGEST_SIDE: f32 = 4096.0;
/// The share of white in the scene, so that the paths stand out.
const WASH: f32 = 0.15;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Svg,
    Pdf,
}

#[derive(Clone, Debug)]
pub struct Page {
    pub inches: f32,
    /// Of all text, in points.
    pub font_size: f32,
    pub frames: Frames,
    /// Counter-clockwise, in degrees.
    pub turn: f64,
    /// All of the map or the scene is shown, however little of it the episode visits.
    pub is_whole: bool,
}

/// Parts one under another.
#[derive(Default)]
struct Stack {
    markup: String,
    height: f32,
}

impl Stack {
    fn add(&mut self, gap: f32, part: Key) {
        let top = if self.markup.is_empty() { 0.0 } else { self.height + gap };
        self.markup += &moved(pos2(0.0, top), &part.markup);
        self.height = top + part.size.y;
    }

    fn into_part(self) -> Key {
        Key { markup: self.markup, size: vec2(0.0, self.height) }
    }
}

impl Page {
    /// Before any file is read.
    pub fn check(&self) -> Result<()> {
        let (least, size) = ((NARROWEST * self.font_size / 7.2).ceil() / 10.0, self.font_size);
        ensure!(self.inches >= least, "text of {size} points needs a width of at least {least} inches");
        Ok(())
    }

    /// `render` is called if the ground is a scene.
    pub fn draw(
        &self,
        episode: &mut Episode,
        format: Format,
        render: impl FnOnce(&TopView) -> Result<RgbaImage>,
    ) -> Result<Vec<u8>> {
        self.check()?;
        let (width, em, mut sheet) = (self.inches * 72.0, self.font_size, Sheet::new(self.font_size));
        let subject = Subject::of(episode, self.turn, self.is_whole);
        let could_be_beside = width >= WIDE * em && subject.aspect() < LONG;
        let in_a_row = ((width / em / 7.0) as usize).clamp(2, 7);
        let usual = |strips: usize| if could_be_beside { [6, 4][usize::from(strips > 1)] } else { in_a_row };
        let mut warnings = Vec::new();
        let strips = Strip::all(episode, &self.frames, usual, &mut warnings)?;
        episode.warnings.extend(warnings);
        let episode = &*episode;

        let is_beside = could_be_beside && (!strips.is_empty() || subject.aspect() < 1.7);
        let plan_width = if !is_beside {
            width
        } else if strips.is_empty() {
            0.66 * width
        } else {
            0.53 * width
        };
        let text_width = if is_beside { width - plan_width - 1.1 * em } else { width };
        let is_list = is_beside && strips.is_empty();
        // As shares of its width. A ground is worth some room of its own.
        let tallest = if is_list {
            0.72
        } else if width >= WIDE * em && !is_beside {
            0.55
        } else {
            0.9
        };
        let flattest = if width >= WIDE * em || matches!(episode.ground, Ground::Nothing) { 0.4 } else { 0.55 };
        let fit = |least: f32| subject.fit(plan_width, Rangef::new(least, least.max(tallest * plan_width)), 2.2 * em);
        let loose = fit(flattest * plan_width);

        let mut stack = Stack::default();
        if let Some(instruction) = &episode.instruction {
            let words = sheet.words("Instruction: ", instruction, ink::TEXT, text_width);
            stack.add(0.0, Key { markup: words.at(Pos2::ZERO), size: words.size });
        }
        let mut legend = Legend { sheet: &mut sheet, episode, width: text_width, em, is_list };
        let task = legend.of_task(&loose);
        let mut agents: Vec<_> = (0..episode.walks.len()).map(|walk| Some(legend.of_walk(walk))).collect();
        // An agent's key is the heading of its pictures.
        let headings: Vec<_> = strips.iter().filter_map(|strip| agents[strip.walk].take()).collect();
        let (agents, mut rest) = (Vec::from_iter(agents.into_iter().flatten()), Stack::default());
        rest.add(0.0, flow([&agents, &task], if is_list { 0.0 } else { text_width }, em));
        let most =
            ((text_width / em / if is_beside { 6.0 } else { 5.0 }) as usize).clamp(2, if is_beside { 4 } else { 10 });
        let columns = Strip::columns(&strips, if is_beside { 2 } else { in_a_row.div_ceil(2) + 1 }, most);
        for (strip, heading) in strips.iter().zip(headings) {
            rest.add(0.75 * GAP * em, heading);
            rest.add(0.25 * em, strip.draw(&mut sheet, text_width, columns, Strip::badge_radius(&strips, em), em)?);
        }

        let (markup, height) = if is_beside {
            stack.add(GAP * em, rest.into_part());
            let least = stack.height.clamp(0.5 * plan_width, 1.3 * plan_width);
            // Beside pictures it is as tall as they are, unless that would make it much smaller.
            let level = subject.fit(plan_width, Rangef::point(least), 2.2 * em);
            let is_level = !is_list && level.metres_per_point < 1.25 * loose.metres_per_point;
            let plan = panel(&mut sheet, episode, &strips, &if is_level { level } else { fit(least) }, em, render)?;
            (plan.markup + &moved(pos2(width - text_width, 0.0), &stack.markup), plan.size.y.max(stack.height))
        } else {
            stack.add(GAP * em, panel(&mut sheet, episode, &strips, &loose, em, render)?);
            stack.add(GAP * em, rest.into_part());
            (stack.markup, stack.height)
        };
        let size = vec2(width, (height + 0.1 * em).ceil());
        let markup = ink::rectangle(Rect::from_min_size(Pos2::ZERO, size), Color32::WHITE, Stroke::NONE) + &markup;
        match format {
            Format::Svg => Ok(sheet.svg(size, episode.title(), &markup)),
            Format::Pdf => sheet.pdf(size, episode.title(), &markup),
        }
    }
}

fn panel(
    sheet: &mut Sheet,
    episode: &Episode,
    strips: &[Strip],
    crop: &Crop,
    em: f32,
    render: impl FnOnce(&TopView) -> Result<RgbaImage>,
) -> Result<Key> {
    let pixels = |dpi: f32| {
        let Vec2 { x, y } = (crop.size * (dpi / 72.0).min(LONGEST_SIDE / crop.size.max_elem())).round();
        UVec2::new(x as u32, y as u32)
    };
    let picture = match &episode.ground {
        Ground::Nothing => None,
        Ground::Map(map, level) => Some(ground::map_picture(map, level, crop, pixels(MAP_DPI))),
        Ground::Scene { source, layers, .. } => {
            let mut picture = render(&TopView {
                file: episode.sources[*source].file.clone(),
                up: episode.sources[*source].up,
                layers: layers.clone(),
                center: crop.center,
                yaw: -crop.right.to_angle(),
                span: f64::from(crop.size.y) * crop.metres_per_point,
                pixels: pixels(SCENE_DPI),
                ceiling: episode.ground.ceiling(episode.lines().flatten().copied(), episode.storey),
            })?;
            picture.iter_mut().for_each(|value| *value += (f32::from(255 - *value) * WASH) as u8);
            Some(picture)
        }
    };
    let ground =
        picture.map(|picture| sheet.picture(picture, Rect::from_min_size(Pos2::ZERO, crop.size))).transpose()?;
    let content = ground.unwrap_or_default() + &plan::draw(sheet, episode, strips, crop, em);
    let (width, height) = (Number(crop.size.x), Number(crop.size.y));
    Ok(Key { markup: format!(r#"<svg width="{width}" height="{height}">{content}</svg>"#), size: crop.size })
}
