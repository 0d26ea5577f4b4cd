//! The numbers in any message, as layers named `topic/field.part[0]`.

use std::collections::{BTreeSet, HashMap};

use canvas_model::{LayerData, LayerKey, LayerKind, LayerSpec, Mode, Style, limits};

use crate::{
    Result,
    clock::{Clock, Pace},
    piece::Rows,
    schema::{Number, Value},
    storage::Message,
    topic::{Role, Topic},
    warnings::Warnings,
};

/// Longer arrays are data rather than fields. Their items are not listed, but can be asked for.
const MOST_NUMBERS: usize = 64;
const MOST_RECORDS: usize = 16;
const MOST_OF_A_TOPIC: usize = 1024;
const MOST_OF_A_LOG: usize = 16_384;
/// A topic's first messages are looked through for new fields, and then one in so many.
const FIRST_LOOKS: usize = 16;
const LOOK_EVERY: usize = 61;
/// A larger message is looked through only if it is its topic's first.
const LARGEST_LOOKED_AT: usize = 64 << 10;
/// A topic with no more fields than this is charted unasked, up to so many of them, and so many in all.
const SMALL_TOPIC: usize = 12;
const CHARTED_OF_A_TOPIC: usize = 3;
const CHARTED: usize = 4;
const DULL_TOPICS: [&str; 3] = ["clock", "parameter_events", "statistics"];

/// A record's list that names the items of its other lists.
const NAMES: [&str; 2] = ["name", "joint_names"];

/// What an array's item is called, by the `names` beside the array or by its own.
fn label<'a>(names: &'a Value, array: &'a Value, index: usize) -> Option<&'a str> {
    let names = Some(names).filter(|names| names.count() == array.count());
    let own = || Some(array.items().get(index)?.any(&["child_frame_id", "name"]));
    Some(names.and_then(|names| names.items().get(index)).or_else(own)?.text()).filter(|name| !name.is_empty())
}

/// Calls `each` with the path and the value of each number that is worth listing.
fn visit(names: &Value, value: &Value, path: &mut String, each: &mut dyn FnMut(&str, f64)) {
    let length = path.len();
    if let Value::Number(number) = value {
        each(path, *number);
    }
    let is_listed =
        |name: &str| !matches!(name, "header" | "stamp" | "timestamp") && length + name.len() < limits::PATH_BYTES;
    let own_names = value.any(&NAMES);
    for (name, field) in value.fields().filter(|(name, field)| is_listed(name) || matches!(field, Value::Number(_))) {
        path.extend([if path.ends_with('/') { "" } else { "." }, name]);
        visit(own_names, field, path, each);
        path.truncate(length);
    }
    let most = match value {
        _ if value.count() == 0 => return,
        _ if label(names, value, 0).is_some() => MOST_OF_A_TOPIC,
        Value::Packed { number: Number::U8, .. } => MOST_RECORDS,
        _ if value.number_at(0).is_some() => MOST_NUMBERS,
        _ => MOST_RECORDS,
    };
    for index in (0..value.count()).filter(|_| value.count() <= most && length < limits::PATH_BYTES) {
        path.extend(["[", &label(names, value, index).map_or_else(|| index.to_string(), String::from), "]"]);
        match value.number_at(index) {
            Some(number) => each(path, number),
            None => visit(&Value::Missing, &value.items()[index], path, each),
        }
        path.truncate(length);
    }
}

/// The number at `path`. Names may hold dots and brackets themselves, so they are matched rather than split off.
fn find(names: &Value, value: &Value, path: &str) -> Option<f64> {
    if path.is_empty() {
        return if let Value::Number(number) = value { Some(*number) } else { None };
    }
    if let Value::Record(..) = value {
        let (path, names) = (path.strip_prefix('.').unwrap_or(path), value.any(&NAMES));
        return value.fields().find_map(|(name, field)| find(names, field, path.strip_prefix(name.as_str())?));
    }
    let path = path.strip_prefix('[')?;
    let named = |index| Some((index, path.strip_prefix(label(names, value, index)?)?.strip_prefix(']')?));
    let numbered = || path.split_once(']').and_then(|(index, rest)| Some((index.parse().ok()?, rest)));
    let has_names = label(names, value, 0).is_some();
    let (index, rest) = (0..value.count()).take_while(|_| has_names).find_map(named).or_else(numbered)?;
    value
        .number_at(index)
        .filter(|_| rest.is_empty())
        .or_else(|| find(&Value::Missing, value.items().get(index)?, rest))
}

struct Field {
    topic: usize,
    path: String,
    first: f64,
    varies: bool,
    is_charted: bool,
}

/// The fields that have been seen, in that order.
#[derive(Default)]
pub(crate) struct Fields {
    all: Vec<Field>,
    by_path: HashMap<String, usize>,
    /// By topic: how many messages have gone by, and how many fields it has.
    counts: HashMap<usize, (usize, usize)>,
    /// Those before this one have been declared.
    declared: usize,
}

