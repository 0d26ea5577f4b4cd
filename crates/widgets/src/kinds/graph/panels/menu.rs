//! A menu of the commands that can be carried out now.

use egui::{Align, Layout, Pos2, Sense, Ui, vec2};

use super::parts::{self, ROW};
use crate::{
    kinds::graph::editor::{Editor, Popup, commands::Command},
    theme::Palette,
};

const GAP: f32 = 9.0;

pub fn show(ui: &mut Ui, editor: &mut Editor, at: Pos2, commands: &'static [&'static [Command]]) {
    let groups =
        commands.iter().map(|group| Vec::from_iter(group.iter().copied().filter(|command| editor.can(*command))));
    let groups: Vec<_> = groups.filter(|group| !group.is_empty()).collect();
    if groups.is_empty() {
        return;
    }
    let height = groups.iter().map(|group| group.len() as f32 * ROW + GAP).sum::<f32>() - GAP + 12.0;
    let (rect, palette) = (parts::kept_within(ui, at, vec2(264.0, height)), Palette::current(ui));
    let ui = &mut parts::floating(ui, "menu", rect, 6.0, Layout::top_down(Align::Min));
    editor.floating.push(rect);
    let mut chosen = None;
    for (index, group) in groups.into_iter().enumerate() {
        if index > 0 {
            ui.painter().hline(rect.x_range(), ui.cursor().top() + GAP / 2.0, (1.0, palette.border));
            ui.add_space(GAP);
        }
        for command in group {
            let (icon, name) = editor.caption(command);
            chosen = chosen.or(parts::row(ui, (icon, palette.muted), name, &command.keys(), false, Sense::click())
                .clicked()
                .then_some(command));
        }
    }
    match chosen {
        Some(command) => {
            editor.run(ui, command);
            ui.ctx().request_repaint();
        }
        None => editor.popup = Some(Popup::Menu { at, commands }),
    }
}
