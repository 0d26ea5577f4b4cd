//! One field of a form: how it is declared, and what it accepts.

use jiff::civil::Date;
use serde_json::{Number, Value, json};

use crate::{
    cards::{Reader, fields},
    kinds::{
        controls::{Choices, LONGEST_ENTRY},
        readout::{self, digits, quoted, read_number, read_words},
    },
};

const MOST_OPTIONS: usize = 1000;

pub enum Input {
    Text,
    Lines,
    Password,
    Email,
    Url,
    Number { is_whole: bool },
    Date { first: Option<Date>, last: Option<Date> },
    Flag,
    Choice { choices: Choices, values: Vec<Value> },
}

pub struct Field {
    pub name: String,
    pub label: String,
    pub placeholder: String,
    pub help: String,
    pub input: Input,
    pub default: Value,
    pub is_required: bool,
    /// Of a number, of the length of a text, or of how many are chosen.
    min: Option<f64>,
    max: Option<f64>,
}

fn read_choice(spec: &Value, takes_many: bool, reader: &mut Reader) -> Result<Input, String> {
    let options = spec["options"].as_array().filter(|options| options.len() <= MOST_OPTIONS);
    let (mut labels, mut values) = (Vec::new(), Vec::new());
    for option in options.ok_or(format!("`options` must be a list of at most {MOST_OPTIONS}"))? {
        let option = if option.is_object() { option } else { &json!({ "value": option }) };
        let value = fields::first(option, &["value", "label", "name"]);
        if value.is_null() {
            return Err("each of `options` needs a `value` or a `label`".into());
        }
        labels.push(read_words(option, &["label", "name", "value"], reader));
        values.push(value.clone());
    }
    Ok(Input::Choice { choices: Choices::new(labels, takes_many), values })
}

fn read_date(spec: &Value, name: &str) -> Result<Option<Date>, String> {
    let date = (!spec[name].is_null()).then(|| fields::text(&spec[name]).parse());
    date.transpose().map_err(|_| format!("`{name}` must be a date, such as 2030-03-01"))
}

pub fn is_true(value: &Value) -> bool {
    *value == true || *value == "true" || *value == 1
}

/// The indices of the `values` that `entry` names. A default of "8" names the option 8.
pub fn chosen(values: &[Value], entry: &Value) -> Vec<usize> {
    let named = entry.as_array().map_or(std::slice::from_ref(entry), Vec::as_slice);
    let named: std::collections::HashSet<_> = named.iter().filter(|value| !value.is_null()).map(fields::text).collect();
    (0..values.len()).filter(|index| named.contains(&fields::text(&values[*index]))).collect()
}

impl Field {
    pub fn read(spec: &Value, reader: &mut Reader) -> Result<Self, String> {
        let spec = if spec.is_string() { &json!({ "name": spec }) } else { spec };
        let name = read_words(spec, &["name", "id", "key", "label"], reader);
        if name.is_empty() {
            return Err("`name` is missing".into());
        }
        let has_options = !spec["options"].is_null();
        let input = match fields::text(&spec["type"]).to_lowercase().as_str() {
            "select" | "radio" | "dropdown" => read_choice(spec, is_true(&spec["multiple"]), reader)?,
            "multiselect" => read_choice(spec, true, reader)?,
            "checkbox" if has_options => read_choice(spec, true, reader)?,
            _ if has_options => read_choice(spec, is_true(&spec["multiple"]), reader)?,
            "checkbox" | "boolean" | "bool" | "toggle" | "switch" => Input::Flag,
            "" | "text" | "string" | "search" | "tel" => Input::Text,
            "textarea" => Input::Lines,
            "password" => Input::Password,
            "email" => Input::Email,
            "url" => Input::Url,
            "number" | "float" | "range" => Input::Number { is_whole: false },
            "integer" | "int" => Input::Number { is_whole: true },
            "date" => Input::Date { first: read_date(spec, "min")?, last: read_date(spec, "max")? },
            _ => {
                reader.warn(format!("There is no field type {}, so it is a text field", quoted(&spec["type"])));
                Input::Text
            }
        };
        let limit = |name| if matches!(input, Input::Date { .. }) { Ok(None) } else { read_number(spec, &[name]) };
        let (min, max, default) = (limit("min")?, limit("max")?, fields::first(spec, &["default", "value"]).clone());
        if min.zip(max).is_some_and(|(min, max)| min > max) {
            return Err("`min` is more than `max`".into());
        } else if fields::text(&default).chars().count() > LONGEST_ENTRY {
            return Err(format!("`default` is longer than {LONGEST_ENTRY} characters"));
        } else if matches!(&input, Input::Choice { values, .. } if chosen(values, &default).is_empty())
            && ![Value::Null, json!(""), json!([])].contains(&default)
        {
            reader.warn(format!("The default {} is not one of its field's options", quoted(&default)));
        }
        let placeholder = match (read_words(spec, &["placeholder"], reader), &input) {
            (given, Input::Date { .. }) if given.is_empty() => "YYYY-MM-DD".into(),
            (given, _) => given,
        };
        let label = Some(read_words(spec, &["label"], reader)).filter(|label| !label.is_empty());
        let (label, help) = (label.unwrap_or_else(|| name.clone()), read_words(spec, &["help", "description"], reader));
        Ok(Self { name, label, placeholder, help, input, default, is_required: is_true(&spec["required"]), min, max })
    }

