//! The outline's list of workers, each with its health and a menu.

use canvas_model::{BUILT_IN_WORKER, Health, Worker, WorkerOrder};
use canvas_widgets::{text, theme::Palette};
use egui::{Align2, Button, FontId, Popup, Ui, vec2};
use egui_phosphor::regular as icon;

use crate::{Shell, actions::Action, outline::Row};

pub(crate) fn row(ui: &mut Ui, shell: &Shell, worker: &Worker, asked: &mut Vec<Action>) {
    let palette = Palette::current(ui);
    let (state, color) = match worker.health {
        Health::Stopped => ("stopped", palette.muted),
        Health::Starting => ("starting", palette.accent),
        Health::Running => ("running", palette.good),
        Health::Silent => ("silent", palette.warning),
        Health::Failed(_) => ("failed", palette.bad),
    };
    let name = if worker.name == BUILT_IN_WORKER { "Built-in simulator" } else { &worker.name };
    let (sign, [start, stop, restart]) = match worker.is_node_set() {
        true => (icon::FILE_PY, ["Load", "Unload", "Reload"]),
        false => (if worker.managed { icon::CPU } else { icon::PLUGS_CONNECTED }, ["Start", "Stop", "Restart"]),
    };
    let row = Row { trailing: 56.0, ..Row::new(sign, name, 0.0) };
    let (rect, response) = ui.push_id(&worker.name, |ui| row.show(ui, false)).inner;
    ui.painter().text(
        rect.right_center() - vec2(6.0, 0.0),
        Align2::RIGHT_CENTER,
        state,
        FontId::proportional(11.5),
        color,
    );
    Popup::menu(&response).width(rect.width()).show(|ui| {
        if let Health::Failed(cause) = &worker.health {
            ui.add(egui::Label::new(text::line(ui.painter(), cause, FontId::proportional(12.0), palette.bad, 420.0)));
        }
        let is_up = worker.process.is_some() || !matches!(worker.health, Health::Stopped | Health::Failed(_));
        let orders = [
            (WorkerOrder::Start, start, worker.managed && !is_up),
            (WorkerOrder::Stop, stop, worker.managed && is_up),
            (WorkerOrder::Restart, restart, worker.managed && is_up),
            (WorkerOrder::ShowLog, "Show its log", worker.log.is_some()),
        ];
        for (order, words, _) in orders.into_iter().filter(|(.., offered)| *offered) {
            asked.extend(ui.button(words).clicked().then(|| Action::Order(worker.name.clone(), order)));
        }
        if worker.is_node_set() {
            return;
        }
        let world = worker.worlds.last().copied().filter(|id| shell.worlds.by_id(Some(*id)).is_some());
        let goes = ui.add_enabled(world.is_some(), Button::new("Go to its world")).clicked();
        asked.extend(world.filter(|_| goes).map(Action::Visit));
    });
}
