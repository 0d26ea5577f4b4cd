use jiff::{ToSpan, Zoned};
use serde_json::json;

use crate::*;

const SECOND: u64 = 1_000_000_000;

fn timed(span: Span, start: u64, seconds: u64) -> Span {
    Span { start, end: Some(start + seconds * SECOND), ..span }
}

fn price(input: &str) -> String {
    format!("[[price]]\nmodel = 'mine'\ninput = {input}\noutput = 0")
}

#[test]
fn calls_fall_into_local_days_weeks_and_turns() {
    let (bench, now) = (Bench::new(), Zoned::now());
    let monday = now.date() - (7 + now.weekday().to_monday_zero_offset()).days();
    let midnight = monday.to_zoned(now.time_zone().clone()).unwrap().timestamp().as_nanosecond() as u64;
    let turn = timed(Span::agent_turn(None, "scout", ""), midnight - 9 * SECOND, 60);
    let mut sunday = timed(call(Some(&turn), "gpt-4o", 1), midnight - 1, 2);
    sunday.set("gen_ai.response.time_to_first_chunk", 0.5);
    let later = timed(call(Some(&turn), "gpt-4o", 2), midnight, 4);
    let tool = |name, seconds| timed(Span::tool_call(Some(&turn), name, "", ""), midnight, seconds);
    let (slow, failed) = (tool("slow", 9), Span { error: Some("no".into()), ..tool("slow", 3) });
    let wrapped = Span { parent: Some(slow.id), ..tool("slow", 8) };
    bench.add(&[&turn, &sunday, &later, &tool("quick", 1), &wrapped]);
    bench.usage();
    bench.add(&[&slow, &failed]);

    let usage = bench.usage();
    let used = |periods: &str| {
        let used = usage[periods].as_array().unwrap().iter().filter(|period| period["calls"] != 0);
        Value::from_iter(used.map(|period| json!([period["date"], period["cost_usd"], period["latency_s"]])))
    };
    let day = |days: i8| (monday + days.days()).to_string();
    assert_eq!(used("days"), json!([[day(-1), 2.5, 2.0], [day(0), 5.0, 4.0]]));
    assert_eq!(used("weeks"), json!([[day(-7), 2.5, 2.0], [day(0), 5.0, 4.0]]));
    let fields = |list: &str, keys: &[&str]| {
        Value::from_iter(
            usage[list].as_array().unwrap().iter().map(|row| Value::from_iter(keys.iter().map(|key| row[key].clone()))),
        )
    };
    assert_eq!(fields("turns", &["calls", "cost", "first_token_s", "duration_s"]), json!([[2, "$7.50", 0.5, 60.0]]));
    assert_eq!(fields("rounds", &["round", "cost_usd", "first_token_s"]), json!([[2, 5.0, null], [1, 2.5, 0.5]]));
    assert_eq!(
        fields("slowest_tools", &["tool", "calls", "failures", "mean_s", "longest_s"]),
        json!([["slow", 2, 1, 6.0, 9.0], ["quick", 1, 0, 1.0, 1.0]])
    );
}

#[test]
fn a_sum_gives_way_to_the_calls_that_come_after_it() {
    let (bench, mut turn) = (Bench::new(), Span::agent_turn(None, "scout", ""));
    turn.set_tokens(Tokens { input: 3_000_000, ..Tokens::default() }).finish();
    bench.add(&[&turn]);
    assert_eq!(bench.spent(), [(3_000_000, "unknown".into())]);
    bench.add(&[&call(Some(&turn), "gpt-4o", 1), &call(Some(&turn), "gpt-4o", 2)]);
    assert_eq!(bench.spent(), [(3_000_000, "$7.50".into())]);
}

#[test]
fn a_sum_does_not_repeat_the_calls_of_a_trace_that_was_forgotten_as_it_ran() {
    let (bench, mut turn) = (Bench::new(), Span::agent_turn(None, "scout", ""));
    bench.add(&[&call(Some(&turn), "gpt-4o", 1)]);
    bench.call(Command::Traces(TraceOrder::Forget(turn.trace))).unwrap();
    bench.add(&[turn.set_tokens(Tokens { input: 1_000_000, ..Tokens::default() }).finish()]);
    assert_eq!(bench.spent(), [(1_000_000, "$2.50".into())]);
}

#[test]
fn edited_prices_reach_past_calls_and_a_mistake_changes_nothing() {
    let mut bench = Bench::new();
    let viewer = bench.handle().connect();
    bench.add(&[&call(None, "mine", 2), call(None, "mine", 1).set("llm.cost.total", 0.25)]);
    assert_eq!(
        (bench.spent(), &bench.usage()["prices"]["missing"]),
        (vec![(3_000_000, "$0.25 + 1 unpriced".into())], &json!(["mine"]))
    );

    bench.write("prices.toml", &price("3"));
    hear_activity(&viewer, |activity| activity.traces.iter().any(|trace| trace.spending.dollars == 6.0));
    assert_eq!(bench.spent()[0].1, "$6.25");

    bench.write("prices.toml", &price("three"));
    let notice = hear(&viewer, |event| if let Event::Notice(notice) = event { Some(notice.text) } else { None });
    assert!(notice.contains("prices.toml: line 3:"), "{notice}");
    assert_eq!((&*bench.spent()[0].1, &bench.usage()["prices"]["mistake"]), ("$6.25", &json!(notice)));

    bench.stop();
    bench.write("prices.toml", &price("0"));
    bench.restart();
    assert_eq!(bench.spent()[0].1, "$0.25");
}

#[test]
fn the_board_stays_current_after_a_restart() {
    let mut bench = Bench::new();
    let cards = |bench: &Bench| match bench.call(Command::FindBoard { name: USAGE_BOARD.into(), agent: "a".into() }) {
        Ok(Reply::Board(placed)) => placed.board,
        other => panic!("{other:?}"),
    };
    let draws = |board: Board| {
        for card in &board.components {
            let warnings = canvas_widgets::cards::Card::read(card).problems;
            assert!(warnings.is_empty(), "{}: {warnings:?}", card.id);
        }
        board
    };
    assert_eq!(bench.order(TraceOrder::ShowUsage), TraceReply::Board(USAGE_BOARD.into()));
    draws(cards(&bench));
    bench.restart();
    let viewer = bench.handle().connect();
    hear_activity(&viewer, |_| true);
    bench.add(&[&call(None, "gpt-4o", 1), &call(None, "`mine`\n# 1", 1)]);
    hear(&viewer, |event| {
        matches!(event, Event::Edited { .. })
            .then(|| cards(&bench))
            .filter(|board| board.component("models").unwrap().data["rows"] != json!([]))
    });

    let board = draws(cards(&bench));
    let models = &board.component("models").unwrap().data["rows"];
    assert_eq!([&models[0][7], &models[1][7]], ["$2.50", "unknown"]);
    assert_eq!(board.component("models").unwrap().data["columns"][7], json!({"label": "Cost", "align": "right"}));
    assert!(
        board.component("prices").unwrap().data["text"].as_str().unwrap().contains("**No price** for ` mine  # 1`")
    );
}
