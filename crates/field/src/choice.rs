//! Which tiles a person wants to see, and in what order.

use std::{cmp::Ordering, collections::BTreeSet};

use canvas_runs::Outcome;

use crate::{Field, Tile};

/// A metric is grouped into about this many ranges.
const RANGES: f64 = 5.0;

/// What tiles are sorted or grouped by.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    Id,
    Scene,
    Outcome,
    Metric(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Choice {
    /// Words that must each be in the id, the scene, the outcome, the notes or a crash's cause,
    /// and tests such as `spl < 0.5`.
    pub query: String,
    /// If it is empty, all.
    pub outcomes: BTreeSet<Outcome>,
    pub scene: Option<String>,
    /// Without one, tiles stand as they came.
    pub sort: Option<Key>,
    pub is_reversed: bool,
    pub group: Option<Key>,
}

enum Term {
    /// With whether each scene's name has it, and each cause.
    Word(String, Vec<bool>, Vec<bool>),
    /// A metric, the ways in which its value may compare, and the number.
    Test(usize, Vec<Ordering>, f32),
}

const SIGNS: [char; 4] = ['<', '>', '=', '!'];

fn terms(query: &str, field: &Field) -> Result<Vec<Term>, String> {
    let mut words: Vec<String> = Vec::new();
    for word in query.to_lowercase().split_whitespace() {
        match words.last_mut().filter(|last| last.ends_with(SIGNS) || word.starts_with(SIGNS)) {
            Some(last) => *last += word,
            None => words.push(word.into()),
        }
    }
    let term = |word: String| {
        let test = word.find(SIGNS).map(|at| word.split_at(at));
        let Some((name, rest)) =
            test.filter(|(name, rest)| rest.starts_with(['<', '>']) || field.metric(name).is_some())
        else {
            let has = |text: &String| text.to_lowercase().contains(&word);
            let (scenes, causes) = (field.scenes.iter().map(|scene| has(&scene.name)), field.causes.iter().map(has));
            return Ok(Term::Word(word.clone(), scenes.collect(), causes.collect()));
        };
        let metric = field.metric(name).ok_or_else(|| format!("This run has no metric “{name}”."))?;
        let number = rest.trim_start_matches(SIGNS);
        let signs = &rest[..rest.len() - number.len()];
        let ways = [('<', Ordering::Less), ('=', Ordering::Equal), ('>', Ordering::Greater)];
        let ways = ways.into_iter().filter(|(sign, _)| signs.contains(*sign) != signs.contains('!'));
        let number = number.parse().map_err(|_| format!("Compare it with a number, as in {name} < 0.5."))?;
        Ok(Term::Test(metric, ways.map(|(_, way)| way).collect(), number))
    };
    words.into_iter().map(term).collect()
}

impl Term {
    fn admits(&self, tile: &Tile) -> bool {
        match self {
            Self::Word(word, scenes, causes) => {
                scenes[tile.scene]
                    || tile.cause.is_some_and(|cause| causes[cause])
                    || [&tile.id, tile.outcome.label(), &tile.notes]
                        .iter()
                        .any(|text| text.to_lowercase().contains(word))
            }
            Self::Test(metric, ways, number) => {
                tile.metric(*metric).and_then(|value| value.partial_cmp(number)).is_some_and(|way| ways.contains(&way))
            }
        }
    }
}

/// So that 9 comes before 10.
fn natural(name: &str) -> (&str, usize, &str) {
    let (stem, digits) = name.split_at(name.trim_end_matches(|letter: char| letter.is_ascii_digit()).len());
    let digits = digits.trim_start_matches('0');
    (stem, digits.len(), digits)
}

/// Each scene's place among the names.
fn scene_ranks(field: &Field) -> Vec<i64> {
    let mut by_name = Vec::from_iter(0..field.scenes.len());
    by_name.sort_by_key(|scene| natural(field.scenes[*scene].title()));
    let mut ranks = vec![0; by_name.len()];
    (0..).zip(by_name).for_each(|(rank, scene)| ranks[scene] = rank);
    ranks
}

/// The groups that a key puts tiles in.
pub(crate) struct Grouping<'a> {
    field: &'a Field,
    by: By,
}

enum By {
    Nothing,
    Scene(Vec<i64>),
    Outcome,
    /// A metric, and the width of its ranges. With none, each whole number is a group.
    Metric(usize, Option<f64>),
}

