//! A search's board, of ordinary cards.

use canvas_model::{Component, Position};
use canvas_traces::{word_dollars, word_seconds};
use serde_json::{Value, json};

use crate::{
    Contest, Fate, Ranked, Record, Standing, UNCHANGED, figure,
    folder::{held_out_run_of, run_of},
    signed,
};

pub const COLUMNS: u32 = 12;
/// The id of the one card that comes only when it is needed.
pub const REFUSED: &str = "refused";
/// With more choices, a variant's options share one column.
const MOST_CHOICE_COLUMNS: usize = 4;
const NOTHING: &str = "–";

fn card(id: &str, kind: &str, title: &str, columns: u32, data: Value) -> Component {
    Component {
        id: id.into(),
        kind: kind.into(),
        title: title.into(),
        data: data.into(),
        position: Some(Position { width: Some(columns), ..Position::default() }),
        ..Component::default()
    }
}

fn label(number: usize) -> String {
    if number == UNCHANGED { "Unchanged".into() } else { format!("Variant {number}") }
}

struct Drawing<'a> {
    record: &'a Record,
    contest: Contest<'a>,
    is_under_way: bool,
    /// Cost is told in dollars if any variant has spent some, and else in time.
    spends: bool,
}

pub fn cards(record: &Record, is_under_way: bool) -> Vec<Component> {
    let spends = record.variants.iter().flat_map(|variant| &variant.standings).any(|standing| standing.dollars > 0.0);
    let drawing = Drawing { record, contest: record.contest(), is_under_way, spends };
    let (score, refused) = (&record.space.score, drawing.refused());
    let mut cards = vec![
        card("figures", "kpi", "", 8, drawing.figures()),
        card("progress", "progress", "", 4, drawing.progress()),
        card("conclusion", "status", "", 12, drawing.conclusion()),
        card("ranking", "table", "Ranking: click a variant for its run", 12, drawing.ranking()),
        card("cost", "chart", &format!("{score} and cost"), 7, drawing.scatter()),
        card("rounds", "table", "Rounds", 5, drawing.rounds()),
    ];
    cards.extend(refused.map(|refused| card(REFUSED, "table", "Refused", 12, refused)));
    cards
}

/// In place of the conclusion, when the search cannot be read.
pub fn problem(error: &anyhow::Error) -> Component {
    let data = json!({"level": "error", "text": "This search cannot be read", "detail": format!("{error:#}")});
    card("conclusion", "status", "", 12, data)
}

