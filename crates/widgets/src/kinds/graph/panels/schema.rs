//! Which control a setting's JSON Schema asks for, and how its value is typed.

use canvas_graph::Json;

pub enum Control<'a> {
    Tick,
    Choice(Vec<&'a Json>),
    /// Of objects, each with this schema.
    List(&'a Json),
    Typed(Notation),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Notation {
    Line,
    Lines,
    Integer,
    Number,
    Json,
}

/// What may also be null is described by its other half.
fn essence(schema: &Json) -> &Json {
    let options = schema.get("anyOf").and_then(Json::as_array).map_or(&[][..], Vec::as_slice);
    let real: Vec<_> = options.iter().filter(|option| option["type"] != "null").collect();
    if let [only] = real[..] { only } else { schema }
}

fn options(schema: &Json) -> Option<Vec<&Json>> {
    let alternatives = || {
        let each = schema
            .get("oneOf")?
            .as_array()?
            .iter()
            .map(|one| one.get("const").map(|only| vec![only]).or_else(|| options(one)));
        each.collect::<Option<Vec<_>>>().map(|all| all.concat())
    };
    schema
        .get("enum")
        .and_then(Json::as_array)
        .map(|all| all.iter().filter(|one| !one.is_null()).collect())
        .or_else(alternatives)
}

impl<'a> Control<'a> {
    /// A setting that has no schema is shown by the value that it has.
    pub fn of(schema: &'a Json, value: &Json) -> Self {
        let own = essence(schema);
        if let Some(options) = options(own) {
            return Self::Choice(options);
        }
        let names = own["type"].as_array().map_or(std::slice::from_ref(&own["type"]), Vec::as_slice);
        let names: Vec<_> = names.iter().filter_map(Json::as_str).filter(|name| *name != "null").collect();
        let is_tall = [schema, own].iter().any(|one| one["format"] == "multiline")
            || value.as_str().is_some_and(|text| text.contains('\n'));
        match (&names[..], value) {
            (["boolean"], _) | ([], Json::Bool(_)) => Self::Tick,
            (["string"], _) | ([], Json::String(_)) => {
                Self::Typed(if is_tall { Notation::Lines } else { Notation::Line })
            }
            (["integer"], _) => Self::Typed(Notation::Integer),
            (["number"], _) => Self::Typed(Notation::Number),
            (["array"], Json::Null | Json::Array(_)) if own["items"]["properties"].is_object() => {
                Self::List(&own["items"])
            }
            _ => Self::Typed(Notation::Json),
        }
    }
}

impl Notation {
    pub fn write(self, value: &Json) -> String {
        match value {
            Json::Null => String::new(),
            Json::String(text) if self != Self::Json => text.clone(),
            // A default that was an f32 has more digits than it means.
            Json::Number(number)
                if number.as_f64().is_some_and(|wide| number.is_f64() && f64::from(wide as f32) == wide) =>
            {
                (number.as_f64().unwrap_or_default() as f32).to_string()
            }
            _ => value.to_string(),
        }
    }

    /// Nothing typed is null, which gives a setting its default again.
    pub fn read(self, typed: &str, schema: &Json) -> Result<Json, String> {
        let value = match self {
            Self::Line | Self::Lines => return Ok(typed.into()),
            _ if typed.trim().is_empty() => return Ok(Json::Null),
            Self::Integer => typed
                .trim()
                .parse::<serde_json::Number>()
                .ok()
                .filter(|number| !number.is_f64())
                .ok_or("must be a whole number")?
                .into(),
            Self::Number => {
                typed.trim().parse().ok().and_then(serde_json::Number::from_f64).ok_or("must be a number")?.into()
            }
            Self::Json if !typed.trim_start().starts_with(['[', '{', '"']) => {
                serde_json::from_str(typed).unwrap_or_else(|_| typed.into())
            }
            Self::Json => serde_json::from_str(typed).map_err(|error| format!("is not valid JSON: {error}"))?,
        };
        let bound = |name| essence(schema)[name].as_f64().zip(Json::as_f64(&value));
        match (bound("minimum"), bound("maximum")) {
            (Some((least, number)), _) if number < least => Err(format!("must be at least {least}")),
            (_, Some((most, number))) if number > most => Err(format!("must be at most {most}")),
            _ => Ok(value),
        }
    }
}

/// `maxTokens` and `max_tokens` read "Max tokens".
pub fn caption(name: &str, schema: &Json) -> String {
    let is_camel = name.starts_with(char::is_lowercase);
    let spaced = |letter: char| {
        if is_camel && letter.is_ascii_uppercase() { vec!['_', letter.to_ascii_lowercase()] } else { vec![letter] }
    };
    schema["title"]
        .as_str()
        .map_or_else(|| crate::text::caption(&String::from_iter(name.chars().flat_map(spaced))), Into::into)
}
