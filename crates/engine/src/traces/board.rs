//! The Usage board: ordinary cards, which the engine rewrites while it is on the canvas.

use anyhow::Result;
use canvas_model::*;
use canvas_traces::{word_dollars, word_seconds, word_tokens};
use jiff::{Timestamp, Zoned, civil::Date};
use serde_json::{Value, json};

use super::usage::{DAYS, Figures, Period, Pricing, Usage};
use crate::canvas::Canvas;

const COLUMNS: u32 = 16;
const CHARTED_DAYS: usize = 14;
/// Further models share a colour.
const CHARTED_MODELS: usize = 4;
const NOTHING: &str = "–";

impl Canvas {
    pub(super) fn show_usage(&mut self, components: Vec<Component>) -> Result<TraceReply> {
        let board =
            Board { id: USAGE_BOARD.into(), title: "Usage".into(), columns: COLUMNS, components, template: None };
        self.show_board(board, None)?;
        self.offer_tab(USAGE_BOARD);
        Ok(TraceReply::Board(USAGE_BOARD.into()))
    }

    /// A card that a person has removed stays away.
    pub(super) fn refresh_usage(&mut self, cards: Vec<Component>) {
        let Some(placed) = self.boards.get(USAGE_BOARD) else { return };
        let changed = |card: Component| {
            let known = placed.board.component(&card.id).filter(|known| known.data != card.data)?;
            Some(Change::Put(Component { kind: card.kind, data: card.data, ..known.clone() }))
        };
        let changes: Vec<_> = cards.into_iter().filter_map(changed).collect();
        if !changes.is_empty() {
            self.change_board(USAGE_BOARD, changes).unwrap_or_else(|error| tracing::error!("{error:#}"));
        }
    }
}

fn card(id: &str, kind: &str, title: &str, span: [u32; 2], data: Value) -> Component {
    Component {
        id: id.into(),
        kind: kind.into(),
        title: title.into(),
        data: data.into(),
        span: Some(span),
        ..Default::default()
    }
}

pub(super) fn cards(usage: &Usage) -> Vec<Component> {
    let [cost, tokens, calls, speed] = headlines(usage);
    let recent = format!("last {DAYS} days");
    vec![
        card("cost", "metric", "Cost today", [4, 4], cost),
        card("tokens", "metric", "Tokens today", [4, 4], tokens),
        card("calls", "metric", "Model calls today", [4, 4], calls),
        card("speed", "metric", "Time to first token today", [4, 4], speed),
        card("cost-by-day", "chart", "Cost by day", [8, 8], cost_by_day(usage)),
        card("tokens-by-day", "chart", "Tokens by day", [8, 8], tokens_by_day(usage)),
        card("models", "table", &format!("Models, {recent}"), [10, 7], models(usage)),
        card("tools", "table", &format!("Slowest tools, {recent}"), [6, 7], tools(usage)),
        card("turns", "table", "Recent turns", [10, 9], turns(usage)),
        card("weeks", "table", "Weeks", [6, 9], weeks(usage)),
        card("rounds", "table", "Recent rounds", [10, 9], rounds(usage)),
        card("prices", "markdown", "Prices", [6, 9], json!({ "text": prices(&usage.prices, usage.models.is_empty()) })),
    ]
}

fn charted(usage: &Usage) -> &[Period] {
    &usage.days[DAYS - CHARTED_DAYS..]
}

fn seconds(seconds: Option<f64>) -> String {
    seconds.map_or(NOTHING.into(), word_seconds)
}

fn cached_share(tokens: &Tokens) -> String {
    format!("{:.0}%", 100.0 * tokens.cache_read as f64 / tokens.input.max(1) as f64)
}

/// Calls that report none have not used none.
fn tokens(figures: &Figures, count: u64) -> String {
    if figures.calls > 0 && figures.tokens.total() == 0 { "unknown".into() } else { word_tokens(count) }
}

/// Narrow enough for a column.
fn cost(figures: &Figures) -> String {
    match figures.cost_usd {
        Some(dollars) if figures.unpriced_calls > 0 => format!("{} + unknown", word_dollars(dollars)),
        _ => figures.cost.clone(),
    }
}

