use canvas_model::{Span, SpanEvent, Tokens};
use canvas_traces::{Content, Document, Facts, Message, Part, Role, ToolDefinition, Writing};
use serde_json::{Value, json};

use crate::span;

fn facts(attributes: Value) -> Facts {
    Facts::of(&span(1, 0, attributes))
}

fn weather_call() -> Part {
    Part::ToolCall { id: "c1".into(), name: "weather".into(), arguments: r#"{"city":"Oslo"}"#.into() }
}

/// What each convention below says in its own way.
fn exchange() -> (Vec<Message>, Vec<Message>) {
    let result = Part::ToolResult { id: "c1".into(), result: "rain".into() };
    let input = vec![
        Message::text("system", "Be brief."),
        Message::text("user", "Weather?"),
        Message { role: "assistant".into(), parts: vec![weather_call()] },
        Message { role: "tool".into(), parts: vec![result] },
    ];
    (input, vec![Message::text("assistant", "It rains.")])
}

#[test]
fn every_convention_gives_the_same_messages() {
    let input = json!([
        {"role": "user", "parts": [{"type": "text", "content": "Weather?"}]},
        {"role": "assistant", "parts": [{"type": "tool_call", "id": "c1", "name": "weather", "arguments": {"city": "Oslo"}}]},
        {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c1", "response": "rain"}]},
    ]);
    let (system, output) = (
        json!([{"type": "text", "content": "Be brief."}]),
        json!([{"role": "assistant", "parts": [{"type": "text", "content": "It rains."}]}]),
    );
    let structured =
        json!({"gen_ai.system_instructions": system, "gen_ai.input.messages": input, "gen_ai.output.messages": output});
    let in_strings =
        structured.as_object().unwrap().iter().map(|(key, value)| (key.clone(), value.to_string())).collect();
    let open_inference = json!({
        "llm.input_messages.10.message.role": "tool",
        "llm.input_messages.10.message.tool_call_id": "c1",
        "llm.input_messages.10.message.content": "rain",
        "llm.input_messages.0.message.role": "system",
        "llm.input_messages.0.message.content": "Be brief.",
        "llm.input_messages.1.message.role": "user",
        "llm.input_messages.1.message.contents.0.message_content.type": "text",
        "llm.input_messages.1.message.contents.0.message_content.text": "Weather?",
        "llm.input_messages.2.message.role": "assistant",
        "llm.input_messages.2.message.tool_calls.0.tool_call.id": "c1",
        "llm.input_messages.2.message.tool_calls.0.tool_call.function.name": "weather",
        "llm.input_messages.2.message.tool_calls.0.tool_call.function.arguments": r#"{"city":"Oslo"}"#,
        "llm.output_messages.0.message.role": "assistant",
        "llm.output_messages.0.message.content": "It rains.",
    });
    let open_llmetry = json!({
        "gen_ai.prompt.0.role": "system", "gen_ai.prompt.0.content": "Be brief.",
        "gen_ai.prompt.1.role": "user", "gen_ai.prompt.1.content": r#"[{"type": "text", "text": "Weather?"}]"#,
        "gen_ai.prompt.2.role": "assistant", "gen_ai.prompt.2.tool_calls.0.id": "c1",
        "gen_ai.prompt.2.tool_calls.0.name": "weather", "gen_ai.prompt.2.tool_calls.0.arguments": r#"{"city":"Oslo"}"#,
        "gen_ai.prompt.3.role": "tool", "gen_ai.prompt.3.content": "rain", "gen_ai.prompt.3.tool_call_id": "c1",
        "gen_ai.completion.0.content": "It rains.",
    });
    let calls = json!([{"id": "c1", "function": {"name": "weather", "arguments": r#"{"city":"Oslo"}"#}}]);
    let events = [
        ("gen_ai.system.message", json!({"content": "Be brief."})),
        ("gen_ai.user.message", json!({"gen_ai.event.content": r#"{"content": "Weather?"}"#})),
        ("gen_ai.assistant.message", json!({"tool_calls": calls.to_string()})),
        ("gen_ai.tool.message", json!({"id": "c1", "content": "rain"})),
        ("gen_ai.choice", json!({"index": 0, "message": r#"{"content": "It rains."}"#})),
    ];
    let event =
        |(name, body): (&str, Value)| SpanEvent { time: 1, name: name.into(), attributes: span(1, 0, body).attributes };
    let in_events = Span { events: events.map(event).into(), ..span(1, 0, json!({})) };
    let mut ours = Span::model_call(None, "openai", "gpt-4o");
    ours.set_input(&exchange().0).set_output(&exchange().1);

    let others = [structured, in_strings, open_inference, open_llmetry].map(|attributes| span(1, 0, attributes));
    for span in others.iter().chain([&in_events, &ours]) {
        assert_eq!((Content(span).input_messages(), Content(span).output_messages()), exchange(), "{span:?}");
    }
}

#[test]
fn pictures_and_reasoning_are_found_and_json_text_stays_text() {
    let picture = Part::Image { mime: "image/png".into(), base64: "AAAA".into() };
    let seen = span(
        1,
        0,
        json!({
            "llm.input_messages.0.message.contents.0.message_content.type": "image",
            "llm.input_messages.0.message.contents.0.message_content.image.image.url": "data:image/png;base64,AAAA",
            "llm.input_messages.1.message.content": "[1, 2]",
            "gen_ai.output.messages": [{"parts": [
                {"type": "reasoning", "content": "Hmm."},
                {"type": "blob", "modality": "image", "mime_type": "image/png", "content": "AAAA"},
                {"type": "uri", "uri": "https://example.com/a.png"},
            ]}],
        }),
    );
    let input = Content(&seen).input_messages();
    assert_eq!((&input[0].parts[0], input[1].words()), (&picture, "[1, 2]".into()));
    let said = Content(&seen).output_messages().remove(0).parts;
    assert_eq!(said[1..], [picture, Part::Attachment("https://example.com/a.png".into())]);
    assert_eq!(Content(&seen).thinking().unwrap(), "Hmm.");
}

#[test]
fn tools_and_documents_are_read() {
    let tool = ToolDefinition { name: "weather".into(), description: "Looks outside".into() };
    let document = Document { id: "n1".into(), text: "Oslo is wet".into(), score: Some(0.75) };
    let schema = json!({"type": "function", "function": {"name": "weather", "description": "Looks outside"}});
    let theirs = span(
        1,
        0,
        json!({
            "llm.tools.0.tool.json_schema": schema.to_string(),
            "retrieval.documents.0.document.id": "n1",
            "retrieval.documents.0.document.content": "Oslo is wet",
            "retrieval.documents.0.document.score": "0.75",
        }),
    );
    let mut ours = Span::retrieval(None, "memory", "weather");
    ours.set_tools(std::slice::from_ref(&tool)).set_documents(std::slice::from_ref(&document));
    for span in [&theirs, &ours] {
        assert_eq!((Content(span).tools(), Content(span).documents()), (vec![tool.clone()], vec![document.clone()]));
    }
}

#[test]
fn roles_follow_from_either_convention() {
    let cases = [
        (json!({"gen_ai.operation.name": "generate_content"}), Role::Model),
        (json!({"openinference.span.kind": "LLM"}), Role::Model),
        (json!({"llm.request.type": "embedding"}), Role::Embedding),
        (json!({"openinference.span.kind": "retriever"}), Role::Retrieval),
        (json!({"openinference.span.kind": "CHAIN"}), Role::Workflow),
        (json!({"gen_ai.operation.name": "invoke_agent", "gen_ai.request.model": "m"}), Role::Agent),
        (json!({"gen_ai.request.model": "m", "gen_ai.usage.prompt_tokens": "4"}), Role::Model),
        (json!({"gen_ai.request.model": "m"}), Role::Other),
        (json!({"agent_canvas.graph.node": "n"}), Role::Firing),
        (json!({"agent_canvas.graph.node": "n", "gen_ai.operation.name": "chat"}), Role::Model),
    ];
    for (attributes, role) in cases {
        assert_eq!(facts(attributes.clone()).role, role, "{attributes}");
    }
    let turn = Span::agent_turn(None, "scout", "7");
    let tool = Span::tool_call(Some(&turn), "weather", "c1", "{}");
    assert_eq!(
        (tool.trace, tool.parent, Facts::of(&tool).tool.unwrap()),
        (turn.trace, Some(turn.id), "weather".into())
    );
    assert_eq!(Facts::of(&turn).agent.zip(Facts::of(&turn).conversation), Some(("scout".into(), "7".into())));
}

#[test]
fn input_holds_cached_tokens_once() {
    let expected = Some(Tokens { input: 1000, output: 50, cache_read: 400, cache_write: 0, reasoning: 30 });
    let usage = |input: Value, output: u64, total: Option<u64>| {
        let attributes = json!({
            "llm.token_count.prompt": input, "llm.token_count.completion": output, "llm.token_count.total": total,
            "gen_ai.usage.cache_read.input_tokens": 400.0, "gen_ai.usage.reasoning.output_tokens": 30,
        });
        facts(attributes).tokens
    };
    assert_eq!(usage(json!(1000), 50, None), expected);
    assert_eq!(usage(json!("1000"), 50, Some(1050)), expected);
    assert_eq!(usage(json!(600), 50, Some(1050)), expected);
    assert_eq!(usage(json!(1000), 20, None), expected);
    assert_eq!(usage(json!(3), 50, None).unwrap().input, 403);
    assert_eq!(usage(json!(-1), 50, None), None);
    assert_eq!(usage(json!(1e300), 50, None), None);
}

#[test]
fn the_first_token_is_an_attribute_or_an_event() {
    assert_eq!(facts(json!({"gen_ai.response.time_to_first_chunk": "0.25"})).first_token, Some(0.25));
    let mut streamed = span(1, 0, json!({}));
    streamed.events.push(SpanEvent { time: 1_250_000, name: "First Token Stream Event".into(), ..Default::default() });
    assert_eq!(Facts::of(&streamed).first_token, Some(0.00025));
}

#[test]
fn odd_attributes_are_read_without_failing() {
    let deep = format!("gen_ai.prompt{}", ".0".repeat(100_000));
    let odd = span(
        1,
        0,
        json!({
            deep: 1, "gen_ai.prompt.0": 5, "gen_ai.prompt.0.role": [], "gen_ai.prompt.99999999999999999999.content": "x",
            "gen_ai.output.messages": "[".repeat(100_000), "llm.tools": 3, "retrieval.documents": [null, [], "bare"],
        }),
    );
    assert_eq!(Content(&odd).input_messages().len(), 1);
    assert_eq!(Content(&odd).output_messages()[0].words().len(), 100_000);
    assert_eq!((Content(&odd).tools(), &*Content(&odd).documents()[2].text), (vec![], "bare"));
}