impl Drawing<'_> {
    fn contenders(&self) -> impl Iterator<Item = &Ranked<'_>> {
        self.contest.ranking.iter().filter(|one| one.fate != Fate::Refused)
    }

    fn figures(&self) -> Value {
        let (space, winner) = (&self.record.space, self.contest.winner());
        let first = self.contenders().find(|one| one.score.is_some());
        let episodes = first.and_then(|first| first.variant.standings.last()).map(|last| last.episodes);
        let best = json!({
            "label": if winner.is_some() { "Winner" } else { "In the lead" },
            "value": first.map(|first| label(first.number)),
            "detail": format!("of {} variants", self.contenders().count()),
        });
        let chosen = json!({
            "label": format!("{} {}", space.score, if winner.is_some() { "when chosen" } else { "so far" }),
            "value": first.and_then(|first| first.score).map(figure),
            "detail": episodes.map(|episodes| format!("on {episodes} episodes")),
        });
        let verdict = winner.and_then(|winner| self.record.verdict_on(winner));
        let gain = verdict.filter(|_| winner != Some(UNCHANGED));
        let is_clear = gain.is_some_and(|gain| gain.is_better(space.is_lower_better()).is_some());
        let held_out = json!({
            "label": format!("{} held out", space.score),
            "value": verdict.map(|verdict| figure(verdict.winner)),
            "change": gain.map(|gain| signed(gain.delta)),
            "good": is_clear.then_some(if space.is_lower_better() { "down" } else { "up" }),
            "detail": format!("on {} other episodes", self.record.held_out.len()),
        });
        json!({"tiles": [best, chosen, held_out]})
    }

    fn progress(&self) -> Value {
        let [played, planned] = self.record.effort(&self.contest);
        let doing = match (self.contest.next, self.contest.winner()) {
            (Some((_, round)), _) if self.is_under_way => {
                format!("Round {} of {}", round + 1, self.record.rounds.len())
            }
            (_, Some(winner)) if self.record.verdict_on(winner).is_some() => "Finished".into(),
            _ if self.is_under_way => "Confirming the winner".into(),
            (None, _) => "Not confirmed".into(),
            _ => "Stopped".into(),
        };
        json!({"label": doing, "value": played, "total": planned.max(1), "unit": "episodes"})
    }

    fn conclusion(&self) -> Value {
        let (record, caveats) = (self.record, self.record.caveats(&self.contest));
        let playing = record.playing.filter(|_| self.is_under_way);
        let (level, text, detail) = match (playing, self.contest.winner()) {
            (Some(now), _) => {
                let which = if now.round.is_some() { "" } else { " on the held-out episodes" };
                let doing = format!("Playing {}{which}", label(now.variant).to_lowercase());
                return json!({"state": "working", "text": doing, "detail": record.name_of(now.variant)});
            }
            (None, None) if self.is_under_way => return json!({"state": "working", "text": "Starting"}),
            (None, None) => ("warning", "Stopped before its end".into(), "The same command resumes it.".into()),
            (None, Some(winner)) => {
                let verdict = record.verdict_on(winner);
                let level = match verdict.and_then(|verdict| verdict.is_better(record.space.is_lower_better())) {
                    Some(true) if caveats.is_empty() => "ok",
                    None if caveats.is_empty() => "info",
                    _ => "warning",
                };
                let name = if winner == UNCHANGED { "The unchanged graph".into() } else { record.name_of(winner) };
                (level, name, record.conclusion(winner))
            }
        };
        let detail = [vec![detail], caveats].concat().join(" ");
        json!({"level": level, "icon": "trophy", "text": text, "detail": detail})
    }

    fn status(&self, one: &Ranked) -> String {
        let is_playing = self.record.playing.is_some_and(|now| self.is_under_way && now.variant == one.number);
        match one.fate {
            Fate::Winner => "🟢 Winner".into(),
            Fate::Contending if is_playing => "🟡 Playing".into(),
            Fate::Contending => "Still in".into(),
            _ => format!("Out in round {}", one.variant.standings.len()),
        }
    }

    fn ranking(&self) -> Value {
        let (record, choices) = (self.record, &self.record.space.choices);
        let are_apart = (1..=MOST_CHOICE_COLUMNS).contains(&choices.len());
        let has_crashes = self.contenders().flat_map(|one| one.variant.standings.last()).any(|last| last.failed > 0);
        let figures = [
            Some(record.space.score.as_str()),
            Some("Episodes"),
            has_crashes.then_some("Crashed"),
            Some("Steps"),
            Some("Time"),
            self.spends.then_some("Cost"),
        ];
        let words = if are_apart { choices.iter().map(|choice| choice.name()).collect() } else { vec!["Changes"] };
        let columns = ["Variant"].into_iter().chain(words).map(|name| (name, "left"));
        let columns =
            columns.chain(figures.into_iter().flatten().map(|name| (name, "right"))).chain([("Status", "left")]);
        let columns = columns
            .enumerate()
            .map(|(key, (name, align))| json!({"key": format!("c{key}"), "label": name, "align": align}));
        let row = |one: &Ranked| {
            let Ranked { number, variant, score, .. } = *one;
            let mut cells = vec![
                variant
                    .proposal
                    .as_ref()
                    .filter(|_| are_apart)
                    .map_or_else(|| label(number), |name| format!("{}: {name}", label(number))),
            ];
            match are_apart {
                true => cells.extend(
                    (0..choices.len()).map(|at| variant.options.get(at).map_or(NOTHING, String::as_str).into()),
                ),
                false => cells.push(if number == UNCHANGED { NOTHING.into() } else { record.name_of(number) }),
            }
            let told = |word: fn(&Standing) -> String| variant.standings.last().map_or(String::new(), word);
            cells.extend([score.map(figure).unwrap_or_default(), told(|last| last.episodes.to_string())]);
            cells.extend(has_crashes.then(|| told(|last| last.failed.to_string())));
            cells.extend([told(|last| format!("{:.0}", last.steps)), told(|last| word_seconds(last.seconds))]);
            cells.extend(self.spends.then(|| told(|last| word_dollars(last.dollars))));
            cells.push(self.status(one));
            json!(cells)
        };
        let link = |one: &Ranked| {
            let has_begun = one.score.is_some() || record.playing.is_some_and(|now| now.variant == one.number);
            json!(has_begun.then(|| json!({"run": run_of(one.number)})))
        };
        let (rows, links) =
            (Value::from_iter(self.contenders().map(row)), Value::from_iter(self.contenders().map(link)));
        json!({"columns": Value::from_iter(columns), "rows": rows, "links": links})
    }

    /// A series for each round, since the variants of one were judged on the same episodes.
    fn scatter(&self) -> Value {
        let series = |(round, episodes): (usize, usize)| {
            let point = |one: &Ranked| {
                let last = one.variant.standings.last().filter(|_| one.variant.standings.len() == round + 1)?;
                let cost = if self.spends { last.dollars } else { last.seconds };
                Some(
                    json!({"x": (cost * 1e4).round() / 1e4, "y": (one.score? * 1e4).round() / 1e4, "label": label(one.number)}),
                )
            };
            let points: Vec<_> = self.contenders().filter_map(point).collect();
            (!points.is_empty()).then(|| json!({"name": format!("{episodes} episodes"), "points": points}))
        };
        let rounds = self.record.rounds.iter().map(|round| round.episodes).enumerate().rev();
        let x_label = if self.spends { "Dollars an episode" } else { "Seconds an episode" };
        json!({"type": "scatter", "x_label": x_label, "series": Value::from_iter(rounds.filter_map(series))})
    }

    fn rounds(&self) -> Value {
        let record = self.record;
        let played = |round: usize| record.variants.iter().filter(|variant| variant.standings.len() > round).count();
        let rounds = record.rounds.iter().enumerate();
        let mut rows: Vec<_> =
            rounds.map(|(at, round)| json!([format!("Round {}", at + 1), played(at), round.episodes])).collect();
        let mut links = vec![Value::Null; rows.len()];
        let winners = record.confirmations.iter().map(|noted| noted.variant).filter(|number| *number != UNCHANGED);
        for number in (!record.confirmations.is_empty()).then_some(UNCHANGED).into_iter().chain(winners) {
            rows.push(json!([format!("Held out: {}", label(number).to_lowercase()), 1, record.held_out.len()]));
            links.push(json!({"run": held_out_run_of(number)}));
        }
        let columns = ["Round", "Variants", "Episodes"];
        json!({"columns": columns, "rows": rows, "links": links, "sortable": false, "filterable": false})
    }

    fn refused(&self) -> Option<Value> {
        let row = |one: &Ranked| {
            Some(json!([label(one.number), self.record.name_of(one.number), one.variant.refusal.as_ref()?]))
        };
        let rows: Vec<_> = self.contest.ranking.iter().filter_map(row).collect();
        (!rows.is_empty()).then(|| json!({"columns": ["Variant", "Changes", "Cause"], "rows": rows}))
    }
}
