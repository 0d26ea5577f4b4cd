//! The sections that are lists: how their lines are drawn, clicked and written.

use std::borrow::Cow;

use canvas_digest::Glance;
use egui::{Color32, Rect, Ui, vec2};

use super::{
    Room,
    look::{self, BODY, SMALL},
};
use crate::{
    cards::{Stage, escaped, print},
    kinds::rows::{self, LINE, Row, Scroll, code, plain},
    text::{self, counted},
    theme::Palette,
};

const INDENT: f32 = 22.0;
const MOST_WRITTEN: usize = 5000;
/// Of prose that is not the chosen line's, in bytes.
pub const EXCERPT: usize = 200;

pub struct Listing<'a> {
    pub count: usize,
    /// About how tall a line is, in lines of text.
    pub lines_each: usize,
    pub follows_tail: bool,
    pub line: Box<dyn Fn(usize) -> Line<'a> + 'a>,
}

#[derive(Default)]
pub struct Line<'a> {
    /// The span that it stands for.
    pub item: usize,
    /// Above it, where it begins a group.
    pub head: String,
    pub title: Cow<'a, str>,
    pub aside: Cow<'a, str>,
    /// At the right.
    pub note: String,
    /// Where a bar starts and ends, from 0 to 1.
    pub bar: Option<[f32; 2]>,
    pub texts: Vec<Text<'a>>,
    /// Its prose is shown whole.
    pub is_open: bool,
}

pub enum Text<'a> {
    Facts(String),
    /// After a sign.
    Code(&'static str, &'a str),
    Prose(&'a str),
    Failure(&'a str),
}

pub fn excerpt(words: &str, bytes: usize) -> Cow<'_, str> {
    let shown = &words[..words.floor_char_boundary(bytes)];
    if shown.len() < words.len() { format!("{}…", shown.trim_end()).into() } else { words.into() }
}

/// Draws rows down the page, or scrolls them in `height` if there are more than `few`. Returns the clicked one.
pub fn bounded<'a>(
    (ui, stage): (&mut Ui, &mut Stage),
    [count, few]: [usize; 2],
    (height, follows_tail): (f32, bool),
    fill: impl Fn(usize, &mut Row<'a>),
) -> Option<usize> {
    if print::is_on(ui) {
        let bottom = rows::print(ui, ui.available_rect_before_wrap(), count, false, fill);
        ui.advance_cursor_after_rect(ui.cursor().with_max_x(ui.max_rect().right()).with_max_y(bottom));
        return None;
    } else if count <= few {
        return rows::whole(ui, count, fill);
    }
    let area = look::strip(ui, height);
    stage.remember(ui.id(), |scroll: &mut Scroll, stage| {
        scroll.follows_tail = follows_tail;
        scroll.show(ui, stage, area, count, fill)
    })
}

impl<'a> Listing<'a> {
    pub fn show(&self, ui: &mut Ui, stage: &mut Stage, glance: &Glance<'a>, room: Room) {
        let few =
            if room.is_its_own { 0 } else { (1.6 * room.height / (self.lines_each as f32 * LINE + 6.0)) as usize };
        let fill = |index, row: &mut Row<'a>| (self.line)(index).fill(row, glance);
        if let Some(index) = bounded((ui, stage), [self.count, few], (room.height, self.follows_tail), fill) {
            look::choose(stage, glance, Some((self.line)(index).item));
        }
    }

