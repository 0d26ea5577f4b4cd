//! A board on a web page. It is there twice, as it lies and in one column, and the page's width chooses.

use std::{collections::HashMap, fmt::Write, ops::RangeInclusive, sync::LazyLock};

use canvas_model::Theme;
use canvas_widgets::{fonts, theme::Palette};
use egui::{FontFamily, Rangef};

use crate::{
    arrangement::Subject,
    fonts::FACES,
    press::Press,
    svg::{TEXT_RULE, group},
    vector::{
        definitions,
        markup::{Hex, Number, escaped},
    },
};

const PHONE_COLUMNS: u32 = 4;

const LAYOUT_RULES: &str = ".ac-board>svg{display:block;max-width:100%;height:auto;margin:0 auto}\
    .ac-board>.ac-narrow{display:none;width:100%;max-width:440px}.ac-board>.ac-pictures{position:absolute}\
    @media(max-width:700px){.ac-board>.ac-wide{display:none}.ac-board>.ac-narrow{display:block}}";

/// What [`web_style`]'s fonts hold: Latin, Greek, Cyrillic, punctuation and signs. A reader's own fonts draw the rest.
const WEB_LETTERS: [RangeInclusive<char>; 7] = [
    ' '..='\u{17f}',
    '\u{1a0}'..='\u{1b0}',
    '\u{218}'..='\u{21b}',
    '\u{384}'..='\u{3ce}',
    '\u{400}'..='\u{491}',
    '\u{1ea0}'..='\u{1ef9}',
    '\u{2010}'..='\u{2265}',
];

/// The CSS, with fonts, for a page that shows any [`web_body`](crate::web_body).
pub fn web_style() -> &'static str {
    static STYLE: LazyLock<String> = LazyLock::new(|| {
        let faces = FACES.all.iter().filter(|face| face.is_own && !face.is_icons).map(|face| {
            face.embedded(WEB_LETTERS.into_iter().flatten().filter(|letter| !face.is_tabular() || letter.is_ascii()))
        });
        format!("{LAYOUT_RULES}{TEXT_RULE}{}", faces.collect::<String>())
    });
    &STYLE
}

/// `recolor` is given each layout's columns and its cards' markup, and may change that.
fn board(subject: &Subject, press: &mut Press, mut recolor: impl FnMut(&mut Press, u32, &mut [String])) -> String {
    let columns = subject.placed.board.columns;
    let (both, only) = ([("ac-wide", columns), ("ac-narrow", PHONE_COLUMNS)], [("ac-only", columns)]);
    let (mut layouts, mut pictures) = (String::new(), Vec::new());
    for &(class, columns) in if columns > PHONE_COLUMNS { &both[..] } else { &only } {
        let (cards, size) = subject.arrange(press, columns);
        let mut groups: Vec<_> = cards.iter().map(|card| group(card, press.palette())).collect();
        recolor(press, columns, &mut groups);
        pictures.extend(cards.iter().flat_map(|card| card.drawing.pictures(Rangef::EVERYTHING)).cloned());
        let (width, height, groups) = (Number(size.x), Number(size.y), groups.concat());
        _ = write!(
            layouts,
            r#"<svg class="{class}" width="{width}" height="{height}" viewBox="0 0 {width} {height}">{groups}</svg>"#
        );
    }
    let pictures = definitions(pictures.iter());
    format!(
        r#"<div class="ac-board"><svg class="ac-pictures" width="0" height="0" aria-hidden="true">{pictures}</svg>{layouts}</div>"#
    )
}

pub fn fragment(subject: &Subject, theme: Theme) -> String {
    board(subject, &mut Press::new(theme), |_, _, _| {})
}

pub fn document(subject: &Subject) -> String {
    let (mut press, mut dark) = (Press::new(Theme::Light), DarkColors::default());
    let board = board(subject, &mut press, |press, columns, groups| {
        press.theme = Theme::Dark;
        for (light, card) in groups.iter_mut().zip(subject.arrange(press, columns).0) {
            *light = dark.marked(light, &group(&card, press.palette())).unwrap_or_else(|| light.clone());
        }
        press.theme = Theme::Light;
    });
    let (title, byline) = (subject.placed.title(), subject.byline());
    for (family, words) in [(fonts::strong(1.0).family, title), (FontFamily::Proportional, &byline)] {
        words.chars().for_each(|letter| _ = press.letters.take(&family, letter));
    }
    let page = |theme| {
        let Palette { panel, text, muted, .. } = *Palette::of(theme);
        format!("body{{background:{};color:{}}}header p{{color:{}}}", Hex(panel), Hex(text), Hex(muted))
    };
    let width = canvas_model::BoardLayout::width(subject.placed.board.columns.max(1)) - 32.0;
    format!(
        r#"<!doctype html>
<html>
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width,initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta name="referrer" content="no-referrer">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; font-src data:; style-src 'unsafe-inline'">
<meta name="generator" content="Agent Canvas">
<title>{title}</title>
<style>body{{margin:0;padding:28px 16px}}header{{max-width:{width}px;margin:0 auto 16px;overflow-wrap:anywhere}}
h1{{margin:0 0 6px;font-size:22px}}header p{{margin:0;font-size:13px;line-height:1.5}}@media(max-width:700px){{header{{max-width:440px}}}}
{light}{LAYOUT_RULES}{TEXT_RULE}
@media screen and (prefers-color-scheme:dark){{{dark_page}{dark}}}
{fonts}</style>
</head>
<body>
<header><h1 class="ac-strong">{title}</h1><p class="ac-proportional">{byline}</p></header>
<main>{board}</main>
</body>
</html>
"#,
        title = escaped(title),
        byline = escaped(&byline),
        light = page(Theme::Light),
        dark_page = page(Theme::Dark),
        dark = dark.rules,
        fonts = press.letters.embedded(),
    )
}

/// A card's two themes differ only in colours, so the page has the light markup, and rules that make it the dark.
#[derive(Default)]
struct DarkColors {
    numbers: HashMap<String, usize>,
    rules: String,
}

impl DarkColors {
    /// `light`, with a rule's number on each element that differs in `dark`. `None` if more than colours differ.
    fn marked(&mut self, light: &str, dark: &str) -> Option<String> {
        let (mut marked, mut others) = (String::with_capacity(light.len()), dark.split_inclusive('>'));
        for tag in light.split_inclusive('>') {
            let other = others.next()?;
            if tag == other {
                marked += tag;
                continue;
            }
            // Text has its quotes escaped, so these are names and values by turns.
            let [ours, theirs] = [tag, other].map(|tag| Vec::from_iter(tag.split('"')));
            let mut declarations = String::new();
            for (own, other) in ours.chunks(2).zip(theirs.chunks(2)).filter(|(own, other)| own != other) {
                let name = own[0].rsplit(' ').next()?.strip_suffix('=')?;
                let is_color = ["fill", "stroke", "stop-color"].contains(&name) || name.ends_with("-opacity");
                let value = other.get(1).filter(|_| is_color && own[0] == other[0])?;
                _ = write!(declarations, "{name}:{value};");
            }
            let next = self.numbers.len();
            let number = self.numbers.entry(declarations).or_insert_with_key(|declarations| {
                _ = write!(self.rules, r#"[data-d="{next}"]{{{declarations}}}"#);
                next
            });
            let (start, end) = tag.split_at(tag.rfind('"')? + 1);
            _ = write!(marked, r#"{start} data-d="{number}"{end}"#);
        }
        others.next().is_none().then_some(marked)
    }
}
