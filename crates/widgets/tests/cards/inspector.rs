//! The inspector's sections, stacked as in the panel. A choice is carried out as a window would.

use std::sync::Arc;

use canvas_digest::{Clock, Collector, Digest, Key};
use canvas_model::{ChatState, ChatStatus, Price, Prices, Span, SpanId, Theme, Time, Tokens, TraceId, attribute};
use canvas_traces::{Document, Message, Part, PriceList, ToolDefinition, Writing};
use canvas_widgets::{
    cards::{CardState, Host, Intent, Stage, Texture},
    inspector::{Assistant, Inspected, Section, Sights, Wish, stack},
    theme,
};
use egui::{Event, Shape, vec2};
use egui_kittest::{Harness, kittest::Queryable};
use image::RgbaImage;
use serde_json::json;

use crate::Pictures;

const MILLI: u64 = 1_000_000;
const PIXEL: &str = "R0lGODlhAQABAIAAAHSn/wAAACwAAAAAAQABAAACAkQBADs=";

#[derive(Default)]
struct Panel {
    digest: Digest,
    now: Option<u64>,
    chosen: Option<Key>,
    status: Option<ChatStatus>,
    wish: Option<Wish>,
    state: CardState,
    pictures: Pictures,
}

/// A picture's one pixel tells its layer and its moment.
struct Camera;

impl Sights for Camera {
    fn camera(&self) -> Option<&str> {
        Some("camera")
    }

    fn picture(&self, path: &str, nanos: u64, host: &mut dyn Host) -> Option<Result<Texture, String>> {
        host.frame(&Arc::new(RgbaImage::from_pixel(1, 1, [path.len() as u8, (nanos / MILLI) as u8, 0, 255].into())))
            .map(Ok)
    }
}

impl Panel {
    /// A span's moment is its step, in milliseconds.
    fn of(spans: impl IntoIterator<Item = (Span, Option<u32>)>) -> Self {
        let mut collector = Collector::default();
        for (span, step) in spans {
            collector.add(&span, step.map(|step| Time { step, nanos: u64::from(step) * MILLI }));
        }
        let price =
            Price { model: "small".into(), input: 10.0, output: 20.0, context: Some(10_000), ..Price::default() };
        let prices = PriceList::new(&Prices { models: vec![price], ..Prices::default() });
        Self { digest: collector.digest(&prices, None), ..Self::default() }
    }

