use canvas_model::*;

use crate::Window;

#[test]
fn quick_messages_begin_one_conversation_in_their_order() {
    let mut window = Window::new();
    for text in ["one", " \n", "two"] {
        window.session.draft = text.into();
        window.session.send_draft(About::default());
    }
    window.until(|window| window.session.transcript.entries.len() == 2);
    assert_eq!(window.engine().said(), [("one", false), ("two", false)]);
    assert_eq!(window.engine().conversations.len(), 1);
}

#[test]
fn a_message_that_is_refused_goes_back_before_the_draft() {
    let mut window = Window::new();
    window.engine().refusal = Some("the disk is full");
    window.session.draft = "first".into();
    window.session.send_draft(About::default());
    window.session.draft += "and more";
    assert_eq!(window.remark(), "It was not sent: the disk is full");
    assert_eq!(window.session.draft, "first\n\nand more");
}

#[test]
fn a_window_opens_the_latest_conversation_and_leaves_one_that_is_deleted() {
    let mut first = Window::new();
    first.session.say("Hello".into(), About::default(), false);
    first.until(|window| window.session.transcript.is_at_work());
    let mut second = Window::on(first.engine.clone(), true);
    second.until(|window| window.session.transcript.entries.len() == 1);
    first.engine().answer("**Hi**", ChatState::Idle);
    second.until(|window| window.session.transcript.entries.len() == 2);
    assert_eq!(second.session.transcript.entries[1].card.as_ref().unwrap().markdown(), "**Hi**");

    second.session.draft = "kept".into();
    first.engine().conversations.clear();
    second.until(|window| window.session.transcript.id().is_none());
    assert_eq!(second.session.draft, "kept");
}

#[test]
fn only_a_local_window_lends_keys() {
    for is_local in [true, false] {
        let mut window = Window::on(Default::default(), is_local);
        window.set_up("[models.m]\nmodel = 'm'\nkey_env = 'PATH'");
        window.session.say("Hello".into(), About::default(), false);
        window.until(|window| !window.engine().said().is_empty());
        assert_eq!(window.engine().orders.iter().any(|order| matches!(order, ChatOrder::Lend(_))), is_local);
    }
}
