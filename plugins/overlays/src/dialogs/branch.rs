//! Going on from the playhead: by keyboard, with other prompts, or in the editor.

use std::path::PathBuf;

use canvas_branch::{Offer, Prompt};
use canvas_link::{Link, WorldRef};
use canvas_model::{Branching, Command, Contrast, Onward, Reply, RunOrder};
use canvas_widgets::{text, theme::Palette};
use egui::{Key, Modifiers, RichText, ScrollArea, TextEdit, Ui, vec2};
use egui_phosphor::regular as icon;

use super::{Desk, Dialog, Inquiry, decision, field, head};
use crate::{
    actions::Action,
    controls::{hinted_row, tick_box},
};

const WAYS: [(Onward, [&str; 3]); 3] = [
    (Onward::ByKeyboard, [icon::STEERING_WHEEL, "Drive it yourself", "with the arrow keys"]),
    (Onward::ByGraph, [icon::PLAY, "Let the graph go on", "as it is below"]),
    (Onward::InEditor, [crate::graphs::ICON, "Edit the graph first", "it waits in the editor"]),
];

pub(super) struct Brancher {
    order: Branching,
    /// The names and the recordings of a world's two agents, if it compares them.
    rivals: Vec<(String, PathBuf)>,
    inquiry: Inquiry,
    offer: Option<Offer>,
    /// As the person has them now.
    prompts: Vec<Prompt>,
    reuses_replies: bool,
    /// For a recording that has no graph.
    graph_file: String,
}

impl Brancher {
    pub fn new(world: &WorldRef, link: &mut Link) -> Self {
        let contrast = world.state.contrast.as_ref();
        let rivals = contrast.into_iter().flat_map(|contrast| ["A", "B"].into_iter().zip(&contrast.rivals));
        let rivals: Vec<_> = rivals
            .filter_map(|(side, rival)| Some((format!("{side}: {}", rival.name), rival.recording.clone()?)))
            .collect();
        // It is the second that got worse.
        let recording = rivals.last().map_or(&world.state.recording, |(_, recording)| recording).clone();
        let step = contrast.map_or(world.step().unwrap_or(0), |_| Contrast::step_at(world.now()));
        let (order, (inquiry, offer, prompts, graph_file)) =
            (Branching { recording, step, ..Default::default() }, Default::default());
        let mut brancher = Self { order, rivals, inquiry, offer, prompts, reuses_replies: true, graph_file };
        brancher.inquire(link);
        brancher
    }

    fn inquire(&mut self, link: &mut Link) {
        let (recording, step) = (self.order.recording.clone(), self.order.step);
        (self.inquiry, self.offer) = (Inquiry::of(link, Command::Run(RunOrder::Branchable { recording, step })), None);
    }

    fn choose_rival(&mut self, ui: &mut Ui, link: &mut Link) {
        let was = self.order.recording.clone();
        ui.horizontal_wrapped(|ui| {
            for (name, recording) in &self.rivals {
                ui.selectable_value(&mut self.order.recording, recording.clone(), name);
            }
        });
        (self.order.recording != was).then(|| self.inquire(link));
    }

    fn show_offer(&mut self, ui: &mut Ui, offer: &Offer) {
        ui.add(egui::Label::new(RichText::new(&offer.name).weak()).truncate());
        let has_graph = offer.graph.is_some() || !self.graph_file.trim().is_empty();
        self.choose_way(ui, has_graph, offer);
        if offer.graph.is_none() {
            ui.weak(offer.lack.as_ref().map_or("The recording has no graph.".into(), |why| format!("Here {why}.")));
            ui.add(field(&mut self.graph_file, "A graph's file, to go on with"));
        }
        let was = self.prompts.clone();
        let scroll = ScrollArea::vertical().max_height((ui.content_rect().height() - 400.0).max(120.0));
        if !self.prompts.is_empty() {
            scroll.show(ui, |ui| {
                self.prompts.iter_mut().zip(&offer.prompts).for_each(|(now, then)| prompt(ui, now, then))
            });
        }
        if self.prompts != was && self.order.onward == Onward::ByKeyboard {
            self.order.onward = Onward::ByGraph;
        }
        if offer.replies > 0 && offer.graph.is_some() {
            tick_box(ui, &mut self.reuses_replies, "Reuse a recorded reply where the prompt is the same");
        }
        if let Some(worker) = &offer.worker {
            let actions = text::counted(offer.step as usize, "action");
            let words = format!("This starts your worker “{worker}”, and repeats {actions} there.");
            ui.colored_label(Palette::current(ui).warning, words);
        }
    }

