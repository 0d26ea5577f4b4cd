use canvas_link::BoardState;
use canvas_model::{Refresh, Step};
use canvas_widgets::theme::Palette;
use egui::{Key, Modifiers, TextEdit, Ui, vec2};

use super::{Desk, Dialog, decision, field, head};

const USUAL: [(&str, &str); 7] = [
    ("", "Never"),
    ("5m", "5 min"),
    ("30m", "30 min"),
    ("1h", "1 h"),
    ("6h", "6 h"),
    ("1d", "1 day"),
    ("07:00", "At 07:00"),
];

pub(super) struct Scheduling {
    board: String,
    title: String,
    agent: String,
    schedule: String,
    event: String,
    prompt: String,
    /// These came in a file, and do nothing until they are saved.
    is_offered: bool,
}

impl Scheduling {
    pub fn new(board: &BoardState, imported_prompt: Option<String>) -> Self {
        let imported = imported_prompt.map(|prompt| Refresh { prompt, ..Default::default() });
        let offered =
            imported.as_ref().or(board.refreshed.offered.as_deref()).filter(|_| board.keeping.refresh.is_none());
        let Refresh { prompt, schedule, event } =
            board.keeping.refresh.as_ref().or(offered).cloned().unwrap_or_default();
        Self {
            board: board.board.id.clone(),
            title: format!("Keep {} current", board.title()),
            agent: board.agent.clone().unwrap_or_default(),
            schedule: schedule.unwrap_or_default(),
            event: event.unwrap_or_default(),
            prompt,
            is_offered: offered.is_some(),
        }
    }
}

impl Dialog for Scheduling {
    fn width(&self) -> f32 {
        440.0
    }

    fn show(&mut self, ui: &mut Ui, desk: &mut Desk) -> bool {
        head(ui, &self.title);
        if self.is_offered {
            ui.colored_label(Palette::current(ui).warning, "This came with an imported file. Read it before you save.");
        }
        ui.weak("When");
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            USUAL.iter().for_each(|(text, name)| _ = ui.selectable_value(&mut self.schedule, (*text).into(), *name));
        });
        ui.add(field(&mut self.schedule, "Or an interval, a time of day, or a cron line"));
        ui.weak("And on this event or webhook");
        ui.add(field(&mut self.event, "Such as deploy"));
        ui.weak(format!("What {} is asked", self.agent));
        let prompt =
            TextEdit::multiline(&mut self.prompt).hint_text("Bring this board up to date").margin(vec2(8.0, 6.0));
        let scroll = egui::ScrollArea::vertical().max_height(160.0);
        if scroll.show(ui, |ui| ui.add(prompt.desired_rows(3).desired_width(f32::INFINITY))).inner.has_focus() {
            ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Enter));
        }
        ui.weak("The agent gets this as an event. To have a program started for it instead, see “agent-canvas refresh --help”.");
        let given = |text: &str| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
        let refresh =
            Refresh { prompt: self.prompt.trim().into(), schedule: given(&self.schedule), event: given(&self.event) };
        let refusal = refresh.check().err().map(|refusal| ui.colored_label(Palette::current(ui).bad, refusal.0));
        let decided = decision(ui, "Save", refusal.is_none());
        let step = Step::Schedule {
            board: self.board.clone(),
            refresh: Some(refresh).filter(|all| *all != Refresh::default()),
        };
        desk.asked.extend((decided == Some(true)).then(|| step.into()));
        decided.is_some()
    }
}
