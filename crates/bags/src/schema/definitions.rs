//! ROS message definitions, as `.msg` text, linked into types.

use std::{collections::HashMap, sync::LazyLock};

use super::{LONGEST_NAME, Number, idl};
use crate::Result;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Type {
    Number(Number),
    Text,
    WideText,
    /// An index into [`Types`].
    Record(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Count {
    One,
    Fixed(usize),
    Any,
}

#[derive(Debug, Default, PartialEq)]
pub(super) struct Record {
    pub names: Vec<String>,
    pub fields: Vec<(Type, Count)>,
}

/// The first is the message's own.
pub(super) type Types = Vec<Record>;

/// A field whose type is still a name.
#[derive(Clone)]
pub(super) struct Field {
    pub name: String,
    pub kind: String,
    pub count: Count,
}

/// By `package/Name`.
pub(super) type Definitions = HashMap<String, Vec<Field>>;

/// The standard types as they are now, and as they were before the fields marked `+` were added.
static STANDARD: LazyLock<[Definitions; 2]> = LazyLock::new(|| {
    [true, false].map(|is_new| {
        let lines = include_str!("standard.txt").lines().filter(|line| !line.starts_with('#'));
        let record = |(name, fields): (&str, &str)| {
            let kept = fields.split(',').map(str::trim).filter(|field| is_new || !field.starts_with('+'));
            (name.into(), kept.filter_map(|field| parse_field(field.trim_start_matches('+')).ok()?).collect())
        };
        lines.filter_map(|line| line.split_once(':')).map(record).collect()
    })
});

/// `package/msg/Name` and `package::msg::Name` as `package/Name`.
pub(super) fn short_name(name: &str) -> String {
    let mut words =
        name[..name.floor_char_boundary(LONGEST_NAME)].trim().split(['/', ':']).filter(|word| !word.is_empty());
    let first = words.next().unwrap_or_default();
    words.next_back().map_or(first.into(), |last| format!("{first}/{last}"))
}

/// `None` for a constant, a comment or a blank line.
fn parse_field(line: &str) -> Result<Option<Field>> {
    let line = line.split('#').next().unwrap_or_default().trim();
    let misfit = || format!("the line {line:?} of its definition is not a field");
    if line.is_empty() {
        return Ok(None);
    }
    let (kind, rest) = line.split_once(char::is_whitespace).ok_or_else(misfit)?;
    let rest = rest.trim_start();
    let (name, rest) = rest.split_at(rest.find([' ', '\t', '=']).unwrap_or(rest.len()));
    if rest.trim_start().starts_with('=') {
        return Ok(None);
    }
    let (kind, count) = match kind.strip_suffix(']').and_then(|kind| kind.split_once('[')) {
        None => (kind, Count::One),
        Some((kind, size)) if size.is_empty() || size.starts_with("<=") => (kind, Count::Any),
        Some((kind, size)) => (kind, Count::Fixed(size.parse().map_err(|_| misfit())?)),
    };
    Ok(Some(Field { name: name.into(), kind: short_name(kind.split("<=").next().unwrap_or(kind)), count }))
}

/// A definition, then each that it depends on after a line of `=` and a line `MSG: name`.
fn parse(root: &str, text: &str) -> Result<Definitions> {
    let (mut records, mut parts) = (vec![(root.to_owned(), Vec::new())], 1);
    for line in text.trim_start_matches('\u{feff}').lines().map(str::trim).filter(|line| !line.starts_with("==")) {
        if let Some(name) = line.strip_prefix("MSG:") {
            records.push((short_name(name), Vec::new()));
        } else if line.starts_with("---") && records.len() == parts && parts < 3 {
            parts += 1;
            records.push((format!("{root}_Part{parts}"), Vec::new()));
        } else if let Some((_, fields)) =
            records.last_mut().filter(|_| !line.starts_with("SRV:") && !line.starts_with("ACTION:"))
        {
            fields.extend(parse_field(line)?);
        }
    }
    // For a service's events and an action's feedback, a bag holds the definition of the service or the action.
    let wrapper = match parts {
        1 => return Ok(records.into_iter().collect()),
        2 if root.ends_with("_Event") => {
            format!("service_msgs/ServiceEventInfo info, {root}_Part1[] request, {root}_Part2[] response")
        }
        3 if root.ends_with("_FeedbackMessage") => {
            format!("unique_identifier_msgs/UUID goal_id, {root}_Part3 feedback")
        }
        _ => return Err("it has the definition of a service or an action, rather than its own".into()),
    };
    records[0].0 = format!("{root}_Part1");
    records.push((root.into(), wrapper.split(',').filter_map(|field| parse_field(field).ok()?).collect()));
    Ok(records.into_iter().collect())
}

fn primitive(name: &str, is_ros1: bool) -> Option<Type> {
    Some(Type::Number(match name {
        "string" => return Some(Type::Text),
        "wstring" => return Some(Type::WideText),
        "byte" if is_ros1 => Number::I8,
        "bool" | "byte" | "char" | "uint8" => Number::U8,
        "int8" => Number::I8,
        "uint16" => Number::U16,
        "int16" => Number::I16,
        "uint32" => Number::U32,
        "int32" => Number::I32,
        "uint64" => Number::U64,
        "int64" => Number::I64,
        "float32" => Number::F32,
        "float64" => Number::F64,
        _ => return None,
    }))
}

/// The forms that the type `name` may have: as `text` defines it, and then, in case that is wrong, as the standard does.
/// What `text` leaves out is looked for among the standard types too.
pub(super) fn link(name: &str, language: &str, text: &str) -> Result<Vec<Types>> {
    let (root, is_ros1) = (short_name(name), language == "ros1msg");
    let own = match language {
        _ if text.trim().is_empty() && (!language.starts_with("ros") || STANDARD[0].contains_key(&root)) => {
            Ok(Definitions::new())
        }
        "ros2idl" | "omgidl" => idl::parse(text),
        _ => parse(&root, text),
    };
    let stated = own.and_then(|own| resolve(&root, &own, &STANDARD[0], is_ros1));
    let standard =
        STANDARD.iter().filter(|_| !is_ros1).map(|standard| resolve(&root, &Definitions::new(), standard, false));
    let mut forms: Vec<_> = standard.flatten().collect();
    match stated {
        Err(cause) if forms.is_empty() => return Err(cause),
        stated => _ = forms.splice(..0, stated),
    }
    forms.dedup();
    Ok(forms)
}

fn resolve(root: &str, own: &Definitions, standard: &Definitions, is_ros1: bool) -> Result<Types> {
    let find = |name: &str| own.get_key_value(name).or_else(|| standard.get_key_value(name));
    let lacking = |name: &str| format!("the log has no definition of {name}, which is not a standard type");
    // Writers leave out the package where the name alone is enough.
    let mut sorted: Vec<_> = own.keys().collect();
    sorted.sort();
    let by_last: HashMap<_, _> =
        sorted.into_iter().filter_map(|name| Some((name.rsplit('/').next()?, name.as_str()))).collect();
    let mut reached = vec![find(root).ok_or_else(|| lacking(root))?];
    let (mut indexes, mut types) = (HashMap::from([(reached[0].0, 0)]), Types::new());
    while let Some(&(name, fields)) = reached.get(types.len()) {
        let (package, mut record) = (name.split('/').next().unwrap_or_default(), Record::default());
        for Field { name, kind, count } in fields {
            let nested = || {
                let found = match kind.as_str() {
                    "time" => find("builtin_interfaces/Time"),
                    "duration" => find("builtin_interfaces/Duration"),
                    _ => find(&format!("{package}/{kind}")).or_else(|| find(kind)),
                };
                let found = found.or_else(|| find(by_last.get(kind.as_str())?));
                let found = found.or_else(|| find(&format!("std_msgs/{kind}"))).ok_or_else(|| lacking(kind))?;
                let index = *indexes.entry(found.0).or_insert(reached.len());
                reached.extend((index == reached.len()).then_some(found));
                Ok::<_, String>(Type::Record(index))
            };
            record.fields.push((primitive(kind, is_ros1).map_or_else(nested, Ok)?, *count));
            record.names.push(name.clone());
        }
        types.push(record);
    }
    Ok(types)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_standard_type_is_complete() {
        for name in STANDARD[0].keys() {
            link(name, "", "").unwrap();
        }
        assert_eq!(link("visualization_msgs/msg/MarkerArray", "", "").unwrap().len(), 2);
    }
}
