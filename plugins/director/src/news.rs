//! What is worth a look in a world's rows.

use canvas_model::{LayerData, LayerKind, Level, Mode};
use canvas_recording::{Sample, Track};

/// Of a layer's new rows, only the newest so many are read.
const MOST_ROWS: usize = 64;
/// A scalar's step is compared with up to this many before it, and with no fewer than a quarter of that.
const HISTORY: usize = 32;
/// A jump is this many times the largest of those steps.
const JUMP: f64 = 4.0;
const LONGEST_WORDS: usize = 80;

#[derive(Clone, Debug, PartialEq)]
pub struct News {
    /// From 0 to 1.
    pub weight: f64,
    pub words: String,
}

impl News {
    pub fn new(weight: f64, words: impl Into<String>) -> Self {
        Self { weight, words: words.into() }
    }

    pub fn weightiest(all: impl IntoIterator<Item = Self>) -> Option<Self> {
        // Of two alike, the shorter makes the better caption.
        all.into_iter().max_by(|a, b| a.weight.total_cmp(&b.weight).then(b.words.len().cmp(&a.words.len())))
    }
}

/// The weightiest news in a layer's rows from the index `from` up to `to`.
pub fn in_rows(track: &Track, from: usize, to: usize) -> Option<News> {
    let rows = track.samples().get(..to).filter(|_| track.spec.mode != Mode::Static)?;
    let fresh = from.max(to.saturating_sub(MOST_ROWS))..to;
    match track.spec.key.kind {
        LayerKind::Text => News::weightiest(fresh.filter_map(|index| remark(&rows[index], track.spec.style.marks))),
        LayerKind::Scalar => News::weightiest(fresh.filter_map(|index| jump(&track.spec.key.path, &rows[..=index]))),
        _ => None,
    }
}

fn remark(row: &Sample, is_mark: bool) -> Option<News> {
    let Some(LayerData::Text(text)) = row.loaded() else { return None };
    let weight = match text.level {
        Level::Success => 1.0,
        Level::Error => 0.9,
        Level::Warning => 0.7,
        _ if is_mark => 0.6,
        _ => return None,
    };
    let line = text.text.lines().map(str::trim).find(|line| !line.is_empty())?.replace("**", "");
    let mut words: String = line.chars().take(LONGEST_WORDS).collect();
    words.extend((words.len() < line.len()).then_some('…'));
    Some(News::new(weight, words))
}

/// In the last of these rows.
fn jump(path: &str, rows: &[Sample]) -> Option<News> {
    let number = |row: &Sample| if let Some(LayerData::Scalar(value)) = row.loaded() { Some(*value) } else { None };
    let recent = &rows[rows.len().saturating_sub(HISTORY + 2)..];
    let steps = recent.windows(2).filter_map(|pair| Some(number(&pair[1])? - number(&pair[0])?));
    let (count, mut earlier) = (recent.len(), steps.rev());
    let step = earlier.next().filter(|step| step.is_finite() && count > HISTORY / 4)?;
    let value = number(rows.last()?)?;
    // Rounding is no jump in a constant.
    let usual = earlier.map(f64::abs).fold(value.abs() * 1e-3, f64::max);
    (step.abs() > JUMP * usual).then(|| {
        let name = path.rsplit('/').next().unwrap_or(path).replace('_', " ");
        let verb = if step > 0.0 { "rose" } else { "fell" };
        News::new(0.45, format!("{name} {verb} to {}", canvas_widgets::text::number(value, None)))
    })
}
