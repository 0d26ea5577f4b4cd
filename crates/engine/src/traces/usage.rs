//! This home's usage by round, turn, day and week, in local time. `usage --json` prints it as it is.

use std::{
    collections::{BTreeMap, HashMap},
    ops::Range,
};

use anyhow::Result;
use canvas_model::{SpanId, Spending, Tokens, TraceId};
use canvas_store::traces::{CallRow, Order, Sum, ToolSum};
use canvas_traces::{known_dollars, word_spending};
use jiff::{Timestamp, ToSpan, Zoned, civil::Date};
use serde::Serialize;

use super::{ledger::Ledger, prices::PriceFile};

/// Days are given, and models and tools are summed, for so many days.
pub(super) const DAYS: usize = 30;
const WEEKS: i64 = 8;
const TURNS: u32 = 50;
const ROUNDS: u32 = 100;
const TOOLS: u32 = 20;

#[derive(Serialize)]
pub(super) struct Usage {
    pub today: Figures,
    /// From Monday.
    pub this_week: Figures,
    /// The earliest first.
    pub days: Vec<Period>,
    pub weeks: Vec<Period>,
    /// The dearest first.
    pub models: Vec<Model>,
    /// The latest first.
    pub turns: Vec<Turn>,
    pub rounds: Vec<Round>,
    pub slowest_tools: Vec<Tool>,
    pub prices: Pricing,
}

#[derive(Clone, Serialize)]
pub(super) struct Figures {
    pub calls: u64,
    pub tokens: Tokens,
    /// In words.
    pub cost: String,
    /// Of the calls whose cost is known. Absent if none's is.
    pub cost_usd: Option<f64>,
    pub unpriced_calls: u64,
    /// Means, of the calls that say.
    pub first_token_s: Option<f64>,
    pub latency_s: Option<f64>,
}

#[derive(Serialize)]
pub(super) struct Period {
    /// Its first day.
    pub date: String,
    #[serde(flatten)]
    pub figures: Figures,
    pub models: BTreeMap<String, Figures>,
}

#[derive(Serialize)]
pub(super) struct Model {
    pub model: String,
    #[serde(flatten)]
    pub figures: Figures,
}

#[derive(Serialize)]
pub(super) struct Turn {
    pub trace: TraceId,
    pub name: String,
    pub service: String,
    #[serde(serialize_with = "as_text")]
    pub start: Timestamp,
    pub duration_s: f64,
    pub is_running: bool,
    pub errors: u64,
    #[serde(flatten)]
    pub figures: Figures,
}

#[derive(Serialize)]
pub(super) struct Round {
    pub trace: TraceId,
    pub span: SpanId,
    /// Its trace's name.
    pub turn: String,
    pub round: u64,
    pub model: String,
    #[serde(serialize_with = "as_text")]
    pub start: Timestamp,
    pub first_token_s: Option<f64>,
    pub latency_s: Option<f64>,
    pub tokens: Option<Tokens>,
    pub cost_usd: Option<f64>,
}

#[derive(Serialize)]
pub(super) struct Tool {
    pub tool: String,
    pub calls: u64,
    pub failures: u64,
    pub mean_s: f64,
    pub longest_s: f64,
}

#[derive(Serialize)]
pub(super) struct Pricing {
    pub dated: String,
    pub file: String,
    pub mistake: Option<String>,
    /// The models whose calls lack only a price.
    pub missing: Vec<String>,
    /// No price can help these.
    pub calls_without_tokens: u64,
}

fn as_text<S: serde::Serializer>(time: &Timestamp, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(time)
}

impl From<Sum> for Figures {
    fn from(Sum { spending, latency, first_token, .. }: Sum) -> Self {
        let mean = |(total, count): (f64, u64)| (count > 0).then(|| total / count as f64);
        Self {
            calls: spending.calls,
            tokens: spending.tokens,
            cost: word_spending(&spending),
            cost_usd: known_dollars(&spending),
            unpriced_calls: spending.unpriced,
            first_token_s: mean(first_token),
            latency_s: mean(latency),
        }
    }
}

/// In nanoseconds since 1970.
fn time_of(first: Date, days: i64) -> Result<Range<u64>> {
    let midnight = |day: Date| {
        day.to_zoned(jiff::tz::TimeZone::system()).map(|time| time.timestamp().as_nanosecond().max(0) as u64)
    };
    Ok(midnight(first)?..midnight(first + days.days())?)
}

fn timestamp(nanos: u64) -> Timestamp {
    Timestamp::from_nanosecond(nanos.into()).unwrap_or_default()
}

