//! Stores as released versions wrote them. They never change, and must always open whole.

use canvas_model::{ChatState::*, *};

use crate::{bench::*, script::text};

fn with_store(dump: &str) -> Bench {
    let bench = Bench::new();
    rusqlite::Connection::open(bench.home.path().join("assistant.sqlite")).unwrap().execute_batch(dump).unwrap();
    bench
}

#[test]
fn version_1_opens_whole() {
    let bench = with_store(include_str!("../released/version-1.sql"));
    let [talk, errand] = [1, 2].map(ConversationId);
    assert!(matches!(&bench.lines(talk, Idle)[..], [Said::Person(_), Said::Tool { .. }, Said::Answer(_)]));
    holds(last_note(&bench.lines(errand, Interrupted)), "did not write the board");
    bench.script.then([text("The kitchen.")]);
    bench.say(talk, "Which baseline?");
    bench.lines(talk, Idle);
    for kept in ["Remember the baseline", "Kept as note 1", "(note 1) The baseline is the kitchen run"] {
        holds(bench.request(0), kept);
    }
    assert_eq!(bench.begin(), ConversationId(3));
}

#[test]
fn a_store_from_the_future_is_refused_and_the_canvas_goes_on() {
    let bench = with_store("PRAGMA user_version = 99;");
    holds(bench.command(Command::Chat(ChatOrder::Status)).unwrap_err(), "a newer Agent Canvas");
    bench.tool("analyst", "canvas_push", crate::turns::metric(1));
}