fn headlines(usage: &Usage) -> [Value; 4] {
    let (today, week) = (&usage.today, &usage.this_week);
    let metric = |value: Value, detail: String, of: fn(&Figures) -> Option<f64>| {
        let history: Vec<_> = charted(usage).iter().map(|day| of(&day.figures)).collect();
        let has_history = history.iter().flatten().any(|value| *value > 0.0);
        json!({ "value": value, "detail": detail, "sparkline": if has_history { history } else { Vec::new() } })
    };
    let spent = match today.unpriced_calls {
        0 => format!("{} this week", cost(week)),
        1 => "1 call is unpriced".into(),
        calls => format!("{calls} calls are unpriced"),
    };
    let calls = match usage.models.is_empty() {
        true => "To send some: agent-canvas serve --otlp 4318".into(),
        false => format!("{} this week", week.calls),
    };
    let used = format!("{} of input from cache", cached_share(&today.tokens));
    let answers =
        today.latency_s.map_or("No calls yet".into(), |mean| format!("{} to the last, on average", word_seconds(mean)));
    [
        metric(today.cost_usd.map_or("unknown".into(), word_dollars).into(), spent, |day| day.cost_usd),
        metric(tokens(today, today.tokens.total()).into(), used, |day| Some(day.tokens.total() as f64)),
        metric(today.calls.into(), calls, |day| Some(day.calls as f64)),
        metric(seconds(today.first_token_s).into(), answers, |day| day.first_token_s),
    ]
}

fn by_day(usage: &Usage, unit: &str, series: Vec<Value>) -> Value {
    let labels: Vec<_> = charted(usage).iter().map(|day| &day.date).collect();
    json!({ "type": "stacked_bar", "unit": unit, "labels": labels, "series": series })
}

fn cost_by_day(usage: &Usage) -> Value {
    let priced = usage.models.iter().filter(|model| model.figures.cost_usd.is_some_and(|dollars| dollars > 0.0));
    let priced: Vec<_> = priced.map(|model| &model.model).collect();
    let (own, others) = priced.split_at(priced.len().min(CHARTED_MODELS));
    let series = |name: &str, models: &[&String]| {
        let dollars =
            |day: &Period| models.iter().filter_map(|model| day.models.get(*model)?.cost_usd).reduce(|a, b| a + b);
        let rounded = |day| dollars(day).map(|dollars| (dollars * 1e6).round() / 1e6);
        json!({ "name": name, "values": Vec::from_iter(charted(usage).iter().map(rounded)) })
    };
    let rest = (!others.is_empty()).then(|| series("Others", others));
    by_day(usage, "$", own.chunks(1).map(|one| series(one[0], one)).chain(rest).collect())
}

fn tokens_by_day(usage: &Usage) -> Value {
    // The usual colours stand for models in the chart beside it.
    let parts: [(&str, &str, fn(&Tokens) -> u64); 3] = [
        ("Input", "#7c6cf0", |tokens| tokens.input.saturating_sub(tokens.cache_read)),
        ("Cached input", "#b3aaf5", |tokens| tokens.cache_read),
        ("Output", "#64748b", |tokens| tokens.output),
    ];
    let series = |(name, color, of): (&str, &str, fn(&Tokens) -> u64)| json!({ "name": name, "color": color, "values": Vec::from_iter(charted(usage).iter().map(|day| of(&day.figures.tokens))) });
    by_day(usage, "", parts.into_iter().filter(|_| !usage.models.is_empty()).map(series).collect())
}

/// The columns after the first `words` hold figures, even where one is "unknown".
fn table(columns: &[&str], words: usize, rows: impl Iterator<Item = Value>) -> Value {
    let figures = columns[words..].iter().map(|label| json!({ "label": label, "align": "right" }));
    let columns = Vec::from_iter(columns[..words].iter().map(|label| json!(label)).chain(figures));
    json!({ "columns": columns, "rows": Vec::from_iter(rows), "filterable": false })
}

fn when(time: Timestamp) -> String {
    let time = time.to_zoned(jiff::tz::TimeZone::system());
    time.strftime(if time.date() == Zoned::now().date() { "%H:%M:%S" } else { "%b %-d, %H:%M" }).to_string()
}

/// Every turn would begin with the same word.
fn agent(turn: &str) -> &str {
    turn.strip_prefix("invoke_agent ").unwrap_or(turn)
}

