//! A run's results as CSV.

use std::io::Write;

use anyhow::Result;
use canvas_model::spreadsheet::starts_formula;

use crate::Summary;

const BEFORE: [&str; 3] = ["scene", "episode_id", "outcome"];
const AFTER: [&str; 5] = ["seconds", "cost", "seed", "recording", "error"];

impl Summary {
    /// A row for each episode. Its metrics are as they are [counted](Self::counted), so a column gives the run's mean.
    pub fn write_csv(&self, out: impl Write) -> Result<()> {
        let names = self.metric_names();
        let columns: Vec<_> = names.iter().map(|name| self.counted(name)).collect();
        let is_taken = |name: &str| BEFORE.contains(&name) || AFTER.contains(&name);
        let headings = names.iter().map(|name| if is_taken(name) { format!("metrics/{name}") } else { text(name) });
        let mut table = csv::Writer::from_writer(out);
        table.write_record(BEFORE.map(String::from).into_iter().chain(headings).chain(AFTER.map(String::from)))?;
        for (row, episode) in self.episodes.iter().enumerate() {
            let before = [&episode.scene, &episode.episode_id, episode.outcome().name()].map(text);
            let [recording, error] = [&episode.recording, &episode.error].map(|own| text(own.as_deref().unwrap_or("")));
            let after = [number(episode.seconds), number(episode.cost), number(episode.seed), recording, error];
            table.write_record(
                before.into_iter().chain(columns.iter().map(|values| number(values[row]))).chain(after),
            )?;
        }
        Ok(table.flush()?)
    }
}

fn text(cell: &str) -> String {
    if starts_formula(cell) { format!("'{cell}") } else { cell.into() }
}

fn number(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}
