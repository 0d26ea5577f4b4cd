//! What a new conversation shows: things to ask, or how to get a model.

use canvas_chat::Session;
use canvas_model::{Level, Partner};
use canvas_widgets::{fonts, theme::Palette};
use egui::{FontId, Label, Margin, Rect, RichText, ScrollArea, Sense, StrokeKind, Ui, vec2};
use egui_phosphor::regular as icon;

use super::{Around, Chatting, MARGIN, composer::Composer, lines::note, name_of};
use crate::{
    actions::Action,
    controls::{menu_row, paint_icon, panel_frame},
};

const ABOUT_A_BOARD: [&str; 3] = ["Summarise this board", "What stands out here?", "Chart the figures on this board"];
const ABOUT_A_WORLD: [&str; 3] =
    ["What happened in this episode?", "Make a board of this episode's metrics", "Where did the agent get stuck?"];
const ABOUT_NOTHING: [&str; 3] = [
    "What can you show on the canvas?",
    "Make a checklist for a navigation experiment",
    "Draw an agent's loop as a diagram",
];

const LOCAL: [&str; 2] = ["ollama pull qwen3:8b", "agent-canvas model add qwen3:8b --url http://127.0.0.1:11434/v1"];
const LLAMA: &str = "agent-canvas model add local --url http://127.0.0.1:8080/v1";
const HOSTED: [&str; 2] = ["export ANTHROPIC_API_KEY=YOUR_KEY", "agent-canvas model add MODEL --provider anthropic"];

pub(super) fn page(ui: &mut Ui, content: impl FnOnce(&mut Ui)) {
    let area = ScrollArea::vertical().auto_shrink(false);
    area.show(ui, |ui| panel_frame(Margin::symmetric(MARGIN, 16)).show(ui, content));
}

pub(super) fn title(ui: &mut Ui, words: &str) {
    ui.add(Label::new(RichText::new(words).font(fonts::strong(16.0)).color(Palette::current(ui).text)).wrap());
}

pub(super) fn prose(ui: &mut Ui, words: &str) {
    ui.add(
        Label::new(RichText::new(words).size(12.5).line_height(Some(18.0)).color(Palette::current(ui).muted)).wrap(),
    );
}

/// A box that can be clicked, with words in it and an icon at its top right.
fn tile(ui: &mut Ui, words: &str, font: FontId, symbol: &str) -> egui::Response {
    let (palette, padding) = (Palette::current(ui), vec2(11.0, 9.0));
    let galley = ui.painter().layout(words.into(), font, palette.text, ui.available_width() - 46.0);
    let (rect, response) =
        ui.allocate_exact_size(vec2(ui.available_width(), galley.size().y + 2.0 * padding.y), Sense::CLICK);
    let (fill, ink) = if response.hovered() { (palette.raised, palette.text) } else { (palette.card, palette.muted) };
    ui.painter().rect(rect, 8, fill, (1.0, palette.border), StrokeKind::Inside);
    ui.painter().galley(rect.min + padding, galley, palette.text);
    paint_icon(
        ui,
        Rect::from_min_size(rect.right_top() - vec2(34.0, 0.0), vec2(34.0, 34.0)).center(),
        symbol,
        14.0,
        ink,
    );
    response
}

/// A click copies it.
pub(super) fn snippet(ui: &mut Ui, text: &str, asked: &mut Vec<Action>) {
    if tile(ui, text, FontId::monospace(11.5), icon::COPY).on_hover_text("Copy").clicked() {
        asked.extend([Action::CopyText(text.into()), Action::Hint("Copied")]);
    }
}

pub(super) fn section(ui: &mut Ui, words: &str) {
    ui.add_space(8.0);
    ui.label(RichText::new(words).font(fonts::strong(12.5)).color(Palette::current(ui).text));
}

pub(super) fn show(ui: &mut Ui, session: &mut Session, composer: &Composer, Around { shell, asked, .. }: &mut Around) {
    let (status, partner) = (&shell.engine.chat, session.transcript.partner.clone());
    page(ui, |ui| {
        if partner != Partner::Assistant {
            title(ui, name_of(&partner));
            return prose(ui, "This agent is offered the canvas tools. The inspector shows its runs as they happen.");
        } else if status.settings.is_empty() {
            return;
        } else if let Some(problem) = &status.problem {
            title(ui, "The assistant cannot start");
            note(ui, Level::Warning, problem);
            section(ui, "Its settings");
            snippet(ui, &status.settings, asked);
        } else if status.model.is_none() {
            set_up(ui, asked);
        } else {
            title(ui, "What shall I show you?");
            prose(ui, "Ask about what is on the canvas, or have a board made. “This” means what you have selected.");
            ui.add_space(6.0);
            let about = composer.about(shell);
            let ideas = if about.world.is_some() {
                ABOUT_A_WORLD
            } else if about.board.is_some() {
                ABOUT_A_BOARD
            } else {
                ABOUT_NOTHING
            };
            for idea in ideas {
                if tile(ui, idea, FontId::proportional(13.0), icon::ARROW_UP_RIGHT).clicked() {
                    session.say(idea.into(), about.clone(), false);
                }
            }
        }
        ui.add_space(8.0);
        asked.extend(
            menu_row(ui, icon::PLUGS, "Talk to an AG-UI agent…", "").then_some(Action::Chat(Chatting::Connect)),
        );
    });
}

fn set_up(ui: &mut Ui, asked: &mut Vec<Action>) {
    title(ui, "The assistant needs a model");
    prose(ui, "Add one in a terminal, and this panel will notice.");
    section(ui, "On this machine, with Ollama");
    snippet(ui, &LOCAL.join("\n"), asked);
    section(ui, "With a llama.cpp or vLLM server");
    snippet(ui, LLAMA, asked);
    section(ui, "Hosted by Anthropic, OpenAI or Gemini");
    snippet(ui, &HOSTED.join("\n"), asked);
    prose(ui, "Keys stay in the environment, so open this window from that shell.");
}