impl<'a> Grouping<'a> {
    pub fn new(field: &'a Field, key: Option<&Key>) -> Self {
        let ranges = |index: usize| {
            let [low, high] = field.metrics[index].range?.map(f64::from);
            let is_whole = field.tiles.iter().filter_map(|tile| tile.metric(index)).all(|value| value.fract() == 0.0);
            let rough = ((high - low) / RANGES).max(high.abs() * 1e-4).max(1e-9);
            let decade = 10_f64.powf(rough.log10().floor());
            let width =
                [1.0, 2.0, 5.0].into_iter().find(|step| step * decade >= rough * 0.999).unwrap_or(10.0) * decade;
            Some(By::Metric(index, (!is_whole || width > 1.0).then_some(width)))
        };
        let by = match key {
            Some(Key::Scene) => By::Scene(scene_ranks(field)),
            Some(Key::Outcome) => By::Outcome,
            Some(Key::Metric(name)) => field.metric(name).and_then(ranges).unwrap_or(By::Nothing),
            Some(Key::Id) | None => By::Nothing,
        };
        Self { field, by }
    }

    pub fn rank(&self, tile: &Tile) -> i64 {
        match self.by {
            By::Nothing => 0,
            By::Scene(ref ranks) => ranks[tile.scene],
            // Failures come first.
            By::Outcome => tile.outcome as i64 - i64::from(tile.outcome.is_failure()) * Outcome::ALL.len() as i64,
            // In the values' own precision, so that 0.6 is not just under 0.6.
            By::Metric(index, width) => {
                let rank = |value: f32| ((f64::from(value) / width.unwrap_or(1.0)) as f32 + 1e-6).floor() as i64;
                tile.metric(index).map_or(i64::MAX, rank)
            }
        }
    }

    /// Of the group that this tile is in.
    pub fn title(&self, tile: &Tile) -> String {
        match self.by {
            By::Nothing => String::new(),
            By::Scene(_) => self.field.scenes[tile.scene].title().into(),
            By::Outcome => tile.outcome.label().into(),
            By::Metric(index, width) => {
                let (name, rank) = (&self.field.metrics[index].name, self.rank(tile) as f64);
                match (tile.metric(index), width) {
                    (None, _) => format!("No {name}"),
                    (Some(value), None) => format!("{name} = {value}"),
                    (_, Some(width)) => {
                        format!("{} ≤ {name} < {}", (rank * width) as f32, ((rank + 1.0) * width) as f32)
                    }
                }
            }
        }
    }
}

impl Choice {
    pub fn is_filtering(&self) -> bool {
        !self.query.trim().is_empty() || !self.outcomes.is_empty() || self.scene.is_some()
    }

    pub fn is_sorting(&self) -> bool {
        self.sort.is_some() || self.is_reversed
    }

    /// The tiles that pass, as they came. The error says what is wrong with the query.
    pub(crate) fn filter(&self, field: &Field) -> Result<Vec<usize>, String> {
        let terms = terms(&self.query, field)?;
        let passes = |tile: &Tile| {
            (self.outcomes.is_empty() || self.outcomes.contains(&tile.outcome))
                && self.scene.as_ref().is_none_or(|name| *name == field.scenes[tile.scene].name)
                && terms.iter().all(|term| term.admits(tile))
        };
        Ok((0..field.tiles.len()).filter(|index| passes(&field.tiles[*index])).collect())
    }

    /// Tiles that lack the metric come last, in either direction.
    pub(crate) fn sort(&self, field: &Field, order: &mut [usize]) {
        let (tiles, turned) = (&field.tiles, |way: Ordering| if self.is_reversed { way.reverse() } else { way });
        match &self.sort {
            None => order.sort_by(|a, b| turned(a.cmp(b))),
            Some(Key::Id) => order.sort_by(|a, b| turned(natural(&tiles[*a].id).cmp(&natural(&tiles[*b].id)))),
            Some(Key::Metric(name)) => {
                let metric = field.metric(name);
                let value = |index: &usize| tiles[*index].metric(metric?);
                order.sort_by(|a, b| match (value(a), value(b)) {
                    (Some(a), Some(b)) => turned(a.total_cmp(&b)),
                    (a, b) => a.is_none().cmp(&b.is_none()),
                });
            }
            key => {
                let grouping = Grouping::new(field, key.as_ref());
                order.sort_by(|a, b| turned(grouping.rank(&tiles[*a]).cmp(&grouping.rank(&tiles[*b]))));
            }
        }
    }
}
