//! The calls and tools of each trace, and their sums.

use std::ops::{AddAssign, Range};

use canvas_model::{Prices, SpanId, Spending, Tokens};
use rusqlite::{Row, params};

use super::{TraceStore, count};
use crate::Result;

/// In nanoseconds, as in the triggers.
const QUARTER: u64 = 900_000_000_000;
const CALL: &str = "SELECT trace, span, is_own, start, round, model, seconds, first_token, has_tokens, input, output,
    cache_read, cache_write, reasoning, is_stated, dollars FROM calls";
/// So many calls are priced again at a time.
const PAGE: u32 = 20_000;
const PRICES: &str = "prices";

#[derive(Clone, Debug, PartialEq)]
pub struct CallRow {
    /// Its trace's key.
    pub trace: i64,
    pub span: SpanId,
    /// It is part of this home's usage.
    pub is_own: bool,
    pub start: u64,
    /// From 1.
    pub round: u64,
    /// Empty if no span names it.
    pub model: String,
    pub seconds: Option<f64>,
    pub first_token: Option<f64>,
    pub tokens: Option<Tokens>,
    /// A span gave `dollars`, so no price applies.
    pub is_stated: bool,
    pub dollars: Option<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ToolRow {
    pub span: SpanId,
    pub start: u64,
    pub name: String,
    pub seconds: f64,
    pub has_failed: bool,
}

/// Of some calls.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sum {
    pub spending: Spending,
    /// Of the unpriced calls, those whose tokens are unknown.
    pub uncounted: u64,
    /// The seconds that calls took, and how many of them say.
    pub latency: (f64, u64),
    pub first_token: (f64, u64),
}

impl AddAssign for Sum {
    fn add_assign(&mut self, more: Self) {
        self.spending += more.spending;
        self.uncounted += more.uncounted;
        self.latency = (self.latency.0 + more.latency.0, self.latency.1 + more.latency.1);
        self.first_token = (self.first_token.0 + more.first_token.0, self.first_token.1 + more.first_token.1);
    }
}

pub struct ModelSum {
    pub model: String,
    pub sum: Sum,
}

pub struct ToolSum {
    pub name: String,
    pub calls: u64,
    pub failures: u64,
    pub seconds: f64,
    pub longest: f64,
}

impl TraceStore {
    pub fn calls_of(&self, key: i64) -> Result<Vec<CallRow>> {
        self.rows(&format!("{CALL} WHERE trace = ?1"), [key], call)
    }

    pub fn latest_calls(&self, most: u32) -> Result<Vec<CallRow>> {
        self.rows(&format!("{CALL} WHERE is_own ORDER BY start DESC LIMIT ?1"), [most], call)
    }