impl Fields {
    pub fn look(&mut self, message: &Message, warnings: &mut Warnings) -> Result<()> {
        let topic = &message.topic;
        let (seen, count) = self.counts.entry(topic.id).or_default();
        // JSON messages are free to have different fields each time.
        let is_due = *seen < FIRST_LOOKS || seen.is_multiple_of(LOOK_EVERY) || topic.encoding == "json";
        let is_due = *seen == 0 || (is_due && message.length <= LARGEST_LOOKED_AT);
        *seen += 1;
        if !is_due || matches!(topic.role, Role::Markers | Role::Scene | Role::StaticTransforms) {
            return Ok(());
        }
        let mut note = |path: &str, first: f64| match self.by_path.get(path) {
            Some(&index) => self.all[index].varies |= self.all[index].first.to_bits() != first.to_bits(),
            None if path.len() > limits::PATH_BYTES => {}
            None if *count < MOST_OF_A_TOPIC && self.all.len() < MOST_OF_A_LOG => {
                *count += 1;
                self.by_path.insert(path.into(), self.all.len());
                self.all.push(Field { topic: topic.id, path: path.into(), first, varies: false, is_charted: false });
            }
            None => warnings
                .add("", format!("only {MOST_OF_A_TOPIC} fields of a topic are listed, and {MOST_OF_A_LOG} in all")),
        };
        let mut list = |value: &Value| {
            visit(&Value::Missing, value, &mut format!("{}/", topic.path()), &mut note);
            Ok(())
        };
        if let Role::Bulky(_) = topic.role { message.peek(|value, _| list(value)) } else { message.decode(list) }
    }

    /// After the sample: picks the few fields that change, of small topics that show nothing else.
    pub fn choose_charts(&mut self, topics: &[std::sync::Arc<Topic>]) {
        let is_plain = |topic: &Topic| topic.role == Role::Other && !DULL_TOPICS.contains(&topic.path());
        let is_alone = topics.iter().all(|topic| topic.role == Role::Other);
        let mut charted: HashMap<usize, usize> = HashMap::new();
        let fit = self.all.iter_mut().filter(|field| {
            let is_small = is_alone || self.counts[&field.topic].1 <= SMALL_TOPIC;
            let taken = charted.entry(field.topic).or_default();
            let is_fit = field.varies && is_small && is_plain(&topics[field.topic]) && *taken < CHARTED_OF_A_TOPIC;
            *taken += usize::from(is_fit);
            is_fit
        });
        fit.take(CHARTED).for_each(|field| field.is_charted = true);
        self.counts.values_mut().for_each(|(seen, _)| *seen = 0);
    }

    fn spec(&self, path: &str) -> LayerSpec {
        let hidden = !self.by_path.get(path).is_some_and(|index| self.all[*index].is_charted);
        LayerSpec::new(path, LayerKind::Scalar, Mode::Latest, Style { hidden, ..Style::default() })
    }

    pub fn specs(&self) -> impl Iterator<Item = LayerSpec> {
        self.all.iter().map(|field| self.spec(&field.path))
    }

    pub fn declare_new(&mut self, rows: &mut Rows) {
        self.all[self.declared..].iter().for_each(|field| rows.declare(&self.spec(&field.path)));
        self.declared = self.all.len();
    }
}

/// The fields that one pass through a log reads.
#[derive(Default)]
pub(crate) struct Asked {
    pub paths: BTreeSet<String>,
    paces: HashMap<usize, Pace>,
}

impl Asked {
    pub fn has(&self, key: &LayerKey) -> bool {
        self.paths.contains(&key.path)
    }

    /// The paths under a topic's, each with the part that names the field.
    fn of<'a>(paths: &'a BTreeSet<String>, topic: &Topic) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        let prefix = if paths.is_empty() { String::new() } else { format!("{}/", topic.path()) };
        paths.range(prefix.clone()..).map_while(move |path| Some((path.as_str(), path.strip_prefix(&prefix)?)))
    }

    pub fn needs(&self, topic: &Topic) -> bool {
        Self::of(&self.paths, topic).next().is_some()
    }

    pub fn read(&mut self, message: &Message, fields: &Fields, clock: &Clock, rows: &mut Rows) -> Result<()> {
        if !self.needs(&message.topic) {
            return Ok(());
        }
        message.decode(|value| {
            let nanos = self.paces.entry(message.topic.id).or_default().next(clock, value.stamp(), message.log);
            for (path, field) in Self::of(&self.paths, &message.topic) {
                if let Some(number) = find(&Value::Missing, value, field) {
                    rows.load(&fields.spec(path), nanos, LayerData::Scalar(number))?;
                }
            }
            Ok(())
        })
    }
}
