//! As much of Python's literals as heads a NumPy file.

use crate::error::{Result, ensure, fault, quote};

const MOST_DEPTH: usize = 16;

pub enum Literal<'a> {
    /// Escapes stay as they are written.
    Text(&'a str),
    /// A number, or a name such as `True`.
    Word(&'a str),
    /// A tuple, a list, or a dictionary's keys and values in turn.
    Items(Vec<Literal<'a>>),
}

impl<'a> Literal<'a> {
    pub fn parse(mut text: &'a str) -> Result<Self> {
        Self::take(&mut text, 0)
    }

    fn take(rest: &mut &'a str, depth: usize) -> Result<Self> {
        ensure!(depth <= MOST_DEPTH, "it is nested more than {MOST_DEPTH} deep");
        let text = rest.trim_start();
        match text.chars().next() {
            Some(mark @ ('\'' | '"')) => {
                let mut is_escaped = false;
                let is_end = |one: char| !std::mem::replace(&mut is_escaped, one == '\\') && one == mark;
                let end = text[1..].find(is_end).ok_or_else(|| fault!("a string does not end"))?;
                *rest = &text[end + 2..];
                Ok(Self::Text(&text[1..=end]))
            }
            Some('(' | '[' | '{') => {
                let mut items = Vec::new();
                *rest = &text[1..];
                loop {
                    *rest = rest.trim_start_matches(|one: char| one.is_whitespace() || ",:".contains(one));
                    if let Some(after) = rest.strip_prefix([')', ']', '}']) {
                        *rest = after;
                        return Ok(Self::Items(items));
                    }
                    items.push(Self::take(rest, depth + 1)?);
                }
            }
            Some(_) => {
                let word;
                (word, *rest) =
                    text.split_at(text.find(|one: char| !one.is_ascii_alphanumeric()).unwrap_or(text.len()));
                ensure!(!word.is_empty(), "{} is not a value", quote(text.trim_end()));
                Ok(Self::Word(word))
            }
            None => Err(fault!("it ends early")),
        }
    }

    pub fn items(&self) -> &[Self] {
        if let Self::Items(items) = self { items } else { &[] }
    }

    pub fn get(&self, key: &str) -> Result<&Self> {
        let pair = self.items().chunks_exact(2).find(|pair| matches!(pair[0], Self::Text(name) if name == key));
        pair.map(|pair| &pair[1]).ok_or_else(|| fault!("it has no {key:?}"))
    }

    /// Python 2 ends long integers with an L.
    pub fn shape(&self) -> Result<Vec<usize>> {
        let side =
            |item: &Self| if let Self::Word(word) = item { word.trim_end_matches('L').parse().ok() } else { None };
        let sides = if let Self::Items(items) = self { items } else { std::slice::from_ref(self) };
        sides.iter().map(side).collect::<Option<_>>().ok_or_else(|| fault!("a shape is not a tuple of counts"))
    }
}