fn sums(ledger: &Ledger, first: Date, days: i64) -> Result<(Sum, BTreeMap<String, Sum>)> {
    let models = ledger.store.model_sums(time_of(first, days)?)?;
    let mut all = Sum::default();
    models.iter().for_each(|model| all += model.sum);
    Ok((all, models.into_iter().map(|model| (model.model, model.sum)).collect()))
}

pub(super) fn today(ledger: &Ledger) -> Result<Spending> {
    Ok(sums(ledger, Zoned::now().date(), 1)?.0.spending)
}

fn named(model: String) -> String {
    if model.is_empty() { "unnamed".into() } else { model }
}

impl Usage {
    pub fn read(ledger: &Ledger, prices: &PriceFile) -> Result<Self> {
        let today = Zoned::now().date();
        let monday = today - i64::from(today.weekday().to_monday_zero_offset()).days();
        let first = today - (DAYS as i64 - 1).days();
        let period = |first: Date, days| {
            let (all, models) = sums(ledger, first, days)?;
            let models = models.into_iter().map(|(model, sum)| (named(model), sum.into())).collect();
            Ok(Period { date: first.to_string(), figures: all.into(), models })
        };
        let days: Vec<_> = first.series(1.day()).take(DAYS).map(|day| period(day, 1)).collect::<Result<_>>()?;
        let weeks: Vec<_> = (0..WEEKS).rev().map(|ago| period(monday - ago.weeks(), 7)).collect::<Result<_>>()?;

        let (all, models) = sums(ledger, first, DAYS as i64)?;
        let mut models = Vec::from_iter(models);
        let weight = |sum: &Sum| (sum.spending.dollars, sum.spending.tokens.total());
        models.sort_by(|(_, a), (_, b)| weight(b).partial_cmp(&weight(a)).unwrap_or(std::cmp::Ordering::Equal));
        let lacking = models.iter().filter(|(model, sum)| !model.is_empty() && sum.spending.unpriced > sum.uncounted);
        let prices = Pricing {
            dated: prices.prices.dated.clone(),
            file: prices.path.display().to_string(),
            mistake: prices.mistake.clone(),
            missing: lacking.map(|(model, _)| model.clone()).collect(),
            calls_without_tokens: all.uncounted,
        };
        let tool = |ToolSum { name, calls, failures, seconds, longest }| Tool {
            tool: name,
            calls,
            failures,
            mean_s: seconds / calls as f64,
            longest_s: longest,
        };
        Ok(Self {
            today: days[DAYS - 1].figures.clone(),
            this_week: weeks[WEEKS as usize - 1].figures.clone(),
            days,
            weeks,
            models: models.into_iter().map(|(model, sum)| Model { model: named(model), figures: sum.into() }).collect(),
            turns: ledger.store.latest_turns(TURNS)?.into_iter().map(|key| turn(ledger, key)).collect::<Result<_>>()?,
            rounds: rounds(ledger)?,
            slowest_tools: ledger.store.tool_sums(time_of(first, DAYS as i64)?, TOOLS)?.into_iter().map(tool).collect(),
            prices,
        })
    }
}

fn turn(ledger: &Ledger, key: i64) -> Result<Turn> {
    let trace = ledger.list(Order::Only(key), 1)?.pop().unwrap_or_default();
    Ok(Turn {
        trace: trace.id,
        name: trace.name,
        service: trace.service,
        start: timestamp(trace.start),
        duration_s: trace.end.saturating_sub(trace.start) as f64 / 1e9,
        is_running: trace.is_running,
        errors: trace.errors,
        figures: ledger.store.sum_of(key)?.into(),
    })
}

fn rounds(ledger: &Ledger) -> Result<Vec<Round>> {
    let calls = ledger.store.latest_calls(ROUNDS)?;
    let keys: std::collections::HashSet<_> = calls.iter().map(|call| call.trace).collect();
    let turns = keys.into_iter().map(|key| Ok((key, turn(ledger, key)?))).collect::<Result<HashMap<_, _>>>()?;
    let round = |call: CallRow| Round {
        trace: turns[&call.trace].trace,
        span: call.span,
        turn: turns[&call.trace].name.clone(),
        round: call.round,
        model: named(call.model),
        start: timestamp(call.start),
        first_token_s: call.first_token,
        latency_s: call.seconds,
        tokens: call.tokens,
        cost_usd: call.dollars,
    };
    Ok(calls.into_iter().map(round).collect())
}