fn models(usage: &Usage) -> Value {
    let rows = usage.models.iter().map(|model| {
        let (used, counts) = (&model.figures, &model.figures.tokens);
        let (input, output) = (tokens(used, counts.input), tokens(used, counts.output));
        let (first, last) = (seconds(used.first_token_s), seconds(used.latency_s));
        json!([model.model, used.calls, input, cached_share(counts), output, first, last, cost(used)])
    });
    table(&["Model", "Calls", "Input", "Cached", "Output", "First token", "Latency", "Cost"], 1, rows)
}

fn tools(usage: &Usage) -> Value {
    let tools = usage.slowest_tools.iter();
    let rows = tools.map(|tool| {
        json!([tool.tool, word_seconds(tool.mean_s), word_seconds(tool.longest_s), tool.calls, tool.failures])
    });
    table(&["Tool", "Mean", "Longest", "Calls", "Failed"], 1, rows)
}

fn turns(usage: &Usage) -> Value {
    let rows = usage.turns.iter().map(|turn| {
        let status = match turn.errors {
            _ if turn.is_running => "running",
            0 => "done",
            _ => "error",
        };
        let (used, took) = (&turn.figures, word_seconds(turn.duration_s));
        json!([
            when(turn.start),
            agent(&turn.name),
            status,
            used.calls,
            tokens(used, used.tokens.total()),
            took,
            cost(used)
        ])
    });
    table(&["Began", "Turn", "Status", "Rounds", "Tokens", "Took", "Cost"], 3, rows)
}

fn weeks(usage: &Usage) -> Value {
    let since_first_use = usage.weeks.iter().skip_while(|week| week.figures.calls == 0);
    let rows = Vec::from_iter(since_first_use).into_iter().rev().map(|Period { date, figures, .. }| {
        let monday = date.parse::<Date>().map(|day| day.strftime("%b %-d").to_string()).unwrap_or_default();
        json!([
            monday,
            figures.calls,
            tokens(figures, figures.tokens.total()),
            seconds(figures.latency_s),
            cost(figures)
        ])
    });
    table(&["From", "Calls", "Tokens", "Latency", "Cost"], 1, rows)
}

fn rounds(usage: &Usage) -> Value {
    let rows = usage.rounds.iter().map(|round| {
        let [input, output] =
            round.tokens.map_or([NOTHING; 2].map(Into::into), |used| [used.input, used.output].map(word_tokens));
        let cost = round.cost_usd.map_or("unknown".into(), word_dollars);
        let (first, last) = (seconds(round.first_token_s), seconds(round.latency_s));
        json!([when(round.start), agent(&round.turn), round.round, round.model, input, output, first, last, cost])
    });
    table(&["Began", "Turn", "Round", "Model", "Input", "Output", "First token", "Latency", "Cost"], 4, rows)
}

/// Anyone's text, as Markdown that shows it as it is.
fn literal(text: &str) -> String {
    format!("`{}`", text.replace(|letter: char| letter == '`' || letter.is_control(), " "))
}

fn prices(prices: &Pricing, is_unused: bool) -> String {
    const NAMED: usize = 4;
    let mut parts = Vec::from_iter(
        prices.mistake.iter().map(|mistake| format!("**Your prices have a mistake.** {}", literal(mistake))),
    );
    let file = literal(&prices.file);
    if let Some(first) = prices.missing.first() {
        let names: Vec<_> = prices.missing.iter().take(NAMED).map(|model| literal(model)).collect();
        let more = prices.missing.len().checked_sub(NAMED + 1).map(|more| format!(" and {} more", more + 1));
        parts.push(format!("**No price** for {}{}. Add yours to {file}:", names.join(", "), more.unwrap_or_default()));
        parts.push(format!(
            "```toml\n[[price]]\nmodel = {}\ninput = 0.0  # $ for a million tokens\noutput = 0.0\n```",
            json!(first)
        ));
    } else if is_unused {
        parts.push(
            "**No model calls yet.** Ask the assistant, or send an agent's traces to `agent-canvas serve --otlp 4318`."
                .into(),
        );
        parts.push(format!("Your own prices go in {file}."));
    } else {
        parts.push(format!("Every model has a price. To change one, edit {file}; past calls follow."));
    }
    if prices.calls_without_tokens > 0 {
        parts.push(format!("Calls that reported no tokens, and so have no cost: {}.", prices.calls_without_tokens));
    }
    parts.push(format!("Built-in prices are from {} or later.", prices.dated));
    parts.join("\n\n")
}
