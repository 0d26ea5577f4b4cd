//! What each tag, and each class of the design kit, does to the text in it and the space around it.

use egui::Align;
use scraper::node::Element;

use super::model::{BODY_SIZE, Backing, Frame, GAP, Ink, Style};

#[rustfmt::skip]
pub const CLASSES: &[&str] = &[
    "ck-grid", "ck-grid-2", "ck-grid-3", "ck-grid-4", "ck-span-2", "ck-span-full", "ck-stack", "ck-row",
    "ck-card", "ck-card-title", "ck-card-meta", "ck-card-body",
    "ck-section", "ck-section-title", "ck-section-sub",
    "ck-kpi", "ck-kpi-label", "ck-kpi-value", "ck-kpi-unit", "ck-kpi-delta", "ck-up", "ck-down", "ck-flat",
    "ck-table", "ck-table-wrap", "ck-num", "ck-figure", "ck-caption",
    "ck-callout", "ck-chip", "ck-info", "ck-success", "ck-warning", "ck-danger", "ck-neutral",
    "ck-muted", "ck-mono", "ck-small", "ck-right", "ck-center",
];

pub enum Length {
    Share(f32),
    Points(f32),
}

impl Length {
    pub fn parse(text: &str) -> Option<Self> {
        let number = |text: &str| text.parse::<f32>().ok().filter(|number| number.is_finite() && *number > 0.0);
        match text.trim().strip_suffix('%') {
            Some(percent) => Some(Self::Share((number(percent)? / 100.0).clamp(0.05, 1.0))),
            None => Some(Self::Points(number(text.trim().trim_end_matches("px"))?.clamp(12.0, 9999.0))),
        }
    }
}

/// What an element hands down to those in it.
#[derive(Clone, Default)]
pub struct Look {
    pub style: Style,
    pub align: Align,
    pub heading: usize,
    pub keeps_spaces: bool,
    pub in_list: bool,
}

impl Look {
    pub fn body() -> Self {
        Self { style: Style { size: BODY_SIZE, ..Default::default() }, ..Default::default() }
    }

    pub fn within(&self, element: &Element) -> Self {
        let mut look = self.clone();
        let style = &mut look.style;
        let set = |style: &mut Style, size, bold, ink| (style.size, style.bold, style.ink) = (size, bold, ink);
        for name in names(element) {
            match name {
                "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => {
                    look.heading = name[1..].parse().unwrap_or(6);
                    set(style, [20.0, 16.5, 14.5, 13.0, 13.0, 13.0][look.heading - 1], true, Ink::Strong);
                }
                "b" | "strong" | "dt" | "summary" => {
                    set(style, style.size, true, if style.ink == Ink::Body { Ink::Strong } else { style.ink });
                }
                "i" | "em" | "cite" | "var" => style.italic = true,
                "s" | "del" | "strike" => style.struck = true,
                "u" | "ins" => style.underlined = true,
                "mark" => (style.backing, style.ink) = (Some(Backing::Mark), Ink::Strong),
                "code" | "kbd" | "samp" | "tt" | "ck-mono" if !style.mono => {
                    (style.mono, style.size) = (true, style.size - 1.0);
                    style.backing = style.backing.or((name != "ck-mono").then_some(Backing::Code));
                }
                "pre" => (style.mono, style.size, look.keeps_spaces) = (true, 12.0, true),
                "sub" => (style.size, style.rise) = (10.0, -2.5),
                "sup" => (style.size, style.rise) = (10.0, 4.0),
                "small" | "ck-small" => style.size = 11.5,
                "li" => look.in_list = true,
                "th" => set(style, 12.0, true, Ink::Muted),
                "a" if element.attr("href").is_some() => {
                    (style.link, style.ink) = (element.attr("href").map(Into::into), Ink::Accent);
                }
                "ck-section-title" => (look.heading, ()) = (2, set(style, 16.5, true, Ink::Strong)),
                "ck-card-title" => set(style, 13.5, true, Ink::Strong),
                "ck-kpi-value" => set(style, 24.0, true, Ink::Strong),
                "figcaption" | "caption" | "ck-caption" | "ck-card-meta" | "ck-section-sub" | "ck-kpi-label"
                | "ck-kpi-unit" | "ck-kpi-delta" => set(style, 12.0, false, Ink::Muted),
                "ck-chip" => (style.backing, ()) = (Some(Backing::Chip), set(style, 11.5, true, Ink::Muted)),
                "blockquote" | "ck-muted" => style.ink = Ink::Muted,
                "center" | "ck-center" => look.align = Align::Center,
                "ck-right" | "ck-num" => look.align = Align::Max,
                _ => {}
            }
        }
        // A callout shows its tone by its ground, and its text stays as legible as any other.
        style.ink = tone(element).filter(|_| !has(element, "ck-callout")).unwrap_or(style.ink);
        match element.attr("align") {
            Some("center") => look.align = Align::Center,
            Some("right") => look.align = Align::Max,
            _ => {}
        }
        look
    }
}

