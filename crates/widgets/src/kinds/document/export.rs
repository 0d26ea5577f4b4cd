//! Blocks as Markdown. All text is escaped, so it carries no markup of the agent's.

use super::model::{Backing, Block, Frame, Ink, Marker, Paragraph, Shape};
use crate::cards::{escaped, fenced};

pub fn markdown(block: &Block) -> String {
    match &block.shape {
        Shape::Paragraph(text) if text.heading > 0 => format!("{} {}", "#".repeat(text.heading), inline(text, " ")),
        Shape::Paragraph(text) => inline(text, "  \n"),
        Shape::Stack(blocks) | Shape::Grid { cells: blocks, .. } => {
            let mut page = String::new();
            for (index, inner) in blocks.iter().enumerate() {
                let is_item = |block: &Block| matches!(block.shape, Shape::Framed(Frame::Item(_), _));
                let is_tight = index > 0 && is_item(inner) && is_item(&blocks[index - 1]);
                page.extend([
                    if index == 0 {
                        ""
                    } else if is_tight {
                        "\n"
                    } else {
                        "\n\n"
                    },
                    &markdown(inner),
                ]);
            }
            page
        }
        Shape::Framed(Frame::Code { language, source }, _) => fenced(language, source),
        Shape::Framed(Frame::Quote | Frame::Callout(_), inner) => indented("> ", "> ", &markdown(inner)),
        Shape::Framed(Frame::Tile, inner) => one_line(inner, " · "),
        Shape::Framed(Frame::Item(marker), inner) => {
            let (start, task) = match marker {
                Marker::Bullet => ("- ".into(), ""),
                Marker::Number { value, .. } => (format!("{value}. "), ""),
                Marker::Task { done } => ("- ".into(), if *done { "[x] " } else { "[ ] " }),
            };
            indented(&(start.clone() + task), &" ".repeat(start.len()), &markdown(inner))
        }
        Shape::Framed(_, inner) => markdown(inner),
        Shape::Table(table) => {
            let mut page = String::new();
            rows(&table.rows, table.columns.len(), &mut page);
            page.trim_end().into()
        }
        Shape::Row(_) => one_line(block, " "),
        Shape::Rule => "---".into(),
        Shape::Picture { picture, .. } => picture.markdown(),
        Shape::Figure { fence, .. } => fence.clone(),
    }
}

/// Another reader may not take this for a block of its own, so it holds nothing that is only safe in a fence.
fn one_line(block: &Block, between: &str) -> String {
    let joined =
        |blocks: Vec<&Block>| Vec::from_iter(blocks.iter().map(|inner| one_line(inner, between))).join(between);
    match &block.shape {
        Shape::Paragraph(text) => inline(text, " "),
        Shape::Stack(blocks) | Shape::Grid { cells: blocks, .. } => joined(blocks.iter().collect()),
        Shape::Row(row) => joined(row.cells.iter().map(|(_, cell)| cell).collect()),
        Shape::Framed(_, inner) => one_line(inner, between),
        Shape::Table(table) => one_line(&table.rows, between),
        Shape::Picture { picture, .. } => picture.markdown(),
        Shape::Figure { fence, .. } => escaped(fence),
        Shape::Rule => String::new(),
    }
}

fn rows(block: &Block, columns: usize, page: &mut String) {
    match &block.shape {
        Shape::Stack(blocks) => blocks.iter().for_each(|inner| rows(inner, columns, page)),
        Shape::Row(row) => {
            let rule = || format!("|{}\n", " --- |".repeat(columns));
            if row.is_first && !row.is_head {
                *page += &format!("|{}\n{}", "  |".repeat(columns), rule());
            }
            let mut next = 0;
            for (column, cell) in &row.cells {
                *page += &format!("{}| {} ", "|  ".repeat(column - next), one_line(cell, " "));
                next = column + 1;
            }
            if row.is_first && row.is_head {
                *page += &format!("{}|\n{}", "|  ".repeat(columns - next), rule());
            } else {
                *page += "|\n";
            }
        }
        _ => {}
    }
}

fn indented(first: &str, rest: &str, text: &str) -> String {
    format!("{first}{}", text.replace('\n', &format!("\n{rest}")))
}

fn inline(paragraph: &Paragraph, line_break: &str) -> String {
    let mut line = String::new();
    for (text, style) in &paragraph.spans {
        for (index, part) in text.split('\n').enumerate() {
            line += if index > 0 { line_break } else { "" };
            let words = part.trim();
            if words.is_empty() {
                line += if part.is_empty() { "" } else { " " };
                continue;
            }
            // Code that could end its span or its cell, or join the span before it, is escaped like other text.
            let is_code = style.backing == Some(Backing::Code) && !words.contains(['`', '|']) && !line.ends_with('`');
            let mut marked = if is_code { format!("`{words}`") } else { escaped(words) };
            // Quiet bold, as in a table's head, is no emphasis.
            let is_bold = style.bold && paragraph.heading == 0 && style.ink != Ink::Muted;
            for (is_on, mark) in [(style.struck, "~~"), (style.italic, "*"), (is_bold, "**")] {
                if is_on {
                    marked = format!("{mark}{marked}{mark}");
                }
            }
            if let Some(link) = &style.link {
                marked = format!("[{marked}]({})", address(link));
            }
            let space = |is_there: bool| if is_there { " " } else { "" };
            line.extend([space(part.starts_with(' ')), &marked, space(part.ends_with(' '))]);
        }
    }
    line
}

/// An address as a link's destination, which nothing in it can end.
pub fn address(address: &str) -> String {
    let encoded = |letter: char| match letter {
        '\0'..=' ' | '<' | '>' | '(' | ')' | '\\' | '|' | '`' | '"' => format!("%{:02X}", letter as u32),
        _ => letter.into(),
    };
    address.chars().map(encoded).collect()
}