    fn choose_way(&mut self, ui: &mut Ui, has_graph: bool, offer: &Offer) {
        let ways = &WAYS[..if has_graph { WAYS.len() } else { 1 }];
        let mut at = ways.iter().position(|(way, _)| *way == self.order.onward).unwrap_or_default();
        if ui.memory(|memory| memory.focused().is_none()) {
            let [up, down] = [Key::ArrowUp, Key::ArrowDown].map(|key| ui.input(|input| input.num_presses(key)));
            at = (at + down).saturating_sub(up).min(ways.len() - 1);
        }
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            for (index, (way, [symbol, name, hint])) in ways.iter().enumerate() {
                let hint = offer.graph.as_deref().filter(|_| *way == Onward::ByGraph).unwrap_or(hint);
                at = if hinted_row(ui, index == at, [symbol, name, hint], 0.0).clicked() { index } else { at };
            }
        });
        self.order.onward = ways[at].0;
    }

    fn branching(&self, offer: &Offer) -> Branching {
        let changed = self.prompts.iter().zip(&offer.prompts).filter(|(now, then)| now != then);
        let edits: Vec<_> = changed.map(|(now, _)| now.edit()).collect();
        let named = Some(self.graph_file.trim()).filter(|named| !named.is_empty() && offer.graph.is_none());
        Branching {
            step: offer.step,
            edits: (!edits.is_empty()).then(|| serde_json::json!(edits)),
            graph: named.and_then(|named| std::path::absolute(canvas_workers::expand(named)).ok()),
            asks_again: !self.reuses_replies,
            worker: offer.worker.clone(),
            ..self.order.clone()
        }
    }
}

fn prompt(ui: &mut Ui, now: &mut Prompt, then: &Prompt) {
    ui.horizontal(|ui| {
        ui.weak(format!("{} of {}", text::caption(&now.key), now.node));
        (now != then).then(|| ui.colored_label(Palette::current(ui).accent, "edited"));
    });
    let text = TextEdit::multiline(&mut now.text).margin(vec2(8.0, 6.0)).desired_rows(2).desired_width(f32::INFINITY);
    if ui.add(text).has_focus() {
        ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Enter));
    }
}

impl Dialog for Brancher {
    fn width(&self) -> f32 {
        if self.prompts.is_empty() { 420.0 } else { 540.0 }
    }

    fn show(&mut self, ui: &mut Ui, desk: &mut Desk) -> bool {
        if self.inquiry.poll(desk.link)
            && let Some(Reply::Run(offer)) = self.inquiry.reply()
        {
            self.offer = serde_json::from_value(offer.clone()).ok();
            self.prompts = self.offer.iter().flat_map(|offer| offer.prompts.clone()).collect();
            ui.request_repaint();
        }
        let offer = self.offer.clone();
        head(ui, &format!("Branch at step {}", offer.as_ref().map_or(self.order.step, |offer| offer.step)));
        (!self.rivals.is_empty()).then(|| self.choose_rival(ui, desk.link));
        match &offer {
            Some(offer) => self.show_offer(ui, offer),
            None if self.inquiry.answer.is_none() => _ = ui.weak("Reading the recording…"),
            None => self.inquiry.show_refusal(ui),
        }
        // It may drive a robot, so it takes a click.
        if offer.as_ref().is_some_and(|offer| offer.worker.is_some()) {
            ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Enter));
        }
        let decided = decision(ui, "Branch", offer.is_some());
        let order = offer.filter(|_| decided == Some(true)).map(|offer| RunOrder::Branch(self.branching(&offer)));
        desk.asked.extend(order.map(|order| Action::Send(Command::Run(order).into())));
        decided.is_some()
    }
}
