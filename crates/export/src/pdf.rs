//! A board on A4 pages. Each page is an SVG, which krilla turns into PDF.

use std::{collections::HashMap, sync::Arc};

use anyhow::{Context, Result, anyhow};
use canvas_model::{STANDARD_COLUMNS, Theme};
use egui::{FontId, Rect, Vec2, emath::TSTransform, pos2, vec2};
use krilla::{
    Document,
    action::{Action, LinkAction},
    annotation::{LinkAnnotation, Target},
    destination::XyzDestination,
    geom::{Point, Size},
    metadata::{DateTime, Metadata},
    outline::{Outline, OutlineNode},
    page::PageSettings,
};
use krilla_svg::{SurfaceExt, SvgSettings};
use resvg::usvg::{self, fontdb};

use crate::{
    arrangement::{Printed, Subject},
    fonts::{FACES, Letters},
    pages::{CONTINUED, Piece, paginate},
    press::Press,
    svg,
    vector::{definitions, markup::moved},
};

/// A4 and its margins, in a PDF's points.
const PAPER: Vec2 = vec2(595.28, 841.89);
const MARGIN: f32 = 36.0;
/// A wider board is laid out in this many columns, so that its text prints at about 9 points.
const COLUMNS: u32 = 9;
/// From a board's points to a PDF's.
const LARGEST_SCALE: f32 = 0.85;
const FOOTER: f32 = 26.0;

#[derive(Default)]
struct Page {
    markup: String,
    /// In a board's points, from the page's corner.
    links: Vec<(Rect, Arc<str>)>,
}

pub fn document(subject: &Subject) -> Result<Vec<u8>> {
    let mut press = Press::new(Theme::Light);
    let columns = subject.placed.board.columns.min(if subject.needs_its_width() { STANDARD_COLUMNS } else { COLUMNS });
    let (cards, size) = subject.arrange(&mut press, columns);
    let scale = ((PAPER.x - 2.0 * MARGIN) / size.x).min(LARGEST_SCALE);
    let (paper, margin) = (PAPER / scale, MARGIN / scale);
    let (heading, heading_height) = svg::heading(subject, &mut press, size.x);
    let corner = vec2((paper.x - size.x) / 2.0, margin + heading_height);
    let pieces = paginate(&cards, paper.y - corner.y - margin - FOOTER);

    let (count, mut outline) = (pieces.iter().map(|piece| piece.page + 1).max().unwrap_or(1), Outline::new());
    let start = |_| Page { markup: moved(pos2(corner.x, margin), &heading), ..Default::default() };
    let mut pages: Vec<_> = (0..count).map(start).collect();
    for piece in &pieces {
        let card = &cards[piece.card];
        let at = vec2(card.rect.left(), piece.top) + corner;
        pages[piece.page].add(card, piece, at, &mut press);
        if piece.part.min == 0.0 && !card.title.is_empty() {
            let place = XyzDestination::new(piece.page, Point::from_xy(at.x * scale, at.y * scale));
            outline.push_child(OutlineNode::new(card.title.clone(), place));
        }
    }
    for (page, number) in pages.iter_mut().zip(1..) {
        let words = format!("Page {number} of {count}");
        let label = press.label(&words, FontId::proportional(11.0), press.palette().muted, 200.0, 1);
        page.markup += &moved((paper - label.size - vec2(corner.x, margin)).to_pos2(), &label.whole());
    }

    let (options, mut document) = (reading_options(&press.letters), Document::new());
    for Page { markup, links } in pages {
        let mut page = add_page(&mut document, PAPER, &svg::root(paper, &markup), &options)?;
        for (rect, address) in links {
            let rect = TSTransform::from_scaling(scale) * rect;
            let rect = krilla::geom::Rect::from_ltrb(rect.left(), rect.top(), rect.right(), rect.bottom());
            let target = || Target::Action(Action::Link(LinkAction::new(in_ascii(&address))));
            rect.into_iter().for_each(|rect| page.add_annotation(LinkAnnotation::new(rect, target()).into()));
        }
    }
    document.set_outline(outline);
    document.set_metadata(metadata(subject));
    finish(document)
}

/// One page of this size in points. It has no date, so the same markup gives the same bytes.
pub fn single_page(size: Vec2, title: &str, markup: &str, letters: &Letters) -> Result<Vec<u8>> {
    let mut document = Document::new();
    add_page(&mut document, size, &svg::root(size, markup), &reading_options(letters))?.finish();
    document.set_metadata(titled(title));
    finish(document)
}

