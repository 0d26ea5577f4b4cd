//! Action lists: `{"episode id": [1, 2, 0]}`.

use std::path::Path;

use serde_json::Value;

use crate::{Action, SimError, text};

/// Each episode's id and actions, in the file's order.
pub fn read(path: &Path) -> Result<Vec<(String, Vec<Action>)>, SimError> {
    let Value::Object(lists) = text::read_json(path)? else {
        return Err(SimError::new(path, r#"expected an object of action lists, such as {"0": [1, 2, 0]}"#));
    };
    if lists.is_empty() {
        return Err(SimError::new(path, "the file names no episodes"));
    }
    let parsed = lists.into_iter().map(|(id, list)| match parse_list(&list) {
        Ok(actions) => Ok((id, actions)),
        Err(cause) => Err(SimError::new(path, format_args!("episode {id:?}: {cause}"))),
    });
    parsed.collect()
}

fn parse_list(list: &Value) -> Result<Vec<Action>, String> {
    let list = list.as_array().ok_or("expected a list of actions")?;
    let numbered = list.iter().zip(1..).map(|(value, number)| match parse(value) {
        Some(Action::Stop) if number < list.len() => {
            Err(format!("action {number} of {} is stop, which ends the episode", list.len()))
        }
        Some(action) => Ok(action),
        None => {
            let known = Action::ALL.map(|action| format!("{} {}", action as u8, action.name())).join(", ");
            Err(format!("action {number} is {:.40}; the actions are {known}", value.to_string()))
        }
    });
    numbered.collect()
}

fn parse(value: &Value) -> Option<Action> {
    Action::ALL.into_iter().find(|&action| match value {
        Value::String(name) => name.eq_ignore_ascii_case(action.name()),
        _ => value.as_f64() == Some(f64::from(action as u8)),
    })
}
