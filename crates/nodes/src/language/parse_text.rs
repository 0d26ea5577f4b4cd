use std::ops::Range;

use anyhow::{Context, Result};
use canvas_graph::{Firing, Json, NodeType, Port, Registry, Value, Wire};
use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::CATEGORY;
use crate::glue::pick::pick;

/// How many opening braces are tried as the start of a reply's JSON.
const MOST_BRACES: usize = 64;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Mode {
    Choice,
    Regex,
    JsonField,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Scan {
    LastLineFirst,
    FullText,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {
    mode: Mode,
    /// With commas between. The first that the text holds, in any case, is chosen.
    choices: String,
    /// A regular expression, whose first group is the value. It has no look-around or backreferences.
    pattern: String,
    /// Such as plan.next_step.
    json_key: String,
    /// Where choices are looked for.
    scan: Scan,
    /// The value when nothing is found.
    default: String,
}

impl Default for Settings {
    fn default() -> Self {
        let (pattern, json_key, default) = Default::default();
        let choices = "STOP,FORWARD,LEFT,RIGHT".into();
        Self { mode: Mode::Choice, choices, pattern, json_key, scan: Scan::LastLineFirst, default }
    }
}

/// A value, and the part of the text that it takes up.
type Found = (String, Option<Range<usize>>);

struct Parser {
    settings: Settings,
    choices: Vec<(String, Regex)>,
    pattern: Option<Regex>,
}

pub fn add(registry: &mut Registry) {
    let node_type = NodeType::new("textParse", "Parse text", CATEGORY, "Finds a keyword, a pattern or a JSON field.")
        .input(Port::new("text", Wire::TEXT).required())
        .output(Port::new("value", Wire::TEXT).about("What was found."))
        .output(Port::new("index", Wire::DISCRETE_ACTION).about("Its place among the choices, from 0, or else −1."))
        .output(Port::new("rest", Wire::TEXT).about("The text without it."))
        .settings::<Settings>();
    registry.add(node_type, |setup| {
        let parser = Parser::new(setup.settings()?)?;
        Ok(move |firing: &mut Firing| {
            let text = firing.input("text").and_then(Value::as_text).unwrap_or_default();
            let (value, range) = parser.find(text).unwrap_or_else(|| (parser.settings.default.clone(), None));
            let index = parser.choices.iter().position(|(choice, _)| *choice == value);
            let rest = range.map_or(text.into(), |at| [&text[..at.start], &text[at.end..]].concat().trim().to_owned());
            firing.output("value", value);
            firing.output("index", index.map_or(-1, |index| index as i64));
            firing.output("rest", rest);
            Ok(())
        })
    });
}

pub(super) fn any_case(pattern: &str) -> Result<Regex> {
    let built = RegexBuilder::new(pattern).case_insensitive(true).dot_matches_new_line(true).build();
    // The library draws the place over several lines, and ends with the cause.
    built.map_err(|error| anyhow::anyhow!("{}", error.to_string().lines().last().unwrap_or_default()))
}

impl Parser {
    fn new(settings: Settings) -> Result<Self> {
        let listed = settings.choices.split(',').map(str::trim);
        let listed = listed.filter(|choice| !choice.is_empty() && settings.mode == Mode::Choice);
        let choices =
            listed.map(|choice| Ok((choice.into(), any_case(&regex::escape(choice))?))).collect::<Result<_>>()?;
        let is_used = settings.mode == Mode::Regex && !settings.pattern.is_empty();
        let pattern = is_used.then(|| any_case(&settings.pattern)).transpose().context("setting pattern")?;
        Ok(Self { settings, choices, pattern })
    }

    fn find(&self, text: &str) -> Option<Found> {
        match self.settings.mode {
            Mode::Choice => {
                let last_line = text.trim_end().lines().last().filter(|_| self.settings.scan == Scan::LastLineFirst);
                let held = |part| self.choices.iter().find(|(_, choice)| choice.is_match(part));
                let (choice, pattern) = last_line.and_then(held).or_else(|| held(text))?;
                Some((choice.clone(), pattern.find(text).map(|found| found.range())))
            }
            Mode::Regex => {
                let groups = self.pattern.as_ref()?.captures(text)?;
                let value = groups.get(usize::from(groups.len() > 1)).map_or("", |group| group.as_str());
                Some((value.into(), groups.get(0).map(|whole| whole.range())))
            }
            Mode::JsonField => text.match_indices('{').take(MOST_BRACES).find_map(|(at, _)| {
                let object = serde_json::Deserializer::from_str(&text[at..]).into_iter::<Json>().next()?.ok()?;
                let field = pick(&object.into(), &self.settings.json_key).ok().filter(|field| !field.is_null())?;
                Some((field.as_text().map_or_else(|| field.to_json().to_string(), Into::into), None))
            }),
        }
    }
}
