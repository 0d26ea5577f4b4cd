use canvas_link::Link;
use canvas_model::{Audience, Command, Reply, Scope, Share, SharingOrder, SharingReply, Step};
use canvas_widgets::{text, theme::Palette};
use egui::{Align, Button, Layout, Ui, vec2};
use egui_phosphor::regular as icon;

use super::{Desk, Dialog, Inquiry, field, head};
use crate::{
    actions::Action,
    controls::{choice, filled_button, heading, hinted_row, tick_box},
};

const DAY: i64 = 24 * 3600 * 1000;

pub(super) struct Sharing {
    board: String,
    scope: Scope,
    days: Option<i64>,
    shares: Inquiry,
    /// Making or revoking a link.
    change: Inquiry,
}

impl Sharing {
    pub fn new(board: String, link: &mut Link) -> Self {
        let shares = Inquiry::of(link, Command::Sharing(SharingOrder::Shares(Some(board.clone()))));
        Self { board, scope: Scope::default(), days: None, shares, change: Inquiry::default() }
    }
}

impl Dialog for Sharing {
    fn width(&self) -> f32 {
        460.0
    }

    fn show(&mut self, ui: &mut Ui, desk: &mut Desk) -> bool {
        let Some(board) = desk.shell.items.board(&self.board) else { return true };
        let (palette, is_changed) = (Palette::current(ui), self.change.poll(desk.link));
        if is_changed {
            self.shares.ask(desk.link, Command::Sharing(SharingOrder::Shares(Some(self.board.clone()))));
        }
        self.shares.poll(desk.link);
        head(ui, &format!("Share {}", board.title()));
        ui.label("A link opens a read-only page that stays current as the board changes.");
        ui.radio_value(&mut self.scope, Scope::Authorized, "People who sign in with a key that may see it");
        if self.scope == Scope::Authorized {
            let mut is_roster = board.audience == Audience::Roster;
            let words = "Also those whose key only sees (--sees), with or without a link";
            if ui.horizontal(|ui| (ui.add_space(18.0), tick_box(ui, &mut is_roster, words)).1).inner.changed() {
                let audience = if is_roster { Audience::Roster } else { Audience::Operator };
                desk.asked.push(Step::Audience { board: self.board.clone(), audience }.into());
            }
        }
        ui.radio_value(&mut self.scope, Scope::Public, "Anyone with the link");
        if self.scope == Scope::Public {
            ui.colored_label(palette.warning, "No sign-in: whoever gets the link sees all that this board will show.");
        }
        let spans = [(None, "Never"), (Some(1), "After a day"), (Some(7), "After a week"), (Some(30), "After 30 days")];
        choice(ui, "Expires", &mut self.days, &spans.map(|(days, name)| (days, name.into())));
        self.change.show_refusal(ui);
        if let Some(Reply::Sharing(SharingReply::Link { url, .. })) = self.change.reply() {
            desk.asked.extend(is_changed.then(|| Action::CopyText(url.clone())));
            ui.add(field(&mut url.clone(), ""));
            ui.colored_label(palette.good, "Copied. Keep it: a link is not stored, and cannot be shown again.");
        }
        if let Some(Reply::Sharing(SharingReply::Shares { shares, address })) = self.shares.reply() {
            if address.is_none() {
                ui.weak("Nothing is being served now. Links work while “agent-canvas serve --http PORT” runs.");
            }
            (!shares.is_empty()).then(|| heading(ui, "Links that work"));
            let revoked = egui::ScrollArea::vertical()
                .max_height(150.0)
                .show(ui, |ui| shares.iter().filter(|share| row(ui, share)).map(|share| share.id.clone()).last());
            revoked
                .inner
                .into_iter()
                .for_each(|id| self.change.ask(desk.link, Command::Sharing(SharingOrder::Revoke(id))));
        }
        let buttons = |ui: &mut Ui| {
            if ui.add(filled_button("Make a link", palette.accent, ui)).clicked() {
                let expires = self.days.map(|days| jiff::Timestamp::now().as_millisecond() + days * DAY);
                let order = SharingOrder::Share { board: self.board.clone(), scope: self.scope, expires };
                self.change.ask(desk.link, Command::Sharing(order));
            }
            ui.add(Button::new("Done").min_size(vec2(72.0, 28.0))).clicked()
        };
        ui.horizontal(|ui| ui.with_layout(Layout::right_to_left(Align::Center), buttons).inner).inner
    }
}

/// Returns whether it is to be revoked.
fn row(ui: &mut Ui, share: &Share) -> bool {
    let (symbol, whom) =
        if share.scope == Scope::Public { (icon::GLOBE, "Anyone") } else { (icon::LOCK_SIMPLE, "Signed in") };
    let until = share.expires.map_or(String::new(), |time| format!(", until {}", text::moment(time / 1000)));
    let rect =
        hinted_row(ui, false, [symbol, whom, &format!("made {}{until}", text::moment(share.created / 1000))], 68.0)
            .rect;
    ui.place(rect.with_min_x(rect.right() - 66.0).shrink(2.0), Button::new("Revoke")).clicked()
}
