//! A log's entries, cut into lines that are each cheap to lay out.

use std::borrow::Cow;

use canvas_model::{Addition, Level};
use serde_json::Value;

use crate::{
    cards::{Reader, fields},
    kinds::rows::{
        LONGEST, Texts,
        items::{Item, List, is_date, moment},
    },
};

const ENTRIES: List = List {
    names: &["entries", "lines", "items", "logs"],
    options: &["maxLines", "max_lines", "autoFollow", "auto_follow"],
    item: r#"{"text": "Episode 14 reached its goal", "level": "info"}"#,
};

pub struct Line {
    /// Of its entry, on the entry's first line only.
    pub number: Option<usize>,
    pub level: Level,
}

#[derive(Default)]
pub struct Lines {
    pub all: Vec<Line>,
    /// Each line's time, and then its text.
    texts: Texts,
    pub entries: usize,
    pub has_levels: bool,
    /// All times start with one date, which is left out.
    is_one_day: bool,
    /// In letters.
    pub time_length: usize,
}

fn limit(data: &Value) -> Option<usize> {
    fields::number(fields::first(data, &["maxLines", "max_lines"]))
        .filter(|most| *most >= 1.0)
        .map(|most| most as usize)
}

pub fn append(data: &Value, added: Value) -> Result<Vec<Addition>, String> {
    Ok(vec![Addition { keep: limit(data), ..ENTRIES.append(data, added, |_| false)? }])
}

impl Lines {
    pub fn read(data: &Value, reader: &mut Reader) -> Result<Self, String> {
        let entries = ENTRIES.read(data, reader)?;
        let dropped = limit(data).map_or(0, |most| entries.len().saturating_sub(most));
        let mut lines = Self { entries: entries.len(), ..Self::default() };
        for (index, entry) in entries.iter().enumerate().skip(dropped) {
            let mut item = Item::new(entry);
            let time = item.take(&["time", "ts", "timestamp"], |time| Some(moment(time))).unwrap_or_default();
            let level = item.take(&["level", "severity"], fields::level).unwrap_or_default();
            let text = item.label(&["text", "message", "msg", "line"]);
            lines.add(index + 1, &time, level, &without_escapes(item.rest(text)));
        }
        let times = || (0..lines.all.len()).map(|index| lines.time(index)).filter(|time| !time.is_empty());
        let day = times().next().and_then(|time| time.split_once(' ')).filter(|(date, _)| is_date(date));
        lines.is_one_day =
            day.is_some_and(|(date, _)| times().all(|time| time.split_once(' ').unzip().0 == Some(date)));
        lines.time_length =
            (0..lines.all.len()).map(|index| lines.short_time(index).chars().count()).max().unwrap_or(0);
        Ok(lines)
    }

    fn add(&mut self, number: usize, time: &str, level: Level, text: &str) {
        self.has_levels |= !matches!(level, Level::Info | Level::Debug);
        let mut number = Some(number);
        for mut line in text.trim_end_matches(['\n', '\r']).split('\n') {
            loop {
                let (piece, rest) = line.split_at(line.floor_char_boundary(LONGEST));
                self.texts.push(if number.is_some() { time } else { "" });
                self.texts.push(piece.trim_end_matches('\r'));
                self.all.push(Line { number: number.take(), level });
                line = rest;
                if rest.is_empty() {
                    break;
                }
            }
        }
    }

    pub fn time(&self, index: usize) -> &str {
        self.texts.get(2 * index)
    }

    pub fn short_time(&self, index: usize) -> &str {
        let time = self.time(index);
        time.split_once(' ').filter(|_| self.is_one_day).map_or(time, |(_, time)| time.trim_end_matches(" UTC"))
    }

    pub fn text(&self, index: usize) -> &str {
        self.texts.get(2 * index + 1)
    }
}

/// Drops the codes with which a terminal program colours its output.
fn without_escapes(text: Cow<str>) -> Cow<str> {
    let Some((start, rest)) = text.split_once("\x1b[") else { return text };
    let after_code = |part| {
        let end = str::trim_start_matches(part, |letter: char| letter.is_ascii_digit() || ";?".contains(letter));
        end.strip_prefix(|letter: char| letter.is_ascii_alphabetic()).unwrap_or(part)
    };
    [start].into_iter().chain(rest.split("\x1b[").map(after_code)).collect::<String>().into()
}
