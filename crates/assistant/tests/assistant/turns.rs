use canvas_model::{ChatState::*, *};
use serde_json::{Value, json};

use crate::{bench::*, script::*};

pub fn metric(value: u32) -> Value {
    json!({"type": "metric", "title": "Success", "data": {"value": value}})
}

#[test]
fn each_provider_thinks_puts_a_card_on_a_board_and_answers() {
    for provider in PROVIDERS {
        let bench = Bench::with("", &format!("provider = {provider:?}"));
        bench
            .script
            .then([[vec![Piece::Thought("A metric.")], call("canvas_push", metric(87))].concat(), text("Là, 87%.")]);
        let (id, lines) = bench.ask("Show it", Idle);
        let [
            Said::Person(_),
            Said::Thinking(thought),
            Said::Tool { state: ToolState::Done(_), .. },
            Said::Answer(answer),
        ] = &lines[..]
        else {
            panic!("{provider}: {lines:#?}")
        };
        assert_eq!((&**thought, &**answer), ("A metric.", "Là, 87%."));
        let card = &bench.board("assistant/main").board.components[0];
        assert_eq!(card.data["value"], 87);
        holds(bench.request(1), &card.id);
        holds(bench.request(1), if provider == "openai" { "A metric." } else { "SEAL" });
        let Spending { calls, tokens, unpriced, .. } = bench.read(id).1.spending;
        assert_eq!(
            (calls, tokens.input, tokens.cache_read, tokens.output, unpriced),
            (2, 2000, 1200, 100, 2),
            "{provider}"
        );
    }
}

#[test]
fn a_model_is_asked_for_by_its_whole_name_with_the_fields_that_were_set() {
    for name in ["magistral-medium", "team::tuned", "hf.co/qwen3:8b"] {
        let bench = Bench::with("", &format!("model = {name:?}\nextra = {{ top_k = 5 }}"));
        bench.script.then([text("Here.")]);
        bench.ask("Hello", Idle);
        let request = bench.request(0);
        assert_eq!(
            [&request["model"], &request["top_k"], &request["reasoning_effort"]],
            [&json!(name), &json!(5), &Value::Null]
        );
    }
}

#[test]
fn a_turn_is_a_trace_with_its_recall_rounds_and_tools() {
    let bench = Bench::new();
    bench.script.then([call("remember", json!({"note": "The kitchen run is the baseline"})), text("Kept.")]);
    bench.ask("Remember it", Idle);
    bench.script.then([[vec![Piece::Thought("Hm.")], call("canvas_push", metric(1))].concat(), text("Done.")]);
    let spans = bench.spans(bench.ask("Which run is the baseline?", Idle).0);
    let names: Vec<_> = spans.iter().map(|span| span.name.as_str()).collect();
    assert_eq!(
        names,
        ["invoke_agent assistant", "retrieval memory", "chat scripted", "execute_tool canvas_push", "chat scripted"]
    );
    assert!(spans[1..].iter().all(|span| span.parent == Some(spans[0].id) && span.error.is_none()));
    let (recall, round) = (canvas_traces::Content(&spans[1]), canvas_traces::Content(&spans[2]));
    assert!(matches!(&recall.documents()[..], [note] if note.score.unwrap() > 0.5));
    assert_eq!(round.thinking().as_deref(), Some("Hm."));
    let last = &spans[4].attributes;
    let counts = [attribute::ROUND, attribute::MAX_ROUNDS, attribute::CONTEXT_LIMIT, "gen_ai.usage.input_tokens"];
    assert_eq!(counts.map(|key| last[key].as_u64().unwrap()), [2, 20, 8192, 1000]);
    for part in ["system", "tools", "recall", "history"] {
        assert!(last[&format!("{}{part}", attribute::CONTEXT_PART)].as_u64() > Some(0));
    }
    assert!(last["gen_ai.response.time_to_first_chunk"].is_f64());
}