    pub fn add_call(&self, call: &CallRow) -> Result<()> {
        let tokens = call.tokens.unwrap_or_default();
        let [span, start, round, input, output, cache_read, cache_write, reasoning] = [
            call.span.0,
            call.start,
            call.round,
            tokens.input,
            tokens.output,
            tokens.cache_read,
            tokens.cache_write,
            tokens.reasoning,
        ]
        .map(|count| count as i64);
        self.store.execute(
            "INSERT INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                call.trace,
                span,
                call.is_own,
                start,
                round,
                call.model,
                call.seconds,
                call.first_token,
                call.tokens.is_some(),
                input,
                output,
                cache_read,
                cache_write,
                reasoning,
                call.is_stated,
                call.dollars
            ],
        )
    }

    pub fn remove_call(&self, key: i64, span: SpanId) -> Result<()> {
        self.store.execute("DELETE FROM calls WHERE trace = ?1 AND span = ?2", [key, span.0 as i64])
    }

    pub fn tools_of(&self, key: i64) -> Result<Vec<ToolRow>> {
        self.rows("SELECT span, start, name, seconds, has_failed FROM tools WHERE trace = ?1", [key], |row| {
            let (span, start) = (SpanId(count(row, 0)?), count(row, 1)?);
            Ok(ToolRow { span, start, name: row.get(2)?, seconds: row.get(3)?, has_failed: row.get(4)? })
        })
    }

    pub fn add_tool(&self, key: i64, tool: &ToolRow) -> Result<()> {
        let values = params![key, tool.span.0 as i64, tool.start as i64, tool.name, tool.seconds, tool.has_failed];
        self.store.execute("INSERT INTO tools VALUES (?, ?, ?, ?, ?, ?)", values)
    }

    pub fn remove_tool(&self, key: i64, span: SpanId) -> Result<()> {
        self.store.execute("DELETE FROM tools WHERE trace = ?1 AND span = ?2", [key, span.0 as i64])
    }

    /// Prices every call again with `cost`, unless that was last done with these same `prices`.
    pub fn reprice(&self, prices: &Prices, cost: impl Fn(&CallRow) -> Option<f64>) -> Result<()> {
        if self.store.document::<Prices>(PRICES).is_ok_and(|used| used == *prices) {
            return Ok(());
        }
        let sql = format!("{CALL} WHERE (trace, span) > (?1, ?2) ORDER BY trace, span LIMIT {PAGE}");
        self.atomically(|| {
            let mut page = self.rows(&sql, [0, 0], call)?;
            while let Some(last) = page.last() {
                for call in page.iter().filter(|call| !call.is_stated) {
                    let dollars = cost(call);
                    if dollars != call.dollars {
                        let values = params![call.trace, call.span.0 as i64, dollars];
                        self.store.execute("UPDATE calls SET dollars = ?3 WHERE trace = ?1 AND span = ?2", values)?;
                    }
                }
                page = self.rows(&sql, [last.trace, last.span.0 as i64], call)?;
            }
            self.store.put_document(PRICES, prices)
        })
    }

    /// Of one trace's calls.
    pub fn sum_of(&self, key: i64) -> Result<Sum> {
        let sql =
            "SELECT total(1), total(input), total(output), total(cache_read), total(cache_write), total(reasoning),
            total(dollars), total(dollars IS NULL), total(NOT (has_tokens OR is_stated)),
            total(seconds), total(seconds IS NOT NULL), total(first_token), total(first_token IS NOT NULL)
            FROM calls WHERE trace = ?1";
        Ok(self.rows(sql, [key], sum)?.pop().unwrap_or_default())
    }

    /// Of the calls that began in this time, which is taken in whole quarters of an hour.
    pub fn model_sums(&self, time: Range<u64>) -> Result<Vec<ModelSum>> {
        let sql = "SELECT total(calls), total(input), total(output), total(cache_read), total(cache_write),
            total(reasoning), total(dollars), total(unpriced), total(uncounted),
            total(seconds), total(timed), total(first_token), total(streamed), model
            FROM model_sums WHERE quarter >= ?1 AND quarter < ?2 AND calls > 0 GROUP BY model";
        self.rows(sql, quarters(time), |row| Ok(ModelSum { model: row.get(13)?, sum: sum(row)? }))
    }

    /// The slowest on average first.
    pub fn tool_sums(&self, time: Range<u64>, most: u32) -> Result<Vec<ToolSum>> {
        let sql = "SELECT name, sum(calls), sum(failures), total(seconds), max(longest) FROM tool_sums
            WHERE quarter >= ?1 AND quarter < ?2 AND calls > 0 GROUP BY name ORDER BY total(seconds) / sum(calls) DESC LIMIT ?3";
        let [from, to] = quarters(time);
        self.rows(sql, [from, to, most.into()], |row| {
            let (calls, failures) = (count(row, 1)?, count(row, 2)?);
            Ok(ToolSum { name: row.get(0)?, calls, failures, seconds: row.get(3)?, longest: row.get(4)? })
        })
    }

    /// The keys of this home's newest traces that still have their spans, and that called a model.
    pub fn latest_turns(&self, most: u32) -> Result<Vec<i64>> {
        let sql =
            "SELECT key FROM traces WHERE bytes > 0 AND file IS NULL AND EXISTS (SELECT 1 FROM calls WHERE trace = key)
            ORDER BY start DESC LIMIT ?1";
        self.rows(sql, [most], |row| row.get(0))
    }
}

fn quarters(time: Range<u64>) -> [i64; 2] {
    [time.start, time.end].map(|time| (time / QUARTER) as i64)
}

fn call(row: &Row) -> rusqlite::Result<CallRow> {
    let [input, output, cache_read, cache_write, reasoning] = [9, 10, 11, 12, 13].map(|column| count(row, column));
    let tokens = Tokens {
        input: input?,
        output: output?,
        cache_read: cache_read?,
        cache_write: cache_write?,
        reasoning: reasoning?,
    };
    Ok(CallRow {
        trace: row.get(0)?,
        span: SpanId(count(row, 1)?),
        is_own: row.get(2)?,
        start: count(row, 3)?,
        round: count(row, 4)?,
        model: row.get(5)?,
        seconds: row.get(6)?,
        first_token: row.get(7)?,
        tokens: row.get::<_, bool>(8)?.then_some(tokens),
        is_stated: row.get(14)?,
        dollars: row.get(15)?,
    })
}

fn sum(row: &Row) -> rusqlite::Result<Sum> {
    // Taking away what was added can leave a speck, of either sign.
    let real = |column| row.get::<_, f64>(column).map(|total| (total * 1e10).round().abs() / 1e10);
    let whole = |column| row.get::<_, f64>(column).map(|total| total as u64);
    let tokens = Tokens {
        input: whole(1)?,
        output: whole(2)?,
        cache_read: whole(3)?,
        cache_write: whole(4)?,
        reasoning: whole(5)?,
    };
    Ok(Sum {
        spending: Spending { calls: whole(0)?, tokens, dollars: real(6)?, unpriced: whole(7)? },
        uncounted: whole(8)?,
        latency: (real(9)?, whole(10)?),
        first_token: (real(11)?, whole(12)?),
    })
}
