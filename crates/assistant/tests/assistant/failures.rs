use canvas_model::{ChatState::*, *};
use canvas_providers::{Failure, Message, Request, Settings};
use serde_json::json;

use crate::{bench::*, script::*, turns::metric};

/// Side by side, since each waits between its tries.
fn with_each_provider(model: &str, test: impl Fn(Bench) + Sync) {
    std::thread::scope(|scope| {
        let test = &test;
        for provider in PROVIDERS {
            let thread = std::thread::Builder::new().name(provider.into());
            thread
                .spawn_scoped(scope, move || test(Bench::with("", &format!("provider = {provider:?}\n{model}"))))
                .unwrap();
        }
    });
}

fn notes(lines: &[Said]) -> Vec<&str> {
    lines.iter().filter_map(|said| if let Said::Note(_, text) = said { Some(text.as_str()) } else { None }).collect()
}

#[test]
fn a_rate_limit_and_a_servers_error_are_shown_and_retried() {
    with_each_provider("", |bench| {
        let limited =
            vec![Piece::Status(429, "Retry-After: Wed, 21 Oct 2015 07:28:00 GMT\r\n".into(), "Slow down".into())];
        bench.script.then([limited, status(529, "Overloaded"), text("Here.")]);
        let (_, lines) = bench.ask("Hello", Idle);
        holds(notes(&lines)[0], "429 Too Many Requests: Slow down. Trying again in 0 s (2 of 4)");
        holds(notes(&lines)[1], "Overloaded");
        assert_eq!(lines.last(), Some(&Said::Answer("Here.".into())));
    });
}

#[test]
fn a_stream_that_breaks_stalls_or_faults_is_retried_and_its_half_is_void() {
    std::thread::scope(|scope| {
        for end in [Piece::Break, Piece::Stall, Piece::Fault("Overloaded".into())] {
            scope.spawn(move || {
                with_each_provider("stall_seconds = 2", |bench| {
                    bench.script.then([
                        [text("Half"), call("canvas_push", metric(1)), vec![end.clone()]].concat(),
                        text("Whole."),
                    ]);
                    let (_, lines) = bench.ask("Hello", Idle);
                    assert!(matches!(&lines[1], Said::Note(Level::Warning, _)), "{lines:?}");
                    assert_eq!((lines.last(), tool_states(&lines)), (Some(&Said::Answer("Whole.".into())), vec![]));
                });
            });
        }
    });
}

#[test]
fn a_refusal_is_not_retried_and_loses_no_conversation() {
    with_each_provider("retries = 1", |bench| {
        bench.script.then([text("Blue."), status(401, "Bad key")]);
        let (id, _) = bench.ask("A colour?", Idle);
        bench.say(id, "Another?");
        holds(last_note(&bench.lines(id, Interrupted)), "401 Unauthorized: Bad key");
        let long_wait = vec![Piece::Status(429, "Retry-After: 3600\r\n".into(), String::new())];
        let cases = [
            (vec![status(500, "One"), status(500, "Two")], "Two"),
            (vec![long_wait], "wait 3600 s"),
            (vec![status(429, "insufficient_quota")], "quota"),
            (vec![vec![]], "gave no answer"),
        ];
        for (answers, shown) in cases {
            bench.script.then(answers);
            bench.order(ChatOrder::Retry(id));
            holds(last_note(&bench.lines(id, Interrupted)), shown);
        }
        bench.script.then([text("Red.")]);
        bench.order(ChatOrder::Retry(id));
        bench.lines(id, Idle);
        assert_eq!((bench.script.heard().len(), bench.request(7)), (8, bench.request(1)));
        holds(bench.request(7), "Blue.");
    });
}

