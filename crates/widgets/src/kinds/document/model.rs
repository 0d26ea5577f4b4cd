use std::sync::Arc;

use egui::{Align, Color32};

use super::table::{Row, Table};
use crate::{cards::Card, kinds::image::Picture, theme::Palette};

pub const BODY_SIZE: f32 = 13.0;
/// A line's height over its text's size.
pub const LEADING: f32 = 1.46;
pub const GAP: f32 = 8.0;
/// Longer stacks become trees, so that finding what is in sight takes logarithmic time.
const BRANCHES: usize = 32;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Ink {
    #[default]
    Body,
    Strong,
    Muted,
    Accent,
    Good,
    Warning,
    Bad,
}

impl Ink {
    pub fn color(self, palette: &Palette) -> Color32 {
        match self {
            Self::Body => palette.text.lerp_to_gamma(palette.muted, 0.3),
            Self::Strong => palette.text,
            Self::Muted => palette.muted,
            Self::Accent => palette.accent,
            Self::Good => palette.good,
            Self::Warning => palette.warning,
            Self::Bad => palette.bad,
        }
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct Style {
    pub size: f32,
    pub ink: Ink,
    pub bold: bool,
    pub italic: bool,
    pub mono: bool,
    pub struck: bool,
    pub underlined: bool,
    /// How far the baseline is raised.
    pub rise: f32,
    pub backing: Option<Backing>,
    pub link: Option<Arc<str>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Backing {
    Code,
    Mark,
    Chip,
}

#[derive(Default)]
pub struct Paragraph {
    pub spans: Vec<(String, Style)>,
    pub align: Align,
    /// From 1 to 6, or 0 if it is no heading.
    pub heading: usize,
}

impl Paragraph {
    pub fn plain(&self) -> String {
        self.spans.iter().map(|(text, _)| text.as_str()).collect()
    }

    /// What its lines are spaced for: small text sits on the baseline of its neighbours.
    pub fn size(&self) -> f32 {
        self.spans.iter().map(|(_, style)| style.size).fold(BODY_SIZE, f32::max)
    }
}

#[derive(Clone, Copy)]
pub enum Marker {
    Bullet,
    /// `digits` is of the list's longest number.
    Number {
        value: u32,
        digits: u32,
    },
    Task {
        done: bool,
    },
}

pub enum Frame {
    Card,
    Tile,
    /// Around a component, which is drawn for the colour of a card.
    Outline,
    Callout(Ink),
    Quote,
    Section,
    Item(Marker),
    Code {
        language: String,
        source: String,
    },
}

pub enum Shape {
    Paragraph(Paragraph),
    Stack(Vec<Block>),
    Framed(Frame, Box<Block>),
    /// It has fewer columns where cells would be narrower than `least`.
    Grid {
        cells: Vec<Block>,
        columns: usize,
        least: f32,
        gap: f32,
    },
    Table(Table),
    Row(Row),
    Rule,
    Picture {
        picture: Picture,
        align: Align,
        link: Option<Arc<str>>,
    },
    /// `fence` is its Markdown.
    Figure {
        card: Arc<Card>,
        fence: String,
    },
}

pub struct Block {
    pub shape: Shape,
    /// The space before it, unless the block before it has a `below`.
    pub above: f32,
    pub below: Option<f32>,
    /// It takes this share of the width, up to `widest`.
    pub share: f32,
    pub widest: f32,
    /// In columns of a grid or a table.
    pub span: usize,
    /// The width at which it looks its best, if it is more than prose.
    pub wants: f32,
    /// With `letters`, what its height is guessed from until it has been in sight.
    fixed: f32,
    pub letters: f32,
}

impl Block {
    pub fn new(shape: Shape) -> Self {
        let sum = |blocks: &[Block], gaps: bool| {
            blocks.iter().enumerate().fold((0.0, 0.0, 0.0_f32), |(fixed, letters, wants), (index, block)| {
                let above = if gaps && index > 0 { block.above } else { 0.0 };
                (fixed + block.fixed + above, letters + block.letters, wants.max(block.wants))
            })
        };
        let (fixed, letters, wants) = match &shape {
            Shape::Paragraph(paragraph) => {
                let plain = paragraph.plain();
                (plain.split('\n').count() as f32 * paragraph.size() * LEADING, plain.len() as f32, 0.0)
            }
            Shape::Stack(blocks) => sum(blocks, true),
            Shape::Framed(frame, inner) => {
                let padding = frame.padding().sum();
                (inner.fixed + padding.y, inner.letters, inner.wants + padding.x)
            }
            Shape::Grid { cells, columns, least, gap } => {
                let (fixed, letters, wants) = sum(cells, false);
                let prose = (letters / cells.len().max(1) as f32 * 3.0).min(260.0);
                let across = *columns as f32;
                (fixed / across, letters, (wants.max(least * 1.2).max(prose) + gap) * across)
            }
            Shape::Table(table) => (table.rows.fixed, table.rows.letters, table.wants()),
            Shape::Row(row) => (row.cells.iter().map(|(_, cell)| cell.fixed).fold(19.0, f32::max) + 10.0, 0.0, 0.0),
            Shape::Rule => (9.0, 0.0, 0.0),
            Shape::Picture { picture, .. } => (picture.size.y.min(240.0), 0.0, picture.size.x.min(400.0)),
            Shape::Figure { card, .. } => (160.0, 0.0, card.columns() as f32 * 80.0 - 32.0),
        };
        let above = if matches!(shape, Shape::Paragraph(_)) { GAP } else { GAP + 2.0 };
        Self { shape, above, below: None, share: 1.0, widest: f32::INFINITY, span: 1, wants, fixed, letters }
    }

    pub fn stack(mut blocks: Vec<Self>) -> Self {
        for index in 1..blocks.len() {
            blocks[index].above = blocks[index - 1].below.unwrap_or(blocks[index].above);
        }
        if blocks.len() == 1 {
            return blocks.remove(0);
        } else if blocks.len() > BRANCHES {
            return Self::stack(chunks(blocks, BRANCHES).map(Self::stack).collect());
        }
        let (above, below) =
            (blocks.first().map_or(0.0, |first| first.above), blocks.last().and_then(|last| last.below));
        Self { above, below, ..Self::new(Shape::Stack(blocks)) }
    }

    pub fn grid(cells: Vec<Self>, columns: usize, least: f32, gap: f32) -> Self {
        let columns = columns.max(1);
        // Twelve rows also divide into whole rows of the fewer columns that a narrow grid falls to.
        let part = |cells| Self::new(Shape::Grid { cells, columns, least, gap }).spaced(gap, None);
        Self::stack(chunks(cells, columns * 12).map(part).collect())
    }

    pub fn framed(self, frame: Frame) -> Self {
        Self::new(Shape::Framed(frame, Box::new(self)))
    }

    pub fn spaced(self, above: f32, below: Option<f32>) -> Self {
        Self { above, below, ..self }
    }

    pub(super) fn guess_height(&self, width: f32) -> f32 {
        self.fixed + (self.letters * 4.5 / width).floor() * BODY_SIZE * LEADING
    }
}

fn chunks(blocks: Vec<Block>, size: usize) -> impl Iterator<Item = Vec<Block>> {
    let mut rest = blocks.into_iter();
    std::iter::repeat_with(move || rest.by_ref().take(size).collect::<Vec<_>>()).take_while(|chunk| !chunk.is_empty())
}
