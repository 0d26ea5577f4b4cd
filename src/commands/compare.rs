use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use canvas_model::{Command, RunOrder};
use canvas_runs::{Change, Comparison, Difference, Episode, Pair, Summary, is_lower_better};
use canvas_widgets::text::counted;
use canvas_widgets::text::difference;

use super::{
    printable, progress_bar,
    results::{figure, interval, say_table},
    say,
};

/// In each list, without `--all`.
const MOST_LISTED: usize = 12;

#[derive(clap::Args)]
pub struct Compare {
    /// The baseline: a folder that `eval`, `rollout --out` or `ac.record` wrote
    #[arg(value_name = "RUN_A")]
    a: PathBuf,
    /// The run to hold against it. Differences are B − A
    #[arg(value_name = "RUN_B")]
    b: PathBuf,
    /// List every episode that differs, and not only the first regressions and improvements
    #[arg(long, conflicts_with = "json")]
    all: bool,
    /// Show the comparison in the window
    #[arg(long, conflicts_with_all = ["json", "all"])]
    open: bool,
    /// Print one JSON value
    #[arg(long)]
    json: bool,
}

impl Compare {
    pub fn run(self) -> Result<()> {
        if self.open {
            let [a, b] = [&self.a, &self.b].map(|run| run.canonicalize().with_context(|| run.display().to_string()));
            return crate::app::window::run(vec![Command::Run(RunOrder::Compare { a: a?, b: b? })], None);
        }
        let bar = progress_bar("Reading the runs".into());
        let runs = [Summary::read(&self.a)?, Summary::read(&self.b)?];
        let comparison = Comparison::new(&runs[0], &runs[1]);
        drop(bar);
        let [first, second] = runs.each_ref().map(|run| run.episodes.first().map_or("none".into(), title));
        ensure!(
            !comparison.pairs.is_empty(),
            "{} and {} have no episode in common, by scene and id: the first has {first}, and the second {second}",
            self.a.display(),
            self.b.display()
        );
        comparison.warnings.iter().for_each(|warning| tracing::warn!("{}", printable(warning)));
        if self.json {
            say(comparison.to_json(&runs[0], &runs[1]));
        } else {
            self.report(&comparison, &runs);
        }
        Ok(())
    }

    fn report(&self, comparison: &Comparison, runs: &[Summary; 2]) {
        for (letter, folder, run) in [("A", &self.a, &runs[0]), ("B", &self.b, &runs[1])] {
            say(printable(&format!("{letter}  {}, {}", folder.display(), counted(run.episodes.len(), "episode"))));
        }
        let [regressions, improvements] =
            [Change::Regression, Change::Improvement].map(|change| comparison.with(change).collect::<Vec<_>>());
        say(format_args!(
            "{} paired: {}, {}, {} with different actions",
            comparison.pairs.len(),
            counted(regressions.len(), "regression"),
            counted(improvements.len(), "improvement"),
            comparison.diverged().count()
        ));
        let metrics = comparison.metrics.iter().map(|(name, found)| metric(name, found, comparison.pairs.len()));
        say_table(&["metric", ">A", ">B", ">B - A", "95% interval", ""], metrics);

        let is_level = |pair: &&Pair| self.all && !matches!(pair.change, Change::Regression | Change::Improvement);
        let others = comparison.diverged().filter(is_level).collect();
        for (heading, pairs) in [("regression", regressions), ("improvement", improvements), ("also differs", others)] {
            self.list(&[heading, "parts at", "A", "B"], pairs.into_iter().map(|pair| parting(pair, runs)));
        }
        for (side, letter) in ["A", "B"].into_iter().enumerate() {
            let alone = comparison.unpaired[side].iter().map(|place| vec![title(&runs[side].episodes[*place])]);
            self.list(&[&format!("only in {letter}")], alone);
            let repeated = comparison.duplicates[side].iter();
            let repeated = repeated.map(|(key, count)| vec![named(&key.scene, &key.id), format!("{count} times")]);
            self.list(&[&format!("repeated in {letter}"), "(the last counts)"], repeated);
        }
    }

    fn list(&self, headings: &[&str], rows: impl ExactSizeIterator<Item = Vec<String>>) {
        let shown = if self.all { rows.len() } else { rows.len().min(MOST_LISTED) };
        let more = rows.len() - shown;
        say_table(headings, rows.take(shown));
        if more > 0 {
            say(format_args!("and {more} more, which --all lists"));
        }
    }
}

fn metric(name: &str, found: &Difference, paired: usize) -> Vec<String> {
    let signed = |value| difference(value, 3, found.is_clear().then_some(found.delta)).replace('−', "-");
    let is_better = (found.delta < 0.0) == is_lower_better(name);
    let verdict = found.is_clear().then(|| if is_better { "better" } else { "worse" }.to_owned());
    let part = (found.pairs < paired).then(|| format!("over {}", counted(found.pairs, "pair")));
    let remark = Vec::from_iter(verdict.into_iter().chain(part)).join(", ");
    vec![name.into(), figure(found.a), figure(found.b), signed(found.delta), interval(found.ci95, signed), remark]
}

fn parting(pair: &Pair, [a, b]: &[Summary; 2]) -> Vec<String> {
    let (first, second, step) = (&a.episodes[pair.a], &b.episodes[pair.b], pair.first_divergent_step);
    let side = |episode: &Episode| match step.and_then(|step| episode.action_name(step)) {
        Some(action) => format!("{action:.32} → {}", episode.outcome().label().to_lowercase()),
        None => episode.outcome().label().to_lowercase(),
    };
    vec![title(first), step.map_or("no step".into(), |step| format!("step {step}")), side(first), side(second)]
}

fn title(episode: &Episode) -> String {
    named(&episode.scene, &episode.episode_id)
}

fn named(scene: &str, id: &str) -> String {
    if scene.is_empty() { id.into() } else { format!("{id} in {scene}") }
}
