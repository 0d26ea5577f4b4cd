//! The list of traces, to search, pick from and forget.

use canvas_inspector::Subject;
use canvas_link::Link;
use canvas_model::{Command, LayerKind, Reply, TraceId, TraceOrder, TraceReply, TraceSummary};
use canvas_traces::{word_seconds, word_spending, word_tokens};
use canvas_widgets::{text, theme::Palette};
use egui::{Align2, FontId, Key, ScrollArea, Sense, Ui, vec2};
use egui_phosphor::regular as icon;

use super::{Inspecting, Pick};
use crate::{
    Shell,
    actions::Action,
    controls::{hinted_row, list_row, paint_icon, paint_pair},
};

const ROW: f32 = 44.0;

#[derive(Default)]
pub(super) struct Picker {
    query: String,
    found: Vec<TraceSummary>,
    /// The words and the latest trace that the list is for.
    listed: Option<(String, Option<TraceId>)>,
    /// With whether its answer goes after what is listed.
    ticket: Option<(u64, bool)>,
    has_more: bool,
    /// A second click forgets it.
    doomed: Option<TraceId>,
}

impl Picker {
    fn keep_current(&mut self, shell: &Shell, link: &mut Link, is_at_end: bool) {
        if let Some((ticket, appends)) = self.ticket {
            let Some(answer) = link.answer(ticket) else { return };
            let page = if let Ok(Reply::Traces(TraceReply::Traces(page))) = answer { page } else { Vec::new() };
            (self.ticket, self.has_more) = (None, !page.is_empty());
            self.found.truncate(if appends { usize::MAX } else { 0 });
            self.found.extend(page);
        }
        let search = self.query.trim().to_owned();
        let wanted = Some((search.clone(), shell.engine.activity.traces.first().map(|latest| latest.id)));
        let appends = self.listed == wanted;
        if !appends || is_at_end && self.has_more {
            let before = self.found.last().filter(|_| appends).map(|oldest| oldest.start);
            self.ticket = Some((link.ask(Command::Traces(TraceOrder::List { search, before })), appends));
            self.listed = wanted;
        }
    }

    /// Returns whether it is done with.
    pub fn show(&mut self, ui: &mut Ui, shell: &Shell, link: &mut Link, asked: &mut Vec<Action>) -> bool {
        ui.add_space(6.0);
        let field = egui::TextEdit::singleline(&mut self.query).hint_text("Search by name, service, world or id");
        ui.add(field.frame(egui::Frame::new().inner_margin(6)).desired_width(f32::INFINITY)).request_focus();
        let (mut pick, query) = (None, self.query.trim().to_lowercase());
        let has_spans =
            |world: &&canvas_link::WorldRef| world.layers.by_key.keys().any(|key| key.kind == LayerKind::Span);
        let worlds = shell.worlds.all();
        let worlds =
            worlds.iter().rev().filter(has_spans).filter(|world| world.state.info.name.to_lowercase().contains(&query));
        for world in worlds.take(6) {
            let is_shown = shell.inspector.subject == Some(Subject::World(world.state.id));
            if hinted_row(ui, is_shown, [icon::GLOBE_SIMPLE, &world.state.info.name, "World"], 0.0).clicked() {
                asked.push(Action::Visit(world.state.id));
                pick = Some(Pick::ActiveWorld);
            }
        }
        if self.found.is_empty() && self.ticket.is_none() && self.listed.is_some() {
            ui.add_space(6.0);
            ui.weak(if query.is_empty() { "No traces are stored" } else { "No trace matches" });
        }
        let mut is_at_end = false;
        ScrollArea::vertical().auto_shrink(false).show_rows(ui, ROW, self.found.len(), |ui, places| {
            is_at_end = places.end >= self.found.len();
            let mut forgotten = None;
            for listed in &self.found[places] {
                let trace = shell.engine.activity.traces.iter().find(|own| own.id == listed.id).unwrap_or(listed);
                match row(ui, shell, trace, self.doomed == Some(trace.id)) {
                    Some(true) if self.doomed.replace(trace.id) == Some(trace.id) => forgotten = Some(trace.id),
                    Some(false) => pick = Some(Pick::Trace(trace.id)),
                    _ => {}
                }
            }
            self.found.retain(|trace| Some(trace.id) != forgotten);
            asked.extend(forgotten.map(|trace| Inspecting::Forget(trace).into()));
        });
        let before = self.ticket;
        self.keep_current(shell, link, is_at_end);
        (before != self.ticket).then(|| ui.request_repaint());
        if ui.input(|input| input.key_pressed(Key::Enter)) {
            pick = self.found.first().map(|trace| Pick::Trace(trace.id));
        }
        asked.extend(pick.map(|pick| Inspecting::Pick(pick).into()));
        pick.is_some() || ui.input(|input| input.key_pressed(Key::Escape))
    }
}

/// If it was clicked: whether on the button that forgets it.
fn row(ui: &mut Ui, shell: &Shell, trace: &TraceSummary, is_doomed: bool) -> Option<bool> {
    let (rect, response) = list_row(ui, ROW, shell.inspector.subject == Some(Subject::Trace(trace.id)), &trace.name);
    let (palette, spent) = (Palette::current(ui), &trace.spending);
    let color = match () {
        () if trace.errors > 0 => palette.bad,
        () if trace.is_running => palette.accent,
        () => palette.good,
    };
    let top = rect.shrink2(vec2(8.0, 0.0)).with_min_x(rect.left() + 24.0).with_max_y(rect.top() + 28.0);
    ui.painter().circle_filled(egui::pos2(rect.left() + 12.0, top.center().y), 3.5, color);
    paint_pair(ui, top, &trace.name, &text::moment((trace.start / 1_000_000_000) as i64));
    let facts = [
        trace.file.clone().or(Some(trace.service.clone())).filter(|name| !name.is_empty()),
        Some(word_seconds(trace.end.saturating_sub(trace.start) as f64 / 1e9)),
        Some(format!("{} span{}", word_tokens(trace.spans), if trace.spans == 1 { "" } else { "s" })),
        (spent.calls > spent.unpriced).then(|| word_spending(spent)),
    ];
    let facts = facts.into_iter().flatten().collect::<Vec<_>>().join(" · ");
    let mut below = top.translate(vec2(0.0, 17.0)).shrink2(vec2(0.0, 5.0));
    let mut forgets = false;
    if response.contains_pointer() || is_doomed {
        let place = below.with_min_x(below.right() - if is_doomed { 88.0 } else { 20.0 });
        let button = ui.interact(place, response.id.with("forget"), Sense::CLICK).on_hover_text("Forget this trace");
        if is_doomed {
            ui.painter().text(
                place.right_center(),
                Align2::RIGHT_CENTER,
                "Forget for good",
                FontId::proportional(11.5),
                palette.bad,
            );
        } else {
            paint_icon(
                ui,
                place.center(),
                icon::TRASH,
                14.0,
                if button.hovered() { palette.bad } else { palette.muted },
            );
        }
        (below.max.x, forgets) = (place.left() - 4.0, button.clicked());
    }
    text::paint_line(ui.painter(), below, &facts, FontId::proportional(11.5), palette.muted);
    (forgets || response.clicked()).then_some(forgets)
}
