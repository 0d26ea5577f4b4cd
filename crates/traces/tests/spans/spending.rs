use canvas_model::{Span, Spending};
use canvas_traces::{PriceList, Tree, read_prices, word_spending};
use serde_json::{Value, json};

use crate::span;

/// A token costs a cent, in or out.
const PRICES: &str = "[[price]]\nmodel = 'm'\ninput = 10000\noutput = 10000";

fn using(operation: &str, tokens: u64) -> Value {
    let mut attributes = json!({"gen_ai.operation.name": operation, "gen_ai.request.model": "m"});
    if tokens > 0 {
        attributes["gen_ai.usage.input_tokens"] = tokens.into();
    }
    attributes
}

fn with(mut attributes: Value, key: &str, value: impl Into<Value>) -> Value {
    attributes[key] = value.into();
    attributes
}

/// In whichever order the spans come.
#[track_caller]
fn check(mut spans: Vec<Span>, calls: u64, tokens: u64, words: &str) {
    let (prices, mut random) = (PriceList::new(&read_prices(PRICES).unwrap()), fastrand::Rng::with_seed(1));
    for _ in 0..8 {
        let spending = spans.iter().cloned().collect::<Tree>().spending(&prices);
        assert_eq!((spending.calls, spending.tokens.total(), &*word_spending(&spending)), (calls, tokens, words));
        random.shuffle(&mut spans);
    }
}

#[test]
fn a_parents_sum_counts_only_until_its_children_come() {
    let agent = span(1, 0, using("invoke_agent", 30));
    check(vec![agent.clone()], 1, 30, "$0.30");
    let children = [span(2, 1, Value::Null), span(3, 2, using("chat", 10)), span(4, 1, using("chat", 20))];
    check([agent].into_iter().chain(children).collect(), 2, 30, "$0.30");
}

#[test]
fn wrappers_of_one_call_count_once_and_pool_what_they_know() {
    let chain = |outer, inner| vec![span(1, 0, outer), span(2, 1, Value::Null), span(3, 2, inner)];
    check(chain(using("chat", 10), using("chat", 10)), 1, 10, "$0.10");
    check(chain(using("chat", 10), using("chat", 0)), 1, 10, "$0.10");
    check(chain(using("chat", 0), using("chat", 10)), 1, 10, "$0.10");
    check(chain(using("chat", 0), using("chat", 0)), 1, 0, "unknown");
    check(chain(with(using("chat", 10), "llm.cost.total", 2), using("chat", 10)), 1, 10, "$2.00");
    check(chain(using("chat", 10), with(using("chat", 10), "gen_ai.request.model", Value::Null)), 1, 10, "$0.10");
}

#[test]
fn what_a_tool_spends_inside_a_call_is_its_own() {
    let around = |inner| vec![span(1, 0, using("chat", 10)), span(2, 1, using("execute_tool", 0)), span(3, 2, inner)];
    check(around(using("chat", 20)), 2, 30, "$0.30");
    check(around(using("chat", 0)), 2, 10, "$0.10 + 1 unpriced");
    check(vec![span(1, 0, using("invoke_agent", 30)), span(2, 1, using("embeddings", 5))], 2, 35, "$0.35");
}

#[test]
fn one_answer_seen_by_two_instrumentations_counts_once() {
    let answer = |id, end| Span { end: Some(end), ..span(id, 0, with(using("chat", 10), "gen_ai.response.id", "r")) };
    check(vec![answer(1, 9_000_000), answer(2, 8_000_000)], 1, 10, "$0.10");
    check(vec![answer(1, 1_500_000), answer(2, 8_000_000)], 2, 20, "$0.20");
}

#[test]
fn the_unknown_is_never_zero() {
    let stranger = span(1, 0, with(using("chat", 10), "gen_ai.request.model", "stranger"));
    check(vec![stranger.clone()], 1, 10, "unknown");
    check(vec![stranger, span(2, 0, using("chat", 0)), span(3, 0, using("chat", 42))], 3, 52, "$0.42 + 2 unpriced");
    let (running, refused) = (span(1, 0, using("chat", 0)), span(2, 0, using("chat", 0)));
    check(vec![Span { end: None, ..running }, Span { error: Some("429".into()), ..refused }], 0, 0, "$0.00");
    assert_eq!(word_spending(&Spending { calls: 1, dollars: 1e-7, ..Default::default() }), "<$0.0001");
}
