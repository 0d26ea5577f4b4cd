//! Tables in documents: their cells, and the widths of their columns.

use scraper::ElementRef;

use super::{
    build::Builder,
    kit::Look,
    model::{Block, Shape},
};

/// On each side of a cell.
pub const PADDING: f32 = 10.0;
/// How many columns a cell can span, and in how many a cell can span rows.
const WIDEST_SPAN: usize = 64;

pub struct Table {
    pub rows: Box<Block>,
    /// For each column, the widths of its longest word and of its longest cell.
    pub columns: Vec<[f32; 2]>,
}

pub struct Row {
    /// Each with the column that it starts in.
    pub cells: Vec<(usize, Block)>,
    pub is_head: bool,
    pub is_first: bool,
}

impl Table {
    pub fn wants(&self) -> f32 {
        self.columns.iter().map(|[_, most]| most.min(220.0)).sum()
    }

    /// Where each column starts, and the last ends: at `width`, unless words would have to be broken.
    pub fn edges(&self, width: f32) -> Vec<f32> {
        let [least, most] = [0, 1].map(|end| self.columns.iter().map(|column| column[end]).sum::<f32>());
        let share = ((width - least) / (most - least).max(1.0)).clamp(0.0, 1.0);
        let widths = self.columns.iter().map(|[low, high]| (low + (high - low) * share) * (width / most).max(1.0));
        let ends = widths.scan(0.0, |edge, width| {
            *edge += width;
            Some(*edge)
        });
        [0.0].into_iter().chain(ends).collect()
    }
}

pub fn read(table: ElementRef, look: &Look, builder: &mut Builder) -> Block {
    let (mut blocks, mut rows, mut columns) = (Vec::new(), Vec::new(), Vec::<[f32; 2]>::new());
    // The row from which each column is free of the cells above it.
    let mut free_from = [0; WIDEST_SPAN];
    for group in table.child_elements() {
        let look = look.within(group.value());
        if group.value().name() == "caption" {
            blocks.push(builder.contents(group, &look).spaced(10.0, Some(4.0)));
            continue;
        }
        for row in group.child_elements() {
            let (look, mut cells, mut column) = (look.within(row.value()), Vec::new(), 0);
            for cell in row.child_elements() {
                while free_from.get(column).is_some_and(|free| *free > rows.len()) {
                    column += 1;
                }
                let count = |name| cell.attr(name).and_then(|count| count.parse::<u16>().ok()).map_or(1, usize::from);
                let mut block = builder.contents(cell, &look.within(cell.value()));
                block.span = count("colspan").clamp(1, WIDEST_SPAN);
                free_from
                    .iter_mut()
                    .skip(column)
                    .take(block.span)
                    .for_each(|free| *free = rows.len() + count("rowspan"));
                columns.resize(columns.len().max(column + block.span), [2.0 * PADDING + 8.0; 2]);
                for (known, width) in columns[column].iter_mut().zip(widths(&block)) {
                    *known = known.max(width / block.span as f32 + 2.0 * PADDING);
                }
                let next = column + block.span;
                cells.push((column, block));
                column = next;
            }
            let is_head = row.child_elements().all(|cell| cell.value().name() == "th");
            if !cells.is_empty() {
                rows.push(Block::new(Shape::Row(Row { cells, is_head, is_first: rows.is_empty() })).spaced(0.0, None));
            }
        }
    }
    if !rows.is_empty() {
        blocks.push(Block::new(Shape::Table(Table { rows: Box::new(Block::stack(rows)), columns })));
    }
    Block::stack(blocks)
}

/// Of the longest word and of the whole, guessed a little wide: no font is at hand while data is read.
fn widths(block: &Block) -> [f32; 2] {
    let Shape::Paragraph(paragraph) = &block.shape else { return [140.0, block.wants.max(280.0)] };
    let (mut word, mut longest, mut whole) = (0.0_f32, 0.0_f32, 0.0);
    for (text, style) in &paragraph.spans {
        let padding = if style.backing.is_some() { 18.0 } else { 0.0 };
        (word, whole) = (word + padding, whole + padding);
        for letter in text.chars() {
            let is_wide = letter >= '\u{2e80}';
            let ems = match letter {
                _ if is_wide => 1.0,
                _ if style.mono => 0.62,
                'm' | 'w' | 'M' | 'W' | '%' | '@' => 0.98,
                'i' | 'l' | 'j' | 'I' | '.' | ',' | ':' | ' ' => 0.3,
                'A'..='Z' => 0.74,
                _ => 0.65,
            };
            let breaks = is_wide || (letter.is_ascii_whitespace() && style.backing.is_none());
            (word, whole) = (if breaks { 0.0 } else { word } + ems * style.size, whole + ems * style.size);
            longest = longest.max(word);
        }
    }
    let whole = whole.min(420.0);
    [longest.max(whole.min(56.0)).min(200.0), whole]
}