    pub fn markdown(&self) -> String {
        let mut page = String::new();
        for line in (0..self.count.min(MOST_WRITTEN)).map(&self.line) {
            if !line.head.is_empty() {
                page += &format!("\n**{}**\n\n", escaped(&line.head));
            }
            let facts = look::joined([Some(line.aside.into()), Some(line.note)]);
            page += &format!("- **{}** {}\n", escaped(&line.title), escaped(&facts));
            page.extend(line.texts.iter().map(|text| match text {
                Text::Facts(words) => format!("  - {}\n", escaped(words)),
                Text::Code(sign, words) => format!("  - {sign} {}\n", escaped(words)),
                Text::Prose(words) => format!("  - {}\n", escaped(&excerpt(words, rows::LONGEST))),
                Text::Failure(words) => format!("  - Failed: {}\n", escaped(&excerpt(words, rows::LONGEST))),
            }));
        }
        if self.count > MOST_WRITTEN {
            page += &format!("\n*{} left out.*\n", counted(self.count - MOST_WRITTEN, "more line"));
        }
        page.trim_start().into()
    }
}

impl<'a> Line<'a> {
    fn fill(self, row: &mut Row<'a>, glance: &Glance<'a>) {
        let Self { item, head, title, aside, note, bar, texts, is_open } = self;
        let (entry, palette, width) = (glance.entry(item), row.palette, row.width);
        let (is_chosen, color) = (glance.chosen == Some(item), look::color(entry, palette));
        row.clickable = true;
        row.shade = is_chosen.then(|| palette.accent.gamma_multiply(0.12));
        if head.is_empty() {
            row.pad(3.0);
        } else {
            row.pad(3.0 + LINE);
            let place = row.first_line(0.0..=width).translate(vec2(0.0, -LINE));
            row.name(place, head.clone());
            row.mark(move |painter, rect| {
                text::paint_line(painter, place.translate(rect.min.to_vec2()), &head, SMALL, palette.muted);
            });
        }
        row.icon(8.0, look::icon(entry), 13.0, color);
        let first = row.first_line(INDENT..=width);
        row.name(first, look::joined([title.to_string(), aside.to_string(), note.clone()].map(Some)));
        row.mark(move |painter, rect| {
            let whole = first.translate(rect.min.to_vec2());
            let mut free = look::paint_right(painter, whole, &note, egui::FontId::proportional(11.5), palette.muted);
            if let Some(bar) = bar {
                let right = free.right().min(whole.right() - 56.0);
                let track = Rect::from_x_y_ranges(right - width * 0.24..=right, egui::Rangef::point(free.center().y));
                paint_bar(painter, track.expand2(vec2(0.0, 2.0)), bar, color, palette);
                free.max.x = track.left() - 8.0;
            }
            free.min.x = text::paint_line(painter, free, &title, BODY, palette.text).right() + 8.0;
            if free.width() > 28.0 {
                text::paint_line(painter, free, &aside, SMALL, palette.muted);
            }
        });
        (row.height, row.padding) = (first.bottom() + 3.0, 3.0);
        let span = INDENT..=width;
        for text in texts {
            match text {
                Text::Facts(words) => row.note_below(span.clone(), words.into(), plain(11.5, palette.muted), false),
                Text::Code(sign, words) => {
                    row.note_below(span.clone(), format!("{sign} {words}").into(), code(palette.muted), false);
                }
                Text::Prose(words) if is_open || row.is_printed => {
                    row.words_below(span.clone(), words, plain(12.0, palette.text));
                }
                Text::Prose(words) => {
                    let words = excerpt(words, EXCERPT).split_whitespace().collect::<Vec<_>>().join(" ");
                    row.note_below(span.clone(), words.into(), plain(12.0, palette.muted), true);
                }
                Text::Failure(words) => {
                    row.note_below(span.clone(), excerpt(words, EXCERPT), plain(11.5, palette.bad), false);
                }
            }
        }
    }
}

fn paint_bar(painter: &egui::Painter, track: Rect, bar: [f32; 2], color: Color32, palette: &Palette) {
    let [from, to] = bar.map(|share| track.left() + (track.width() - 2.0) * share.clamp(0.0, 1.0));
    painter.rect_filled(track, 2, palette.raised);
    painter.rect_filled(track.with_min_x(from).with_max_x(to.max(from) + 2.0), 2, color);
}