#[test]
fn a_small_model_starts_with_few_tools_and_finds_others() {
    let bench = Bench::new();
    let requests = [json!({"query": "list the 3D worlds"}), json!({"query": "tour_set, and a timeline"})];
    bench
        .script
        .then(requests.map(|query| call("request_tools", query)).into_iter().chain([text("Ready."), text("Still.")]));
    let (id, _) = bench.ask("Get ready", Idle);
    assert_eq!(bench.offered(0), ["canvas_push", "request_tools"]);
    assert!(bench.request(0).to_string().len() < 2000);
    holds(bench.request(0), r#""enum":["metric","#);
    holds(bench.offered(1).join(" "), "world_list");
    holds(bench.request(2), "canvas_push takes the type timeline");
    bench.say(id, "And now?");
    bench.lines(id, Idle);
    holds(bench.offered(3).join(" "), "tour_set");
}

#[test]
fn a_small_model_is_given_the_tool_to_mend_a_faulty_card() {
    let bench = Bench::new();
    let faulty = json!({"type": "table", "data": {"ep1": 40}});
    bench.script.then([call("canvas_push", metric(1)), call("canvas_push", faulty), text("Done.")]);
    bench.ask("Show both", Idle);
    lacks(bench.request(1), "canvas_update");
    holds(bench.offered(2).join(" "), "canvas_update");
}

#[test]
fn notes_are_recalled_by_relevance_and_can_be_forgotten() {
    let mut bench = Bench::new();
    let notes = [
        ("Habitat episodes live in /data/val", false),
        ("The GPU box is called orion", false),
        ("Use metric units", true),
    ];
    bench.script.then([
        notes.map(|(note, always)| call("remember", json!({"note": note, "always": always}))).concat(),
        text("Kept."),
    ]);
    bench.ask("Remember these", Idle);
    bench.stop();
    bench.start();
    bench.script.then([call("forget", json!({"note": 1})), text("Gone.")]);
    bench.ask("Where is that episode of Habitat?", Idle);
    for note in ["/data/val", "metric units"] {
        holds(bench.request(2), note);
    }
    lacks(bench.request(2), "orion");
    bench.order(ChatOrder::ForgetNote(3));
    let Some(ChatReply::Memory { notes, .. }) = bench.order(ChatOrder::Memory) else { panic!("no notes") };
    assert!(matches!(&notes[..], [note] if note.text.contains("orion")));
    holds(bench.command(Command::Chat(ChatOrder::ForgetNote(3))).unwrap_err(), "no note 3");
}

#[test]
fn a_note_that_is_not_used_fades() {
    let bench = Bench::new();
    let store = canvas_store::chat::ChatStore::open(&bench.home.path().join("assistant.sqlite")).unwrap();
    for (id, days, text) in [(1, 0, "baseline alpha"), (2, 30, "baseline omega")] {
        let used = jiff::Timestamp::now().as_millisecond() - days * 86_400_000;
        store.put_note(&MemoryNote { id, text: text.into(), is_standing: false, used }).unwrap();
    }
    bench.script.then([text("Alpha.")]);
    let scores: Vec<_> = canvas_traces::Content(&bench.spans(bench.ask("baseline?", Idle).0)[1])
        .documents()
        .iter()
        .map(|note| note.score.unwrap())
        .collect();
    assert!((scores[1] / scores[0] - 0.65).abs() < 0.01, "{scores:?}");
}

#[test]
fn this_means_the_selection_and_another_agents_board_is_only_read() {
    let bench = Bench::new();
    bench.tool(
        "analyst",
        "canvas_push",
        json!({"canvas_id": "ci", "id": "rate", "type": "metric", "data": {"value": 94.25}}),
    );
    bench.tool("analyst", "world_open", json!({"name": "kitchen"}));
    let change = json!({"canvas_id": "ci", "component_id": "rate", "data": {"value": 0}});
    bench.script.then([call("read_board", json!({"board": "analyst/ci"})), call("canvas_update", change), text("No.")]);
    let (board, component) = (Some("analyst/ci".into()), Some("rate".into()));
    let about = About { board, component, world: Some(WorldId(1)), layer: None, seconds: Some(2.5) };
    let id = bench.begin();
    bench.order(ChatOrder::Say { conversation: id, text: "Zero this".into(), about, is_spoken: false });
    let states = tool_states(&bench.lines(id, Idle));
    assert!(
        matches!(&states[..], [ToolState::Done(read), ToolState::Failed(_)] if read.contains("94.25")),
        "{states:?}"
    );
    for told in ["94.25", "kitchen", "2.50 s", "world_query"] {
        holds(bench.request(0), told);
    }
    assert_eq!(bench.board("analyst/ci").board.components[0].data["value"], 94.25);
}

#[test]
fn a_spoken_turn_draws_on_main_and_replaces_only_its_own_cards() {
    let bench = Bench::new();
    bench.tool(ASSISTANT, "canvas_push", json!({"id": "rate", "type": "metric", "data": {"value": 1}}));
    let push = |value| {
        let data = json!({"value": value});
        call(
            "canvas_push",
            json!({"id": "rate", "canvas_id": "other", "canvas_title": "Mine", "type": "metric", "data": data}),
        )
    };
    let others = [call("canvas_remove", json!({"component_id": "rate"})), call("set_canvas", json!({"blocks": []}))];
    bench.script.then([push(2), push(3), others.concat(), text("Three.")]);
    let id = bench.begin();
    bench.order(ChatOrder::Say { conversation: id, text: "Show it".into(), about: About::default(), is_spoken: true });
    bench.lines(id, Idle);
    let cards = bench.board("assistant/main").board.components;
    assert_eq!(
        Vec::from_iter(cards.iter().map(|card| (&*card.id, card.data["value"].as_u64().unwrap()))),
        [("rate", 1), ("voice-rate", 3)]
    );
    assert_ne!(bench.board("assistant/main").board.title, "Mine");
    holds(bench.request(0), "is speaking");
}

#[test]
fn a_long_history_and_long_results_are_trimmed_to_the_context() {
    let bench = Bench::with("", "context = 4096");
    bench.tool(ASSISTANT, "canvas_push", json!({"type": "markdown", "data": {"markdown": "längé ".repeat(20_000)}}));
    let id = bench.begin();
    for turn in 0..6 {
        let reads = if turn == 5 { 15 } else { 1 };
        bench.script.then((0..reads).map(|_| call("get_canvas", json!({}))).chain([text(&"word ".repeat(300))]));
        bench.say(id, &format!("question {turn}"));
        bench.lines(id, Idle);
    }
    for Heard { body, .. } in bench.script.heard() {
        let messages = body["messages"].as_array().unwrap();
        assert!(body.to_string().len() < 4096 * 3, "{}", body.to_string().len());
        assert_eq!(messages[1]["role"], "user");
        let calls: Vec<_> = messages
            .iter()
            .flat_map(|message| message["tool_calls"].as_array())
            .flatten()
            .map(|call| &call["id"])
            .collect();
        assert_eq!(calls, Vec::from_iter(messages.iter().filter_map(|message| message.get("tool_call_id"))));
        assert_eq!(calls.len(), std::collections::HashSet::<_>::from_iter(&calls).len());
    }
    let last = bench.script.heard().pop().unwrap().body;
    holds(&last, "question 5");
    lacks(&last, "question 0");
}

#[test]
fn viewers_hear_of_a_turn_and_a_forgotten_conversation_is_gone() {
    let bench = Bench::new();
    let mut viewer = bench.client();
    bench.script.then([vec![Piece::Text("So far".into()), Piece::Stall]]);
    let id = bench.begin();
    bench.say(id, "A question");
    let mut next = |wanted: &dyn Fn(&ChatStatus) -> bool| {
        until(|| matches!(viewer.event().unwrap(), Event::Chat(status) if wanted(&status)).then_some(()));
    };
    next(&|status| status.state == Busy && status.conversations[0].title == "A question");
    until(|| (bench.read(id).0.last() == Some(&Said::Answer("So far".into()))).then_some(()));
    let after = bench.read(id).1.revision;
    let unchanged = bench.order(ChatOrder::Read { conversation: id, after, wait_ms: 1 });
    assert!(matches!(unchanged, Some(ChatReply::Lines { lines, .. }) if lines.is_empty()));
    bench.order(ChatOrder::Forget(id));
    next(&|status| status.state == Idle && status.conversations.is_empty());
    until(|| (bench.script.hung_up() == 1).then_some(()));
}