    /// What to submit for `entry`, if anything, or what to tell the person.
    pub fn check(&self, entry: &Value) -> Result<Option<Value>, String> {
        let text = fields::text(entry);
        let word = text.trim();
        let demand = |holds: bool, message: &str| if holds { Ok(()) } else { Err(message.to_owned()) };
        let value = match &self.input {
            Input::Flag => {
                return demand(is_true(entry) || !self.is_required, "Tick this to go on")
                    .map(|_| Some(is_true(entry).into()));
            }
            Input::Choice { choices, values } => {
                let chosen: Vec<_> = chosen(values, entry).into_iter().map(|index| values[index].clone()).collect();
                demand(!chosen.is_empty() || !self.is_required, "Choose an option")?;
                if !choices.takes_many {
                    return Ok(chosen.into_iter().next());
                }
                self.within(chosen.len() as f64, "Choose", "")?;
                chosen.into()
            }
            _ if word.is_empty() && self.is_required => return Err("Fill this in".into()),
            Input::Number { .. } if word.is_empty() => return Ok(None),
            _ if word.is_empty() => "".into(),
            Input::Number { is_whole } => {
                let word = word.replace('−', "-");
                let whole =
                    word.parse::<i64>().map(Number::from).or_else(|_| word.parse::<u64>().map(Number::from)).ok();
                let number = whole.or_else(|| Number::from_f64(word.parse().ok()?)).ok_or("Enter a number")?;
                demand(!is_whole || !number.is_f64(), "Enter a whole number")?;
                self.within(number.as_f64().unwrap_or_default(), "Enter", "")?;
                number.into()
            }
            Input::Date { first, last } => {
                let date: Date = word.parse().map_err(|_| "Enter a date as YYYY-MM-DD")?;
                first.map_or(Ok(()), |first| demand(date >= first, &format!("Enter {first} or later")))?;
                last.map_or(Ok(()), |last| demand(date <= last, &format!("Enter {last} or earlier")))?;
                date.to_string().into()
            }
            Input::Email | Input::Url => {
                let (between, message) = match self.input {
                    Input::Email => ("@", "Enter an email address"),
                    _ => ("://", "Enter a full address, such as https://example.com"),
                };
                let has_parts =
                    word.split_once(between).is_some_and(|(start, rest)| !start.is_empty() && !rest.is_empty());
                demand(has_parts && word.matches('@').count() < 2 && !word.contains(char::is_whitespace), message)?;
                word.into()
            }
            Input::Text | Input::Lines | Input::Password => {
                self.within(text.chars().count() as f64, "Enter", " characters")?;
                text.into()
            }
        };
        Ok(Some(value))
    }

    fn within(&self, amount: f64, verb: &str, unit: &str) -> Result<(), String> {
        match (self.min, self.max) {
            (Some(min), _) if amount < min => Err(format!("{verb} at least {}{unit}", digits(min))),
            (_, Some(max)) if amount > max => Err(format!("{verb} at most {}{unit}", digits(max))),
            _ => Ok(()),
        }
    }

    pub fn markdown(&self) -> String {
        let kind = match &self.input {
            Input::Text | Input::Lines => "text".into(),
            Input::Password => "password".into(),
            Input::Email => "email address".into(),
            Input::Url => "web address".into(),
            Input::Number { .. } => "number".into(),
            Input::Date { .. } => "date".into(),
            Input::Flag => "yes or no".into(),
            Input::Choice { choices, .. } => {
                format!("{} of {}", if choices.takes_many { "any" } else { "one" }, choices.labels.join(", "))
            }
        };
        let limit =
            |word: &str, limit: Option<f64>| limit.map(|limit| format!("{word} {}", digits(limit))).unwrap_or_default();
        let is_shown = !self.default.is_null() && !matches!(self.input, Input::Password);
        let default = if is_shown { format!("default {}", fields::text(&self.default)) } else { String::new() };
        let required = if self.is_required { "required" } else { "" };
        let notes = [&kind, required, &limit("at least", self.min), &limit("at most", self.max), &default, &self.help];
        readout::summary("", &self.label, None, &notes)
    }
}