    fn shown(self, sections: &'static [Section]) -> Harness<'static, Self> {
        let show = move |ui: &mut egui::Ui, panel: &mut Self| {
            if !theme::apply(ui.ctx(), Theme::Dark) {
                return;
            }
            panel.pictures.shown.clear();
            let glance = panel.digest.at(panel.now.map(|now| Clock { now, range: (0, 100 * MILLI) }), panel.chosen);
            let assistant = panel.status.as_ref().map(|status| Assistant { status, open_boards: Some(&[]) });
            let mut stage = Stage::new(&mut panel.state, &mut panel.pictures, &[]);
            stage.focused = true;
            stage.begin(ui);
            let inspected = Inspected { glance: Some(glance), sights: Some(&Camera), assistant };
            panel.wish = stack(ui, &mut stage, &inspected, sections).or(panel.wish);
            if let Some(Intent::Choose(span)) = panel.state.intents.pop() {
                panel.chosen = span;
                ui.request_repaint();
            }
        };
        let mut harness = Harness::builder().with_size([420.0, 2400.0]).build_ui_state(show, self);
        harness.run();
        harness
    }
}

fn timed(mut span: Span, id: u64, [start, end]: [u64; 2]) -> Span {
    (span.trace, span.id, span.start, span.end) = (TraceId(1), SpanId(id), start * MILLI, Some(end * MILLI));
    span
}

fn call(parent: Option<&Span>, id: u64, times: [u64; 2], input: u64, thinking: &str) -> Span {
    let mut span = timed(Span::model_call(parent, "local", "small"), id, times);
    span.set_tokens(Tokens { input, output: 50, ..Tokens::default() }).set(attribute::THINKING, thinking);
    span
}

fn turn() -> Panel {
    let mut lead = timed(Span::agent_turn(None, "lead", ""), 1, [0, 1000]);
    lead.set(attribute::MAX_ROUNDS, 8);
    let mut recall = timed(Span::retrieval(Some(&lead), "notes", "ci"), 2, [0, 10]);
    recall.set_documents(&[Document { id: "ci".into(), text: "CI runs at night".into(), score: Some(0.84) }]);
    let tools = ["search", "plot"].map(|name| ToolDefinition { name: name.into(), ..Default::default() });
    let mut first = call(Some(&lead), 3, [10, 300], 1000, "Search first");
    first.set_tools(&tools[..1]);
    let mut tool = timed(Span::tool_call(Some(&lead), "search", "", r#"{"query": "spl"}"#), 4, [300, 420]);
    tool.set_result("3 runs").error = Some("One index is offline".into());
    let helpers =
        [("reader", 5), ("critic", 6)].map(|(name, id)| timed(Span::agent_turn(Some(&lead), name, ""), id, [420, 700]));
    let mut last = call(Some(&lead), 7, [700, 1000], 9000, "Now answer");
    last.set_tools(&tools).set_input(&[Message::text("user", "Why?")]).set("gen_ai.response.time_to_first_chunk", 0.12);
    Panel::of([lead, recall, first, tool, last].into_iter().chain(helpers).map(|span| (span, None)))
}

#[track_caller]
fn says(harness: &Harness<Panel>, labels: &[&str]) {
    for label in labels {
        assert!(harness.query_all_by_label_contains(label).next().is_some(), "{label:?} is not shown");
    }
}

#[test]
fn a_turn_shows_its_rounds_tools_memories_context_and_agents() {
    let mut harness = turn().shown(&Section::ALL);
    says(&harness, &["Round 2 of 8", "Tokens in: 10.0k", "Cost: $0.10", "First token: 120 ms", "1 failed · search"]);
    says(&harness, &["9.0k of 10.0k tokens", "Near the limit: 1.0k left", "estimated from the messages"]);
    says(
        &harness,
        &["← query: spl", "→ 3 runs", "plot · round 2", "#1 · ci · 0.84", "CI runs at night", "Search first"],
    );
    says(&harness, &["Round 1 · lead · small · 290 ms · $0.011", "Phase 1 · 2 in parallel · 280 ms", "critic · done"]);
    assert!(["Firings", "Assistant"].iter().all(|title| harness.query_by_label(title).is_none()));

    harness.get_by_label_contains("Round 1 · lead · small").click();
    harness.run();
    says(&harness, &["Round 1 of 8", "1.0k of 10.0k tokens"]);
    assert!(harness.query_by_label_contains("Near the limit").is_none());
    harness.get_by_label_contains("1 failed").click();
    harness.run();
    says(&harness, &["Arguments", "\"query\": \"spl\"", "Tool · 120 ms"]);

    harness.get_by_label("Context").hover();
    harness.run();
    harness.get_by_label_contains("Put on the canvas").click();
    harness.run();
    assert_eq!(harness.state().wish, Some(Wish::Place(Section::Context)));
}

#[test]
fn at_a_playhead_the_call_of_that_step_shows_the_image_that_it_saw() {
    let mut calls = [2, 4, 6].map(|step| call(None, step, [10 * step, 10 * step + 5], 100, &format!("thought {step}")));
    calls[1].set(attribute::IMAGES, json!(["map"]));
    let image = Part::Image { mime: "image/gif".into(), base64: PIXEL.into() };
    calls[2].set_input(&[Message { role: "user".into(), parts: vec![image] }]);
    let mut harness = Panel::of(calls.map(|call| (call.id.0 as u32, call)).map(|(step, call)| (call, Some(step))))
        .shown(&Section::ALL);
    for (now, round, pixel) in [(3, 1, [6, 2, 0, 255]), (4, 2, [3, 4, 0, 255]), (9, 3, [0x74, 0xa7, 0xff, 255])] {
        harness.state_mut().now = Some(now * MILLI);
        harness.run();
        says(&harness, &[&format!("Round {round} · step {}", 2 * round), &format!("Tokens in: {}", 100 * round)]);
        assert!(harness.query_by_label(&format!("thought {}", 2 * round + 2)).is_none());
        assert_eq!(Vec::from_iter(harness.state().pictures.shown.iter().map(|shown| shown[(0, 0)].0)), [pixel]);
    }
}

#[test]
fn a_steps_firings_read_as_nodes_and_their_values() {
    let firing = |step: u32| {
        let mut span = timed(Span::begin(None, "planner"), step.into(), [step.into(), u64::from(step) + 1]);
        span.set(attribute::NODE, "planner").set(attribute::INPUTS, json!({"rgb": {"layer": "eye"}}));
        span.set(attribute::OUTPUTS, json!({"action": "left", "cost": f64::from(step) + 0.25001}));
        (span, Some(step))
    };
    let mut harness = Panel { now: Some(2 * MILLI), ..Panel::of((1..4).map(firing)) }.shown(&Section::ALL);
    assert_eq!(harness.query_all_by_label_contains("planner · action").count(), 1);
    harness.get_by_label("planner · action: left, cost: 2.25 · 1 ms").click();
    harness.run();
    says(&harness, &["Step 2", "Inputs", "Outputs", "eye"]);
    assert_eq!(harness.state().pictures.shown[0][(0, 0)].0, [3, 2, 0, 255]);
}

#[test]
fn a_large_flame_graph_is_merged_zoomed_searched_and_clicked() {
    let one = |id: u64| (timed(Span::begin(None, format!("job {id}")), id, [10 * id, 10 * id + 9]), None);
    let mut harness = Panel::of((1..=5000).map(one)).shown(&[Section::Flame]);
    let corners = |shape: &Shape| if let Shape::Mesh(mesh) = shape { mesh.vertices.len() } else { 4 };
    assert!(harness.output().shapes.iter().map(|clipped| corners(&clipped.shape)).sum::<usize>() < 1000);
    assert!(harness.query_by_label_contains("job").is_none());

    let middle = harness.get_by_label("Spans over time").rect().center_bottom() - vec2(0.0, 8.0);
    harness.hover_at(middle);
    harness.run();
    says(&harness, &["spans: click to zoom in"]);
    harness.event(Event::Zoom(1000.0));
    harness.run();
    harness.get_by_label("job 2501").click();
    harness.run();
    assert_eq!(harness.state().chosen, Some((TraceId(1), SpanId(2501))));

    harness.get_by_label("Find spans").click();
    harness.run();
    harness.get_by_label("Find spans").type_text("JOB 499");
    harness.run();
    says(&harness, &["11 found"]);
    harness.get_by_label("Next").click();
    harness.run();
    says(&harness, &["1 of 11", "job 499"]);
    assert!(harness.query_by_label("job 2501").is_none(), "what is found comes into sight");
}

#[test]
fn of_huge_texts_only_the_start_is_laid_out() {
    let huge = "wörds ".repeat(200_000);
    let mut span = call(None, 1, [0, 1], 1, &huge);
    span.set_output(&[Message::text("assistant", &*huge)]).set("gen_ai.agent.name", &*huge);
    let mut tool = timed(Span::tool_call(None, &huge, "", &huge), 2, [1, 2]);
    (span.name, tool.error) = (huge.clone(), Some(huge));
    let mut harness = Panel::of([(span, None), (tool, None)]).shown(&Section::ALL);
    for id in [1, 2] {
        harness.state_mut().chosen = Some((TraceId(1), SpanId(id)));
        harness.run();
        let letters = |shape: &Shape| if let Shape::Text(text) = shape { text.galley.text().len() } else { 0 };
        let laid_out: usize = harness.output().shapes.iter().map(|clipped| letters(&clipped.shape)).sum();
        assert!((2000..20_000).contains(&laid_out), "{laid_out}");
    }
}

#[test]
fn the_assistants_state_needs_no_trace() {
    let orchestrators = vec!["Fix the chart".into()];
    let status = ChatStatus { state: ChatState::Blocked, queue: [1, 0, 2], orchestrators, ..ChatStatus::default() };
    let harness = Panel { status: Some(status), ..Panel::default() }.shown(&Section::ALL);
    says(&harness, &["Waiting for you", "Messages 1 · actions 0 · refreshes 2", "1: Fix the chart", "Open boards"]);
    assert!(harness.query_by_label("Overview").is_none());
}

#[test]
fn two_agents_stand_side_by_side_and_the_first_different_output_opens_in_both() {
    let agent = |trace, turn: &str| {
        let firing = |(id, node, gave): (u64, &str, &str)| {
            let mut span = Span { trace: TraceId(trace), ..timed(Span::begin(None, node), id, [id, id + 1]) };
            span.set(attribute::NODE, node).set(attribute::OUTPUTS, json!({ "out": gave }));
            span.set(attribute::INPUTS, json!({ "in": format!("{node} of {trace}") }));
            (span, Some(1))
        };
        Panel::of([(1, "observe", "wall"), (2, "plan", turn), (3, "follow", turn)].map(firing)).digest
    };
    let shown = |digests: [Digest; 2]| {
        let show = move |ui: &mut egui::Ui, panel: &mut Panel| {
            if theme::apply(ui.ctx(), Theme::Dark) {
                let clock = Some(Clock { now: MILLI, range: (0, 100 * MILLI) });
                let glances = digests.each_ref().map(|digest| Some(digest.at(clock, panel.chosen)));
                let mut stage = Stage::new(&mut panel.state, &mut panel.pictures, &[]);
                let both = glances.map(|glance| Inspected { glance, ..Default::default() });
                canvas_widgets::inspector::side_by_side(ui, &mut stage, both, ["A has none", "B has none"]);
                if let Some(Intent::Choose(span)) = panel.state.intents.pop() {
                    panel.chosen = span;
                    ui.request_repaint();
                }
            }
        };
        let mut harness = Harness::builder().with_size([700.0, 2400.0]).build_ui_state(show, Panel::default());
        harness.run();
        harness
    };
    let mut harness = shown([agent(1, "left"), agent(2, "right")]);
    assert!(harness.query_by_label_contains("plan of").is_none());
    harness.get_by_label("First different output: plan").click();
    harness.run();
    let [a, b] = ["plan of 1", "plan of 2"].map(|words| harness.get_by_label_contains(words).rect());
    assert!(a.right() < 350.0 && b.left() > 350.0 && a.top() == b.top());

    assert!(shown([agent(1, "left"), agent(2, "left")]).query_by_label_contains("First different").is_none());
    let harness = shown([agent(1, "left"), Digest::default()]);
    assert!(harness.query_by_label("B has none").is_some() && harness.query_by_label("A has none").is_none());
}