fn add_page<'a>(
    document: &'a mut Document,
    paper: Vec2,
    svg: &str,
    options: &usvg::Options,
) -> Result<krilla::page::Page<'a>> {
    let size = Size::from_wh(paper.x, paper.y).context("the paper has no size")?;
    let tree = usvg::Tree::from_str(svg, options).context("a page could not be drawn")?;
    let mut page = document.start_page_with(PageSettings::new(size));
    let mut surface = page.surface();
    surface.draw_svg(&tree, size, SvgSettings::default());
    surface.finish();
    Ok(page)
}

fn finish(document: Document) -> Result<Vec<u8>> {
    document.finish().map_err(|error| anyhow!("the PDF could not be made: {error:?}"))
}

impl Page {
    fn add(&mut self, card: &Printed, piece: &Piece, at: Vec2, press: &mut Press) {
        let (drawing, palette) = (&card.drawing, press.palette());
        let (mut markup, mut top) = (card.frame(piece.height, palette), 0.0);
        if piece.part.min > 0.0 {
            let words = if card.title.is_empty() { "Continued".into() } else { format!("{} (continued)", card.title) };
            let label = press.label(&words, FontId::proportional(12.5), palette.muted, card.rect.width() - 24.0, 1);
            markup += &moved(pos2(12.0, 8.0), &label.whole());
            top = CONTINUED;
        }
        for part in piece.head.into_iter().chain([piece.part]) {
            let down = vec2(0.0, top - part.min);
            markup += &definitions(drawing.pictures(part));
            markup += &moved(down.to_pos2(), &drawing.part(part));
            self.links.extend(drawing.links(part).map(|(rect, address)| (rect.translate(at + down), address.clone())));
            top += part.span();
        }
        self.markup += &moved(at.to_pos2(), &markup);
    }
}

/// A PDF's addresses hold nothing else.
fn in_ascii(address: &str) -> String {
    let written = |byte: u8| if byte.is_ascii_graphic() { char::from(byte).into() } else { format!("%{byte:02X}") };
    address.bytes().map(written).collect()
}

/// It has the fonts that were used and no others, and reads no file.
fn reading_options(letters: &Letters) -> usvg::Options<'static> {
    let (mut database, mut by_name, mut rules) = (fontdb::Database::new(), HashMap::new(), String::new());
    for (face, used) in letters.used.iter().map(|(face, used)| (&FACES.all[*face], used)) {
        let (font, index) = match face.subset(used.iter().copied()) {
            Some(subset) => (fontdb::Source::Binary(Arc::new(subset)), 0),
            None => (fontdb::Source::Binary(face.data.clone()), face.data.index),
        };
        by_name.extend(database.load_font_source(font).get(index as usize).map(|id| (face.name.clone(), *id)));
        rules += &face.rule();
    }
    for face in &letters.needed_whole {
        database.load_font_source(fontdb::Source::Binary(FACES.all[*face].data.clone()));
    }
    let select = move |font: &usvg::Font, database: &mut Arc<fontdb::Database>| match font.families().first() {
        Some(usvg::FontFamily::Named(name)) if by_name.contains_key(name) => by_name.get(name).copied(),
        _ => database.faces().next().map(|face| face.id),
    };
    usvg::Options {
        image_href_resolver: usvg::ImageHrefResolver { resolve_string: Box::new(|_, _| None), ..Default::default() },
        font_resolver: usvg::FontResolver { select_font: Box::new(select), ..Default::default() },
        fontdb: database.into(),
        style_sheet: Some(rules),
        ..Default::default()
    }
}

fn metadata(subject: &Subject) -> Metadata {
    let now = subject.now.with_time_zone(jiff::tz::TimeZone::UTC);
    let [month, day, hour, minute, second] =
        [now.month(), now.day(), now.hour(), now.minute(), now.second()].map(i8::unsigned_abs);
    let date = DateTime::new(now.year().unsigned_abs()).month(month).day(day).hour(hour).minute(minute).second(second);
    titled(subject.placed.title())
        .authors(subject.placed.agent.iter().cloned().collect())
        .creation_date(date.utc_offset_hour(0))
}

fn titled(title: &str) -> Metadata {
    Metadata::new()
        .title(title.chars().filter(|letter| !letter.is_control()).collect())
        .creator(format!("Agent Canvas {}", env!("CARGO_PKG_VERSION")))
}
