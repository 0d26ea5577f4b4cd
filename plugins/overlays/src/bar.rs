use canvas_model::{Theme, WorldStatus};
use canvas_widgets::theme::Palette;
use egui::{Align, Layout, Margin, Panel, Ui};
use egui_phosphor::regular as icon;

use crate::{
    Shell,
    actions::Action,
    chat::Chatting,
    controls::{action_button, panel_frame},
    dialogs::Wanted,
    graphs,
    inspector::Inspecting,
    rendering::Product,
    tabs,
    touring::Touring,
};

pub(crate) fn show(ui: &mut Ui, shell: &Shell, asked: &mut Vec<Action>) {
    let palette = Palette::current(ui);
    let panel = Panel::top("bar").exact_size(44.0).resizable(false).frame(panel_frame(Margin::symmetric(8, 0)));
    panel.show(ui, |ui| {
        ui.horizontal_centered(|ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            action_button(ui, asked, Action::ToggleOutline, icon::SIDEBAR_SIMPLE, "", false);
            let chats = shell.preferences.chat_shown;
            let wish = if chats { Chatting::Close } else { Chatting::Ask };
            action_button(ui, asked, Action::Chat(wish), icon::CHAT_TEARDROP_TEXT, "", chats);
            let is_wide = ui.available_width() > 1000.0;
            let worded = |words| if is_wide { words } else { "" };
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                action_button(ui, asked, Action::ToggleProperties, icon::SLIDERS_HORIZONTAL, "", false);
                let inspects = shell.preferences.traces_shown;
                action_button(ui, asked, Inspecting::Toggle.into(), icon::BRAIN, "", inspects);
                let other_theme = if shell.preferences.theme == Theme::Dark { icon::SUN } else { icon::MOON };
                action_button(ui, asked, Action::ToggleTheme, other_theme, "", false);
                action_button(ui, asked, Action::Shortcuts, icon::QUESTION, "", false);
                action_button(ui, asked, Action::Palette, icon::MAGNIFYING_GLASS, worded("Search"), false);
                action_button(ui, asked, Action::Dialog(Wanted::Render(Product::Picture)), icon::EXPORT, "", false);
                action_button(ui, asked, Action::Tour(Touring::ToggleStrip), icon::PRESENTATION, "", false);
                action_button(ui, asked, Action::OpenDialog, icon::FOLDER_OPEN, worded("Open"), false);
                action_button(ui, asked, Action::NewGraph(None), graphs::ICON, "", false);
                action_button(ui, asked, Action::NewEpisode, icon::PLAY_CIRCLE, worded("New episode"), false);
                ui.add_space(8.0);
                let asking: Vec<_> = shell.items.boards().filter(|(_, board)| !board.prompts.is_empty()).collect();
                // Each click goes on to the next board that asks.
                let next =
                    asking.iter().position(|(board, _)| shell.rig.faced() == Some(*board)).map_or(0, |index| index + 1);
                if let Some((board, _)) = asking.get(next).or(asking.first()) {
                    let count: usize = asking.iter().map(|(_, board)| board.prompts.len()).sum();
                    let words = if count == 1 { "1 question".into() } else { format!("{count} questions") };
                    action_button(ui, asked, Action::Focus(*board), icon::CHAT_CIRCLE_DOTS, &words, true);
                    ui.add_space(8.0);
                }
                let state = match shell.active().map(|world| &world.state.status) {
                    _ if shell.engine.stopped => {
                        Some(("Engine stopped", palette.warning, "It starts again with your next change"))
                    }
                    Some(WorldStatus::Stopped(cause)) => Some(("Recording stopped", palette.bad, cause.as_str())),
                    _ if shell.worlds.all().iter().any(|world| world.is_live()) => {
                        Some(("Recording", palette.good, "It goes on if you close this window"))
                    }
                    _ => None,
                };
                if let Some((words, color, detail)) = state {
                    ui.colored_label(color, words).on_hover_text(detail);
                    let (dot, _) = ui.allocate_exact_size(egui::vec2(10.0, 10.0), egui::Sense::hover());
                    ui.painter().circle_filled(dot.center(), 3.5, color);
                }
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| tabs::show(ui, shell, asked));
            });
        });
    });
}