/// Its tag, and then its classes, which override it.
fn names(element: &Element) -> impl Iterator<Item = &str> {
    [element.name()].into_iter().chain(element.attr("class").unwrap_or_default().split_ascii_whitespace())
}

pub fn has(element: &Element, class: &str) -> bool {
    names(element).any(|name| name == class)
}

fn tone(element: &Element) -> Option<Ink> {
    let tone = |name| match name {
        "ck-info" => Some(Ink::Accent),
        "ck-success" | "ck-up" => Some(Ink::Good),
        "ck-warning" => Some(Ink::Warning),
        "ck-danger" | "ck-down" => Some(Ink::Bad),
        "ck-neutral" | "ck-flat" => Some(Ink::Muted),
        _ => None,
    };
    names(element).filter_map(tone).last()
}

/// What a change's figure starts with, so that colour is not its only sign.
pub fn arrow(element: &Element) -> Option<&'static str> {
    let arrows = [("ck-up", "↑\u{a0}"), ("ck-down", "↓\u{a0}"), ("ck-flat", "→\u{a0}")];
    arrows.into_iter().find(|(class, _)| has(element, class) && has(element, "ck-kpi-delta")).map(|(_, arrow)| arrow)
}

pub fn frame(element: &Element) -> Option<Frame> {
    let frame = |name| match name {
        "blockquote" => Some(Frame::Quote),
        "ck-card" => Some(Frame::Card),
        "ck-kpi" => Some(Frame::Tile),
        "ck-section" => Some(Frame::Section),
        "ck-callout" => Some(Frame::Callout(tone(element).unwrap_or(Ink::Muted))),
        _ => None,
    };
    names(element).filter_map(frame).last()
}

/// How many columns it has at most, if it is a grid.
pub fn grid_columns(element: &Element, cells: impl Fn() -> usize) -> Option<usize> {
    let columns = |name: &str| match name {
        "ck-grid" => Some(cells().min(4)),
        _ => name.strip_prefix("ck-grid-")?.parse().ok(),
    };
    names(element).filter_map(columns).last()
}

/// If it is a block and not a run of text: the space that it sets above and below itself, where it sets any.
pub fn margins(element: &Element, look: &Look) -> Option<(Option<f32>, Option<f32>)> {
    let margins = |name| match name {
        "h1" | "h2" | "h3" => Some((Some(16.0), Some(6.0))),
        "h4" | "h5" | "h6" | "dt" | "summary" | "caption" => Some((Some(12.0), Some(3.0))),
        "ck-section" => Some((Some(18.0), Some(GAP + 2.0))),
        "ck-card-title" => Some((Some(GAP), Some(3.0))),
        "ck-section-title" | "ck-kpi-label" | "ck-kpi-value" => Some((Some(1.0), Some(1.0))),
        "figcaption" | "ck-caption" => Some((Some(5.0), None)),
        "ul" | "ol" => Some((Some(if look.in_list { 3.0 } else { GAP }), None)),
        "li" => Some((Some(3.0), None)),
        "p" | "div" | "pre" | "hr" | "img" | "table" | "blockquote" | "dl" | "dd" | "figure" | "section"
        | "article" | "aside" | "header" | "footer" | "main" | "nav" | "center" | "details" | "ck-card"
        | "ck-card-meta" | "ck-card-body" | "ck-section-sub" | "ck-kpi" | "ck-callout" | "ck-figure" | "ck-stack"
        | "ck-row" | "ck-grid" | "ck-grid-2" | "ck-grid-3" | "ck-grid-4" => Some((None, None)),
        _ => None,
    };
    names(element).filter_map(margins).last().filter(|_| !has(element, "ck-chip"))
}