#[test]
fn a_malformed_unknown_or_repeated_call_goes_back_as_an_error() {
    with_each_provider("", |bench| {
        let wrong = [
            vec![Piece::Call("canvas_push", r#"{"type": "met"#.into())],
            call("draw", json!({})),
            call("canvas_push", json!({"data": {}})),
        ];
        bench.script.then([
            wrong.concat(),
            call("canvas_push", metric(1)),
            call("canvas_push", metric(1)),
            text("Mended."),
        ]);
        bench.ask("Show it", Idle);
        for error in ["must be one JSON object", "there is no tool", "A valid canvas_push"] {
            holds(bench.request(1), error);
        }
        holds(bench.request(3), "on the board already");
        assert_eq!(bench.board("assistant/main").board.components.len(), 1);
    });
}

#[test]
fn a_server_with_less_context_than_was_set_gets_less_history() {
    let bench = Bench::new();
    let too_long = || status(400, "the request exceeds the available context size");
    bench.script.then([text(&"first ".repeat(300)), too_long(), text("Second."), too_long()]);
    let (id, _) = bench.ask("One", Idle);
    bench.say(id, "Two");
    bench.lines(id, Idle);
    holds(bench.request(1), "first first");
    lacks(bench.request(2), "first first");
    holds(last_note(&bench.ask("Three", Interrupted).1), "set `context`");
}

#[test]
fn rounds_tokens_and_dollars_are_bounded() {
    let cases = [
        ("rounds = 3", "", false, 3, "3 rounds"),
        ("turn_tokens = 2000", "", false, 2, "2000 tokens"),
        ("turn_tokens = 100", "", true, 1, "100 tokens"),
        ("turn_dollars = 0.003", "model = \"gpt-4o\"", false, 2, "$0.003"),
        ("day_dollars = 0.001", "model = \"gpt-4o\"", false, 1, "today's limit of $0.001"),
    ];
    for (budget, model, is_uncounted, rounds, shown) in cases {
        let bench = Bench::with(&format!("[budget]\n{budget}"), model);
        bench.script.then(vec![
            [
                call("list_canvases", json!({})),
                Vec::from_iter(is_uncounted.then_some(Piece::Uncounted))
            ]
            .concat();
            9
        ]);
        holds(last_note(&bench.ask("Loop", Interrupted).1), shown);
        assert_eq!(bench.script.heard().len(), rounds, "{budget}");
    }
}

#[test]
fn the_days_limit_outlasts_the_engine() {
    let mut bench = Bench::with("[budget]\nday_tokens = 1000", "");
    bench.script.then([text("One.")]);
    bench.ask("Hello", Idle);
    bench.stop();
    bench.start();
    holds(last_note(&bench.ask("Again", Interrupted).1), "`day_tokens`");
    assert_eq!(bench.script.heard().len(), 1);
}

#[test]
fn stop_ends_a_stream_and_a_tool_and_the_history_is_mended() {
    let mut bench = Bench::new();
    let wait = call("canvas_prompt", json!({"question": "Well?", "wait_seconds": 3000}));
    bench.script.then([vec![Piece::Text("Hm".into()), Piece::Stall], wait.clone(), wait, text("Back.")]);
    let id = bench.begin();
    bench.say(id, "First");
    until(|| (bench.read(id).0.len() == 2).then_some(()));
    bench.say(id, "Said meanwhile");
    assert_eq!(bench.status().queue, [1, 0, 0]);
    bench.order(ChatOrder::Stop(None));
    assert_eq!(last_note(&bench.lines(id, Interrupted)), "Stopped.");
    until(|| (bench.script.hung_up() == 1).then_some(()));
    assert_eq!(bench.spans(id)[0].error.as_deref(), Some("stopped"));

    let retry_until_running = |bench: &Bench| {
        bench.order(ChatOrder::Retry(id));
        until(|| tool_states(&bench.read(id).0).contains(&ToolState::Running).then_some(()));
    };
    retry_until_running(&bench);
    bench.order(ChatOrder::Stop(Some(id)));
    bench.lines(id, Interrupted);
    retry_until_running(&bench);
    bench.stop();
    bench.start();
    assert_eq!(tool_states(&bench.lines(id, Interrupted)), vec![ToolState::Failed("Stopped".into()); 2]);
    bench.say(id, "Last");
    bench.lines(id, Idle);
    let roles: Vec<_> =
        bench.request(3)["messages"].as_array().unwrap().iter().map(|message| message["role"].to_string()).collect();
    assert_eq!(roles.join(" ").replace('"', ""), "system user assistant user assistant tool assistant tool user");
    holds(bench.request(3), "Said meanwhile");
}

#[test]
fn a_blocking_call_is_cancelled_and_a_redirect_is_not_followed() {
    let (script, elsewhere) = (Script::new(), Script::new());
    let settings = format!("version = 1\n[models.m]\nmodel = \"m\"\nbase_url = \"http://{}/v1\"", script.address);
    let caller = Settings::parse(&settings).unwrap().open(None).unwrap();
    let request = Request { messages: vec![Message::person("Hello")], ..Default::default() };
    let moved =
        Piece::Status(307, format!("Location: http://{}/v1/chat/completions\r\n", elsewhere.address), String::new());
    script.then([vec![Piece::Stall], vec![moved]]);
    assert_eq!(caller.call_blocking(&request, || script.heard().len() == 1, |_| {}).unwrap_err(), Failure::Cancelled);
    until(|| (script.hung_up() == 1).then_some(()));
    holds(caller.call_blocking(&request, || false, |_| {}).unwrap_err(), "Redirects are not followed");
    assert!(elsewhere.heard().is_empty());
}

#[test]
fn what_is_not_set_up_is_said_and_nothing_is_called() {
    let bench = Bench::with("", "key_env = \"A_KEY_THAT_IS_LENT_LATER\"");
    holds(bench.status().problem.unwrap(), "A_KEY_THAT_IS_LENT_LATER is not set");
    let (id, lines) = bench.ask("Hello", Interrupted);
    holds(last_note(&lines), "is not set");
    assert!(bench.script.heard().is_empty());
    bench.order(ChatOrder::Lend(Secrets([("A_KEY_THAT_IS_LENT_LATER".into(), "sk-0123456789".into())].into())));
    bench.script.then([text("Hello.")]);
    bench.order(ChatOrder::Retry(id));
    bench.lines(id, Idle);
    holds(&bench.script.heard()[0].head, "authorization: Bearer sk-0123456789");

    bench.set_up("", "contxt = 1");
    holds(bench.status().problem.unwrap(), "assistant.toml: line 6: unknown field `contxt`");
    std::fs::remove_file(bench.home.path().join("assistant.toml")).unwrap();
    assert!(matches!(bench.status(), ChatStatus { model: None, problem: None, .. }));
    holds(last_note(&bench.ask("Hello", Interrupted).1), "agent-canvas model add");
}
