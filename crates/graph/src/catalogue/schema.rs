//! The part of JSON Schema that settings use.

use crate::{Json, Wire};

/// A whole number that was written with a point, as some programs write them all.
pub(crate) fn as_whole(value: &Json) -> Option<Json> {
    let number = value.as_f64().filter(|number| value.is_f64() && number.fract() == 0.0 && number.abs() < 1e15)?;
    Some((number as i64).into())
}

/// The value, with no point in any number that must be whole.
pub(crate) fn tidied(value: &Json, schema: &Json) -> Json {
    match value {
        Json::Array(items) => items.iter().map(|item| tidied(item, &schema["items"])).collect(),
        Json::Object(fields) => Json::Object(
            fields.iter().map(|(name, field)| (name.clone(), tidied(field, &schema["properties"][name]))).collect(),
        ),
        _ => as_whole(value)
            .filter(|_| list(schema, "type").iter().any(|kind| kind == "integer"))
            .unwrap_or_else(|| value.clone()),
    }
}

fn is_of(value: &Json, kind: &str) -> bool {
    match kind {
        "null" => value.is_null(),
        "boolean" => value.is_boolean(),
        "integer" => value.is_i64() || value.is_u64() || as_whole(value).is_some(),
        "number" => value.is_number(),
        "string" => value.is_string(),
        "array" => value.is_array(),
        "object" => value.is_object(),
        _ => true,
    }
}

fn in_words(kind: &str) -> &str {
    match kind {
        "boolean" => "true or false",
        "integer" => "a whole number",
        "number" => "a number",
        "string" => "text",
        "array" => "a list",
        "object" => "an object",
        other => other,
    }
}

fn list<'a>(schema: &'a Json, key: &str) -> &'a [Json] {
    schema.get(key).map_or(&[], |found| found.as_array().map_or(std::slice::from_ref(found), Vec::as_slice))
}

pub(crate) fn required(schema: &Json) -> impl Iterator<Item = &str> {
    list(schema, "required").iter().filter_map(Json::as_str)
}

/// Why the value does not fit, as what follows the setting's name in a sentence.
pub(crate) fn fits(value: &Json, schema: &Json) -> Result<(), String> {
    let shown = || format!("{:.60}", value.to_string());
    if let Some(name) = value.as_str().filter(|_| schema["format"] == "wire") {
        return name.parse::<Wire>().map(drop).map_err(|cause| format!("is wrong: {cause}"));
    }
    let kinds = || list(schema, "type").iter().filter_map(Json::as_str);
    if kinds().next().is_some() && !kinds().any(|kind| is_of(value, kind)) {
        let wanted: Vec<_> = kinds().filter(|kind| *kind != "null").map(in_words).collect();
        return Err(format!("must be {}, not {}", wanted.join(" or "), shown()));
    }
    let options: Vec<_> = list(schema, "oneOf").iter().chain(list(schema, "anyOf")).collect();
    let named = options.iter().copied().chain([schema]);
    let choices: Vec<_> = named.flat_map(|option| list(option, "enum").iter().chain(option.get("const"))).collect();
    let not_a_choice = || {
        let names: Vec<_> =
            choices.iter().filter(|choice| !choice.is_null()).map(|choice| choice.to_string()).collect();
        format!("must be one of {}, not {}", names.join(", "), shown())
    };
    if let Some(first) = options.first() {
        if !options.iter().any(|option| fits(value, option).is_ok()) {
            return if choices.is_empty() || first["format"] == "wire" {
                fits(value, first)
            } else {
                Err(not_a_choice())
            };
        }
    } else if !choices.is_empty() && !choices.contains(&value) {
        return Err(not_a_choice());
    }

    let bounds = |number: f64, keys: [&str; 2], unit: &str| {
        let [least, most] = keys.map(|key| schema[key].as_f64());
        match (least.filter(|least| number < *least), most.filter(|most| number > *most)) {
            (Some(least), _) => Err(format!("must be at least {least}{unit}, not {number}")),
            (_, Some(most)) => Err(format!("must be at most {most}{unit}, not {number}")),
            _ => Ok(()),
        }
    };
    match value {
        Json::Number(number) => bounds(number.as_f64().unwrap_or_default(), ["minimum", "maximum"], ""),
        Json::Array(items) => {
            bounds(items.len() as f64, ["minItems", "maxItems"], " long")?;
            items.iter().enumerate().try_for_each(|(at, item)| {
                let of_item = list(schema, "prefixItems").get(at).unwrap_or(&schema["items"]);
                fits(item, of_item).map_err(|cause| format!("has an item {} that {cause}", at + 1))
            })
        }
        Json::Object(fields) => {
            if let Some(name) = required(schema).find(|name| !fields.contains_key(*name)) {
                return Err(format!("lacks \"{name}\""));
            }
            fields.iter().try_for_each(|(name, field)| {
                let of_field = schema["properties"].get(name).unwrap_or(&schema["additionalProperties"]);
                fits(field, of_field).map_err(|cause| format!("has \"{name:.60}\", which {cause}"))
            })
        }
        _ => Ok(()),
    }
}
