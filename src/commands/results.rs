//! Runs and their metrics, as a terminal shows them.

use canvas_runs::Summary;
use canvas_widgets::text::number;

use super::{printable, say, say_field};

pub fn say_run(run: &Summary) {
    match run.planned.filter(|planned| *planned > run.episodes.len()) {
        Some(planned) => say_field("episodes", format_args!("{} of {planned}", run.episodes.len())),
        None => say_field("episodes", run.episodes.len()),
    }
    if !run.ground_truth.is_empty() {
        say_field("ground truth", run.ground_truth.join(", "));
    }
    let mean = |(name, mean): (String, canvas_runs::Mean)| {
        let part = if mean.count < run.episodes.len() { format!("over {} episodes", mean.count) } else { "".into() };
        vec![name, figure(mean.mean), interval(mean.ci95, figure), part]
    };
    say_table(&["metric", ">mean", "95% interval", ""], run.means().into_iter().map(mean));
    let outcomes = run.outcomes().into_iter();
    let outcomes =
        outcomes.map(|(outcome, count)| vec![outcome.label().into(), count.to_string(), outcome.rule().into()]);
    say_table(&["outcome", ">episodes", ""], outcomes);
}

pub fn figure(value: f64) -> String {
    number(value, Some(3)).replace('−', "-")
}

pub fn interval(ends: Option<[f64; 2]>, show: impl Fn(f64) -> String) -> String {
    ends.map(|ends| ends.map(show).join(" to ")).unwrap_or_default()
}

/// After an empty line, unless it has no rows. A heading that begins with `>` is of a column of numbers.
pub fn say_table(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) {
    let mut lines =
        vec![headings.iter().map(|heading| heading.trim_start_matches('>').into()).collect::<Vec<String>>()];
    lines.extend(rows.into_iter().map(|row| row.iter().map(|cell| printable(&format!("{cell:.120}"))).collect()));
    if lines.len() == 1 {
        return;
    }
    let widest = |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or_default();
    let widths: Vec<_> = (0..headings.len()).map(widest).collect();
    say("");
    for line in &lines {
        let cells = line.iter().zip(&widths).zip(headings).map(|((cell, width), heading)| {
            if heading.starts_with('>') { format!("{cell:>width$}") } else { format!("{cell:<width$}") }
        });
        say(cells.collect::<Vec<_>>().join("   ").trim_end());
    }
}
