//! Progress on standard error: a bar on a terminal, and otherwise a line now and then.

use std::time::{Duration, Instant};

use canvas_eval::Progress;
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use super::report::failure;
use crate::commands::{printable, progress_bar};

const LINE_INTERVAL: Duration = Duration::from_secs(10);

pub struct Meter {
    bar: ProgressBar,
    /// When the last plain line was printed, and how many were done then.
    last_line: Option<(Instant, usize)>,
    warnings: usize,
}

impl Meter {
    pub fn new() -> Self {
        Self { bar: progress_bar("Loading".into()), last_line: None, warnings: 0 }
    }

    pub fn show(&mut self, progress: &Progress) {
        let Progress { total, done, failed, succeeded, seconds_left, warnings, latest } = progress;
        let crashed = latest.iter().filter(|episode| episode.error.is_some()).map(failure);
        for warning in warnings[self.warnings..].iter().map(|warning| printable(warning)).chain(crashed) {
            self.bar.suspend(|| tracing::warn!("{warning}"));
        }
        self.warnings = warnings.len();

        let counts = [(succeeded, "succeeded"), (failed, "crashed")].into_iter().filter(|(count, _)| **count > 0);
        let left = seconds_left.filter(|_| done < total).map(|seconds| Duration::from_secs_f64(seconds.max(1.0)));
        let parts = [format!("{done} of {total} episodes")].into_iter();
        let parts = parts.chain(counts.map(|(count, what)| format!("{count} {what}")));
        let text = Vec::from_iter(parts.chain(left.map(|left| format!("{} left", HumanDuration(left))))).join(", ");
        let is_due = |(at, then): (Instant, usize)| *done > then && (done == total || at.elapsed() > LINE_INTERVAL);
        if self.bar.is_hidden() && self.last_line.is_none_or(is_due) {
            crate::commands::remark(&text);
            self.last_line = Some((Instant::now(), *done));
        }
        if self.bar.length().is_none()
            && let Ok(style) = ProgressStyle::with_template("{spinner} {bar:28.blue/dim} {wide_msg}")
        {
            self.bar.set_style(style.progress_chars("━╸─"));
            self.bar.set_length(*total as u64);
        }
        self.bar.set_position(*done as u64);
        self.bar.set_message(text);
    }
}
