use std::{path::PathBuf, sync::atomic::Ordering};

use anyhow::{Result, ensure};
use canvas_eval::{Keep, Progress};
use canvas_search::{Fate, Order, Ranked, Record, Source, figure, folder::WINNER};
use canvas_traces::{word_dollars, word_seconds};

use super::{
    Told, complain,
    eval::{Meter, Setting, show, site},
    printable, say,
    stopping::stop_flag,
};
use crate::app;

const LISTED: usize = 12;

#[derive(clap::Args)]
pub struct Search {
    /// A TOML file that names a graph, and the choices that vary it
    space: PathBuf,
    #[command(flatten)]
    setting: Setting,
    /// The search's folder. The same command resumes it
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// What the recordings hold: full, small, failures, poses or none
    #[arg(long, value_name = "WHAT", default_value = "poses")]
    keep: Keep,
    /// Leave the held-out episodes alone, because more variants will be proposed
    #[arg(long)]
    no_confirm: bool,
    /// Open the search's board in the window, where it fills in
    #[arg(long)]
    watch: bool,
    /// Print one JSON value
    #[arg(long)]
    json: bool,
}

impl Search {
    pub fn run(self) -> Result<()> {
        ensure!(!self.watch || app::has_display(), "there is no display to open a window on; leave out --watch");
        let request = self.setting.request(self.out, self.keep);
        let order =
            Order::Begin { space: Source::File(self.space), request: request.into(), confirms: !self.no_confirm };
        let ((mut search, _), stop) = (order.prepare(&site()?)?, stop_flag()?);
        if self.watch {
            show(search.folder())?;
        }
        let mut meter = Meter::new();
        search.run(&stop, &mut |record, latest| {
            let [done, total] = record.effort(&record.contest());
            meter.show(&Progress { done, total, latest: latest.cloned(), ..Progress::default() });
        })?;
        drop(meter);
        if stop.load(Ordering::Relaxed) {
            complain("the search was stopped; the same command resumes it");
            return Err(Told.into());
        }
        if self.json {
            say(search.record().to_json(search.folder(), usize::MAX));
        } else {
            report(search.record(), search.folder());
        }
        Ok(())
    }
}

fn report(record: &Record, folder: &std::path::Path) {
    let contest = record.contest();
    let (refused, played): (Vec<&Ranked>, Vec<_>) = contest.ranking.iter().partition(|one| one.fate == Fate::Refused);
    let width = record.space.score.chars().count().max(9);
    let line = |cells: [&str; 6], name: &str| {
        let [number, score, episodes, steps, time, cost] = cells;
        say(printable(&format!("{number:>7} {score:>width$} {episodes:>9} {steps:>6} {time:>8} {cost:>8}  {name}")));
    };
    line(["variant", &record.space.score, "episodes", "steps", "time", "cost"], "changes");
    for Ranked { number, variant, score, .. } in played.iter().take(LISTED) {
        let Some((last, score)) = variant.standings.last().zip(*score) else { continue };
        let cost = if last.dollars > 0.0 { word_dollars(last.dollars) } else { "–".into() };
        let cells = [number.to_string(), figure(score), last.episodes.to_string(), format!("{:.0}", last.steps)];
        line(
            [&cells[0], &cells[1], &cells[2], &cells[3], &word_seconds(last.seconds), &cost],
            &record.name_of(*number),
        );
    }
    for Ranked { number, variant, .. } in refused.iter().take(LISTED) {
        let cause = variant.refusal.as_deref().unwrap_or_default();
        say(printable(&format!("{number:>7} refused: {cause} ({})", record.name_of(*number))));
    }
    let more = played.len().saturating_sub(LISTED) + refused.len().saturating_sub(LISTED);
    if more > 0 {
        say(format!("and {more} more, which --json and the board have"));
    }
    if let Some(winner) = contest.winner() {
        say("");
        say(printable(&format!("The winner is variant {winner}: {}.", record.name_of(winner))));
        [vec![record.conclusion(winner)], record.caveats(&contest)]
            .concat()
            .iter()
            .for_each(|text| say(printable(text)));
        say(printable(&format!("Its graph is {}", folder.join(WINNER).display())));
    }
}
