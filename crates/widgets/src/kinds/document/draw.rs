//! Lays blocks out and paints them in one pass, stepping over those that are out of sight.

use egui::{
    CornerRadius, Id, Pos2, Rect, ScrollArea, Sense, StrokeKind, Ui, UiBuilder, epaint::RectShape, layers::ShapeIdx,
    vec2,
};

use super::{
    model::{Block, Frame, Shape},
    paragraph,
    table::{self, Row, Table},
};
use crate::{
    cards::{
        Stage,
        print::{self, Inset},
    },
    theme::Palette,
};

const TALLEST_PICTURE: f32 = 480.0;
const NARROWEST: f32 = 16.0;

/// If `root` is a grid, the frames of its last row reach down to `floor`. That adds nothing to its measured height.
pub fn show(ui: &mut Ui, root: &Block, floor: Option<f32>, stage: &mut Stage) {
    let (at, width) = (ui.cursor().min, ui.available_width().max(NARROWEST));
    let height = block(ui, root, Place { id: ui.id().with("document"), at, width, floor, edges: &[] }, stage);
    ui.allocate_rect(Rect::from_min_size(at, vec2(width, height)), Sense::hover());
}

#[derive(Clone, Copy)]
struct Place<'a> {
    id: Id,
    at: Pos2,
    width: f32,
    floor: Option<f32>,
    /// Of the columns of the table that it is in.
    edges: &'a [f32],
}

impl Place<'_> {
    fn child(self, index: usize, right: f32, down: f32, width: f32) -> Self {
        Self {
            id: self.id.with(index),
            at: self.at + vec2(right, down),
            width: width.max(NARROWEST),
            floor: None,
            ..self
        }
    }

    fn rect(self, height: f32) -> Rect {
        Rect::from_min_size(self.at, vec2(self.width, height))
    }

    fn narrowed(self, block: &Block) -> Self {
        let width = (self.width * block.share).min(block.widest).max(NARROWEST);
        let before = if let Shape::Picture { align, .. } = block.shape { align.to_factor() } else { 0.0 };
        Self { at: self.at + vec2((self.width - width) * before, 0.0), width, ..self }
    }
}

/// A block's guessed height and its real one, when it was last in sight. Another guess means other data or width.
#[derive(Default)]
struct Measured(Option<(f32, f32)>);

/// Like the functions below, it returns the height.
fn block(ui: &mut Ui, block: &Block, place: Place, stage: &mut Stage) -> f32 {
    let place = place.narrowed(block);
    stage.remember(place.id, |Measured(known), stage| {
        let guess = block.guess_height(place.width);
        let mark = guess + place.width;
        let height = known.filter(|(known, _)| *known == mark).map_or(guess, |(_, height)| height);
        if !ui.clip_rect().y_range().intersects(place.rect(height).y_range()) {
            return height;
        }
        known.insert((mark, shape(ui, &block.shape, place, stage))).1
    })
}

fn shape(ui: &mut Ui, shape: &Shape, place: Place, stage: &mut Stage) -> f32 {
    match shape {
        Shape::Paragraph(text) => paragraph::paint(ui, text, place.id, place.at, place.width),
        Shape::Stack(blocks) => blocks.iter().enumerate().fold(0.0, |down, (index, inner)| {
            let down = if index == 0 { 0.0 } else { down + inner.above };
            down + block(ui, inner, place.child(index, 0.0, down, place.width), stage)
        }),
        Shape::Framed(frame, inner) => {
            let (slot, height) = within_frame(ui, frame, inner, place, stage);
            frame.paint(ui, slot, place.id, place.rect(height));
            height
        }
        Shape::Grid { cells, columns, least, gap } => {
            // Rows stay even: four columns fall to two, and not to three and one.
            let fitting = (((place.width + gap) / (least + gap)) as usize).clamp(1, *columns);
            let across = if *columns == 3 && fitting == 2 { 1 } else { columns.div_ceil(columns.div_ceil(fitting)) };
            grid(ui, cells, across, *gap, place, stage)
        }
        Shape::Table(inner) => table(ui, inner, place, stage),
        Shape::Row(inner) => row(ui, inner, place, stage),
        Shape::Rule => {
            ui.painter().hline(place.rect(0.0).x_range(), place.at.y + 4.5, (1.0, Palette::current(ui).border));
            9.0
        }
        Shape::Picture { picture, align, link } => {
            let size = picture.size * (vec2(place.width, TALLEST_PICTURE) / picture.size).min_elem().min(1.0);
            let rect = Rect::from_min_size(place.at + vec2((place.width - size.x) * align.to_factor(), 0.0), size);
            picture.paint(ui, place.id, rect, stage);
            if let Some(link) = link {
                paragraph::follow(ui, link, link, place.id.with("link"), rect);
            }
            size.y
        }
        Shape::Figure { card, .. } => {
            let ui = &mut ui.new_child(UiBuilder::new().id_salt(place.id.value()).max_rect(place.rect(0.0)));
            card.show_nested(ui, 0, false, stage);
            ui.min_rect().height()
        }
    }
}

