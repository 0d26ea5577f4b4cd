//! Rewrites markup as balanced HTML of bounded depth, because an HTML parser takes quadratic time over deep
//! nesting and swallows prose such as `Vec<String>`. Safety does not rest on this: `sanitise` comes after.

use std::collections::{BTreeSet, HashSet};

use canvas_model::limits::NESTING;

use super::sanitise::{self, TAGS};
use crate::cards::Reader;

const MOST_ATTRIBUTES: usize = 24;
const VOID: &[&str] = &["br", "hr", "img", "input"];
/// These go with all that is in them.
const REMOVED: &[&str] = &["script", "style", "template", "title", "svg", "iframe", "object"];
/// These say nothing that a card shows.
const IGNORED: &[&str] = &["html", "head", "body", "meta", "colgroup", "col", "wbr"];

struct Tag<'a> {
    name: &'a str,
    closes: bool,
    attributes: Vec<(&'a str, &'a str)>,
}

pub struct Tidy<'a> {
    html: String,
    open: Vec<&'static str>,
    /// How many elements are open beyond the deepest.
    flattened: usize,
    /// The names that the source has an end tag for.
    ended: HashSet<&'a str>,
    /// Angle brackets are text unless they are clearly markup.
    is_prose: bool,
    /// The element that is being removed.
    removing: Option<&'static str>,
    problems: BTreeSet<String>,
}

impl<'a> Tidy<'a> {
    pub fn new(source: &'a str, is_prose: bool) -> Self {
        let ended = source.split("</").skip(1).map(name_at).collect();
        let (html, open, problems) = Default::default();
        Self { html, open, flattened: 0, ended, is_prose, removing: None, problems }
    }

    pub fn finish(self, reader: &mut Reader) -> String {
        self.problems.into_iter().for_each(|problem| reader.warn(problem));
        sanitise::clean(&self.html)
    }

    pub fn text(&mut self, text: &str) {
        if self.removing.is_none() {
            self.html += &text.replace('&', "&amp;").replace('<', "&lt;");
        }
    }

    /// The values are as HTML writes them, with entities.
    pub fn open(&mut self, name: &'static str, attributes: &[(&str, &str)]) {
        let ends: &[&[&str]] = match name {
            "li" => &[&["p"], &["li"]],
            "dt" | "dd" => &[&["p"], &["dt", "dd"]],
            "td" | "th" => &[&["p"], &["td", "th"]],
            "tr" => &[&["p"], &["td", "th"], &["tr"]],
            "p" => &[&["p"]],
            _ => &[],
        };
        for names in ends {
            if let Some(last) = self.open.last().filter(|last| names.contains(last) && self.flattened == 0) {
                self.close(last);
            }
        }
        if !VOID.contains(&name) {
            if self.open.len() >= NESTING {
                self.flattened += 1;
                self.html.push(' ');
                return self.note(format!("What is nested more than {NESTING} deep is drawn as plain text"));
            }
            self.open.push(name);
        }
        self.html.extend(["<", name]);
        for (key, value) in attributes {
            // `Reader::image` has its own rules for addresses, and a refusal is shown in place.
            let key = if name == "img" && key.eq_ignore_ascii_case("src") { "data-src" } else { key };
            self.html.extend([" ", key, "=\"", &value.replace('"', "&quot;"), "\""]);
        }
        self.html.push('>');
    }

    pub fn close(&mut self, name: &str) {
        if self.flattened > 0 {
            self.flattened -= 1;
        } else if let Some(depth) = self.open.iter().rposition(|open| *open == name) {
            self.html.extend(self.open.drain(depth..).rev().flat_map(|name| ["</", name, ">"]));
        }
    }

