//! The part of OMG IDL that ROS 2 generates: modules, structs, typedefs, constants and enums.

use std::{collections::HashMap, iter::Peekable, vec::IntoIter};

use super::{
    LONGEST_NAME,
    definitions::{Count, Definitions, Field, short_name},
};
use crate::Result;

/// Words and single marks, without comments, strings, directives, or the lines between a bag's definitions.
fn tokens(mut text: &str) -> Vec<&str> {
    let is_word = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | ':' | '.');
    let mut tokens = Vec::new();
    loop {
        text = text.trim_start();
        let Some(first) = text.chars().next() else { return tokens };
        let past = |mark: &str| text.find(mark).map_or(text.len(), |at| at + mark.len());
        let length = if ["//", "#", "==", "IDL: "].iter().any(|mark| text.starts_with(mark)) {
            past("\n")
        } else if text.starts_with("/*") {
            past("*/")
        } else if matches!(first, '"' | '\'') {
            let mut is_escaped = true;
            let closes = |letter: char| {
                let closes = letter == first && !is_escaped;
                is_escaped = letter == '\\' && !is_escaped;
                closes
            };
            text.find(closes).map_or(text.len(), |at| at + 1)
        } else {
            let length = text.find(|letter| !is_word(letter)).unwrap_or(text.len()).max(first.len_utf8());
            tokens.push(&text[..length]);
            length
        };
        text = &text[length..];
    }
}

struct Parser<'a> {
    tokens: Peekable<IntoIter<&'a str>>,
    /// Typedefs and enums, by their last names.
    aliases: HashMap<String, (String, Count)>,
    constants: HashMap<&'a str, usize>,
}

fn last_name(name: &str) -> &str {
    name.rsplit([':', '/']).next().unwrap_or(name)
}

fn within(outer: Count, inner: Count) -> Result<Count> {
    match (outer, inner) {
        (Count::One, count) | (count, Count::One) => Ok(count),
        (Count::Fixed(a), Count::Fixed(b)) => Ok(Count::Fixed(a.saturating_mul(b))),
        _ => Err("its IDL has a list of lists, which is not read".into()),
    }
}

impl<'a> Parser<'a> {
    /// Passes over annotations.
    fn next(&mut self) -> Option<&'a str> {
        while self.takes("@") {
            self.tokens.next();
            if self.takes("(") {
                self.until(")");
            }
        }
        self.tokens.next()
    }

    fn word(&mut self) -> Result<&'a str> {
        self.next().ok_or_else(|| "its IDL ends early".into())
    }

    fn takes(&mut self, token: &str) -> bool {
        self.tokens.next_if(|next| *next == token).is_some()
    }

    fn until(&mut self, end: &str) -> Vec<&'a str> {
        self.tokens.by_ref().take_while(|token| *token != end).collect()
    }

    /// A type that is not a sequence, by its name in a `.msg` file.
    fn simple(&mut self, first: &str) -> Result<(String, Count)> {
        let word = if first == "unsigned" { self.word()? } else { first };
        let sign = if first == "unsigned" { "u" } else { "" };
        let name = match word {
            "short" => format!("{sign}int16"),
            "long" => format!("{sign}int{}", if self.takes("long") { 64 } else { 32 }),
            "boolean" | "octet" => "uint8".into(),
            "wchar" => "uint16".into(),
            "float" => "float32".into(),
            "double" => "float64".into(),
            _ => {
                if self.takes("<") {
                    self.until(">");
                }
                return Ok(self.aliases.get(last_name(word)).cloned().unwrap_or((short_name(word), Count::One)));
            }
        };
        Ok((name, Count::One))
    }

    /// A type and the names that are given it, up to the semicolon.
    fn declaration(&mut self, first: &str) -> Result<Vec<Field>> {
        let is_sequence = first == "sequence" && self.takes("<");
        let first = if is_sequence { self.word()? } else { first };
        let (kind, mut shared) = self.simple(first)?;
        if is_sequence {
            self.until(">");
            shared = within(Count::Any, shared)?;
        }
        let mut fields = Vec::new();
        loop {
            let (name, mut count) = (self.word()?, shared);
            while self.takes("[") {
                let size = self.until("]").concat();
                let known = size.parse().ok().or_else(|| self.constants.get(last_name(&size)).copied());
                count = within(
                    Count::Fixed(known.ok_or_else(|| format!("its IDL has the unknown size {size:?}"))?),
                    count,
                )?;
            }
            fields.push(Field { name: name.into(), kind: kind.clone(), count });
            match self.word()? {
                "," => {}
                ";" => return Ok(fields),
                other => return Err(format!("its IDL has {other:?} after the field {name:?}")),
            }
        }
    }
}

pub(super) fn parse(text: &str) -> Result<Definitions> {
    let tokens = tokens(text);
    if tokens.iter().any(|token| token.len() > LONGEST_NAME) {
        return Err(format!("its IDL has a name that is longer than the limit of {LONGEST_NAME} bytes"));
    }
    let mut parser =
        Parser { tokens: tokens.into_iter().peekable(), aliases: HashMap::new(), constants: HashMap::new() };
    let (mut definitions, mut modules) = (Definitions::new(), Vec::new());
    while let Some(token) = parser.next() {
        match token {
            "module" => modules.push(parser.word()?),
            "}" => _ = modules.pop(),
            "{" | ";" => {}
            "const" => {
                if let [.., name, "=", value] = parser.until(";")[..] {
                    parser.constants.extend(value.parse().ok().map(|value| (name, value)));
                }
            }
            "enum" => {
                let name = parser.word()?;
                parser.aliases.insert(name.into(), ("uint32".into(), Count::One));
                parser.until("}");
            }
            "typedef" => {
                let first = parser.word()?;
                let fields = parser.declaration(first)?;
                parser.aliases.extend(fields.into_iter().map(|field| (field.name, (field.kind, field.count))));
            }
            "struct" => {
                let (name, mut fields) = (parser.word()?, Vec::new());
                if parser.takes("{") {
                    while let first = parser.word()?
                        && first != "}"
                    {
                        fields.extend(parser.declaration(first)?);
                    }
                    definitions
                        .insert(modules.first().map_or(name.into(), |package| format!("{package}/{name}")), fields);
                }
            }
            other => return Err(format!("its IDL has {other:?}, which is not read")),
        }
    }
    Ok(definitions)
}