/// Draws what is in a frame, over a slot for the frame, whose height a neighbour may yet add to.
fn within_frame(ui: &mut Ui, frame: &Frame, inner: &Block, place: Place, stage: &mut Stage) -> (ShapeIdx, f32) {
    let (slot, mut padding) = (ui.painter().add(egui::Shape::Noop), frame.padding());
    // Deep in a narrow card, the room goes to the content.
    let squeeze = ((place.width - 48.0) / (2.0 * padding.sum().x).max(1.0)).clamp(0.0, 1.0);
    (padding.left, padding.right) = (padding.left * squeeze, padding.right * squeeze);
    let within = place.child(0, padding.left, padding.top, place.width - padding.sum().x);
    (slot, block(ui, inner, within, stage) + padding.sum().y)
}

fn grid(ui: &mut Ui, cells: &[Block], across: usize, gap: f32, place: Place, stage: &mut Stage) -> f32 {
    let pitch = (place.width + gap) / across as f32;
    let (mut rest, mut down) = (cells.iter().enumerate().peekable(), 0.0);
    while rest.peek().is_some() {
        let (mut column, mut tallest, mut frames) = (0, 0.0_f32, Vec::new());
        while let Some((index, cell)) = rest.next_if(|(_, cell)| column + cell.span.min(across) <= across) {
            let span = cell.span.min(across);
            let place = place.child(index, (column as f32 * pitch).round(), down, (span as f32 * pitch - gap).floor());
            tallest = tallest.max(match &cell.shape {
                Shape::Framed(frame, inner) => {
                    let place = place.narrowed(cell);
                    let (slot, height) = within_frame(ui, frame, inner, place, stage);
                    frames.push((frame, slot, place));
                    height
                }
                _ => block(ui, cell, place, stage),
            });
            column += span;
        }
        let reach = place.floor.filter(|_| rest.peek().is_none()).map_or(0.0, |floor| floor - place.at.y - down);
        frames
            .into_iter()
            .for_each(|(frame, slot, place)| frame.paint(ui, slot, place.id, place.rect(tallest.max(reach))));
        down += tallest + gap;
    }
    (down - gap).max(0.0)
}

fn table(ui: &mut Ui, table: &Table, place: Place, stage: &mut Stage) -> f32 {
    let mut edges = table.edges(place.width);
    if print::is_on(ui) {
        let squeeze = (place.width / edges[edges.len() - 1]).min(1.0);
        edges.iter_mut().for_each(|edge| *edge *= squeeze);
    }
    let width = edges[edges.len() - 1];
    let rows = Place { edges: &edges, ..place.child(0, 0.0, 0.0, width) };
    let height = if width < place.width + 1.0 {
        block(ui, &table.rows, rows, stage)
    } else {
        let ui = &mut ui.new_child(UiBuilder::new().id_salt(place.id.value()).max_rect(place.rect(0.0)));
        stage.scroll(ui, ScrollArea::horizontal(), |ui, _, stage| {
            let rows = Place { at: ui.cursor().min, ..rows };
            let height = block(ui, &table.rows, rows, stage);
            ui.allocate_rect(rows.rect(height), Sense::hover()).rect.height()
        })
    };
    ui.painter().rect_stroke(place.rect(height), 6, (1.0, Palette::current(ui).border), StrokeKind::Inside);
    height
}

fn row(ui: &mut Ui, row: &Row, place: Place, stage: &mut Stage) -> f32 {
    let (palette, slot) = (Palette::current(ui), ui.painter().add(egui::Shape::Noop));
    // Cells well to the side still count, so that rows hold their height while the table is scrolled.
    let near = ui.clip_rect().x_range().expand(1000.0);
    let first = row.cells.partition_point(|(column, cell)| place.at.x + place.edges[column + cell.span] < near.min);
    let cells = row.cells[first..].iter().take_while(|(column, _)| place.at.x + place.edges[*column] < near.max);
    let heights = cells.map(|(column, cell)| {
        let (left, right) = (place.edges[*column] + table::PADDING, place.edges[column + cell.span] - table::PADDING);
        block(ui, cell, place.child(*column, left, 5.0, right - left), stage)
    });
    let rect = place.rect(heights.fold(19.0, f32::max) + 10.0);
    print::inset(ui, rect, Inset::Whole);
    if row.is_head {
        let round = if row.is_first { 6 } else { 0 };
        let corners = CornerRadius { nw: round, ne: round, sw: 0, se: 0 };
        ui.painter().set(slot, RectShape::filled(rect, corners, palette.raised.gamma_multiply(0.45)));
    }
    if !row.is_first {
        ui.painter().hline(rect.x_range(), rect.top(), (1.0, palette.border));
    }
    rect.height()
}