    pub fn markup(&mut self, mut rest: &str) {
        while let Some(start) = rest.find('<') {
            self.characters(&rest[..start]);
            rest = &rest[start..];
            let length = if rest.starts_with("<!--") {
                rest.find("-->").map_or_else(|| self.characters(rest), |end| end + 3)
            } else if rest.get(..9).is_some_and(|start| start.eq_ignore_ascii_case("<!doctype")) {
                rest.find('>').map_or_else(|| self.characters(rest), |end| end + 1)
            } else if self.removing.is_some() && !rest.starts_with("</") {
                1
            } else {
                match scan(rest) {
                    (Some(tag), length) if self.take(&tag) => length,
                    (_, length) => self.characters(&rest[..length]),
                }
            };
            rest = &rest[length..];
        }
        self.characters(rest);
    }

    /// Text that may have entities. Returns its length.
    fn characters(&mut self, text: &str) -> usize {
        if self.removing.is_none() {
            self.html += &text.replace('<', "&lt;");
        }
        text.len()
    }

    /// Returns whether it was markup.
    fn take(&mut self, tag: &Tag) -> bool {
        let among = |names: &[&'static str]| names.iter().copied().find(|name| name.eq_ignore_ascii_case(tag.name));
        if let Some(removing) = self.removing {
            self.removing = (!tag.name.eq_ignore_ascii_case(removing)).then_some(removing);
            return true;
        }
        let is_ended = self.ended.contains(tag.name);
        let is_clear = is_ended || tag.attributes.iter().any(|(_, value)| !value.is_empty());
        let may_be_bare = !self.is_prose || ["br", "hr", "li", "tr", "td", "th"].contains(&tag.name);
        if let Some(name) = among(TAGS).filter(|name| *name != "input" && (is_clear || may_be_bare)) {
            if tag.closes {
                self.close(name);
            } else {
                tag.attributes.iter().filter_map(sanitise::objection).for_each(|problem| self.note(problem));
                self.open(name, &tag.attributes);
            }
        } else if let Some(name) = among(REMOVED).filter(|_| is_ended && !tag.closes) {
            self.removing = Some(name);
            if name != "title" {
                self.note(format!("<{name}> was removed: for scripts, styles or SVG, use an embed"));
            }
        } else if among(IGNORED).is_some() {
            return is_clear || !self.is_prose;
        } else if is_clear {
            self.note(format!("<{:.40}> is not drawn, only the text in it", tag.name));
        } else {
            return false;
        }
        true
    }

    pub fn note(&mut self, problem: String) {
        if self.problems.len() < 5 {
            self.problems.insert(problem);
        }
    }
}

fn name_at(text: &str) -> &str {
    &text[..text.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-').unwrap_or(text.len())]
}

/// The tag that `text` starts with, if it is one, and how many bytes were looked at. None is looked at twice.
fn scan(text: &str) -> (Option<Tag<'_>>, usize) {
    let closes = text.starts_with("</");
    let mut rest = &text[1 + usize::from(closes)..];
    let mut tag = Tag { name: name_at(rest), closes, attributes: Vec::new() };
    rest = &rest[tag.name.len()..];
    let is_gap = |letter: char| letter.is_ascii_whitespace() || letter == '/';
    let is_named = tag.name.starts_with(|letter: char| letter.is_ascii_alphabetic());
    if !is_named || !rest.starts_with(|letter| is_gap(letter) || letter == '>') {
        return (None, text.len() - rest.len());
    }
    loop {
        rest = rest.trim_start_matches(is_gap);
        if rest.starts_with('>') {
            return (Some(tag), text.len() - rest.len() + 1);
        }
        let ends_key = |letter| is_gap(letter) || "<>=\"'".contains(letter);
        let (key, after) = rest.split_at(rest.find(ends_key).unwrap_or(rest.len()));
        if key.is_empty() {
            return (None, text.len() - rest.len());
        }
        let value;
        (value, rest) = match after.trim_ascii_start().strip_prefix('=').map(str::trim_ascii_start) {
            Some(quoted) if quoted.starts_with(['"', '\'']) => quoted[1..].split_once(&quoted[..1]).unwrap_or_default(),
            Some(bare) => bare.split_at(bare.find([' ', '\t', '\n', '\r', '<', '>']).unwrap_or(bare.len())),
            None => ("", after),
        };
        if tag.attributes.len() < MOST_ATTRIBUTES {
            tag.attributes.push((key, value));
        }
    }
}
