//! Shows what a card's button would have its agent do, or what a graph's hooks would run, and sends it only if a person agrees.
//! It is drawn over the canvas, where nothing on a board can imitate it or change it.

use canvas_cards::{Proposal, Proposed};
use canvas_link::{Link, Sequel, Waker};
use canvas_model::{Command, Deed, Dispatch, GraphOrder};
use canvas_widgets::{fonts, theme::Palette};
use egui::{Align, Button, Context, Id, Layout, Modal, RichText};
use serde_json::Value;

use crate::{
    controls::{filled_button, floating_frame},
    verbatim::{self, Verbatim},
};

const WIDTH: f32 = 440.0;

/// What is shown of the proposal that is open.
pub(crate) struct Confirmation {
    question: String,
    details: Verbatim,
    opened: f64,
}

/// The question, and the details.
fn words_of(agent: &str, deed: &Deed) -> (String, String) {
    let json = |name: &str, value: &Value| if value.is_null() { String::new() } else { format!("\n{name}: {value:#}") };
    let (wish, mut details) = match deed.dispatch() {
        Some(Dispatch::Tool { tool, args, .. }) => ("run a tool", format!("tool: {tool}{}", json("arguments", args))),
        Some(Dispatch::Named { action, args }) => {
            ("carry out an action", format!("action: {action}{}", json("arguments", args)))
        }
        Some(Dispatch::Orchestrator { scope, tools, context }) => {
            let tools = tools.as_ref().map_or("any".into(), |tools| tools.join(", "));
            ("start a scoped task", format!("scope: {scope}\ntools: {tools}{}", json("context", context)))
        }
        Some(Dispatch::Agent { assignment, context }) => {
            ("take on an assignment", format!("assignment: {assignment}{}", json("context", context)))
        }
        None => ("act", String::new()),
    };
    if let Deed::Submitted { values, dispatch: Some(Dispatch::Named { args: Value::Null, .. }), .. } = deed {
        details += &json("values", &Value::Object(values.clone()));
    }
    (format!("Ask {agent} to {wish}?"), details)
}

impl Confirmation {
    fn of(proposal: &Proposal, opened: f64) -> Self {
        let (question, details) = match proposal {
            Proposal::Deed { agent, deed, .. } => words_of(agent, deed),
            Proposal::Hooks { commands, .. } => {
                let these = if commands.len() == 1 {
                    "this command".into()
                } else {
                    format!("these {} commands", commands.len())
                };
                let shown: Vec<_> =
                    commands.iter().map(|command| format!("$ {}", command.replace('\n', "\n  "))).collect();
                (format!("Let the graph run {these} on your computer?"), shown.join("\n"))
            }
        };
        Self { question, details: Verbatim::new(&details, WIDTH), opened }
    }
}

pub(crate) fn show(
    context: &Context,
    proposed: &mut Proposed,
    open: &mut Option<Confirmation>,
    link: &mut Link,
    waker: &Waker,
) {
    let Some(proposal) = &proposed.0 else { return };
    let confirmation = open.get_or_insert_with(|| Confirmation::of(proposal, context.time()));
    let is_armed = verbatim::is_armed(context, confirmation.opened, waker);
    let modal = Modal::new(Id::new("confirm")).frame(floating_frame(&context.global_style(), 16)).show(context, |ui| {
        let palette = Palette::current(ui);
        ui.set_width(WIDTH);
        ui.spacing_mut().item_spacing.y = 10.0;
        ui.label(RichText::new(&confirmation.question).font(fonts::strong(15.0)).color(palette.text));
        confirmation.details.show(ui);
        ui.horizontal(|ui| {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let confirm = ui.add_enabled(is_armed, filled_button("Confirm", palette.accent, ui));
                let cancel = ui.add(Button::new("Cancel").min_size([72.0, 28.0].into()));
                confirm.clicked().then_some(true).or(cancel.clicked().then_some(false))
            })
            .inner
        })
        .inner
    });
    let Some(agreed) = modal.inner.or((is_armed && modal.should_close()).then_some(false)) else { return };
    *open = None;
    context.request_repaint();
    let (command, words) = match proposed.0.take().filter(|_| agreed) {
        Some(Proposal::Deed { board, agent, deed }) => {
            (Command::Tell { board, deed: *deed }, format!("Sent to {agent}"))
        }
        Some(Proposal::Hooks { board, commands }) => (
            Command::Graph { board: Some(board), order: GraphOrder::AllowHooks(commands) },
            "The hooks are allowed".into(),
        ),
        None => return,
    };
    link.send_then(command, Some(Sequel::Say(words)));
}
