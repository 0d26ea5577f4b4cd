//! What the panel shows in the conversation's place: the others, an agent's address, the memory, and how to get a voice.

use canvas_chat::Session;
use canvas_model::{ChatOrder, ChatState, Conversation, ConversationId, Level, Partner};
use canvas_widgets::{text, theme::Palette};
use egui::{Align, Button, Key, Label, Layout, Margin, Rect, ScrollArea, TextEdit, Ui, vec2};
use egui_phosphor::regular as icon;

use super::{
    Around, Chatting,
    composer::round_button,
    lines::note,
    name_of,
    welcome::{page, prose, section, snippet},
};
use crate::{
    actions::Action,
    controls::{filled_button, heading, hinted_row, icon_button, main_button, menu_row, panel_frame},
};

const TRANSCRIPTION: &str = "[transcription]\nmodel = \"whisper-1\"\nbase_url = \"http://127.0.0.1:8000/v1\"";
const SPEECH: &str = "[speech]\nmodel = \"tts-1\"\nvoice = \"alloy\"\nbase_url = \"http://127.0.0.1:8000/v1\"";
const RECENT_AGENTS: usize = 5;

#[derive(PartialEq)]
pub(super) enum Page {
    Talk,
    /// With the conversation that is about to be deleted.
    List(Option<ConversationId>),
    Connect {
        url: String,
        wants_focus: bool,
    },
    Memory,
    Voice,
}

impl Page {
    pub fn title(&self) -> Option<&'static str> {
        Some(match self {
            Self::Talk => return None,
            Self::List(_) => "Conversations",
            Self::Connect { .. } => "Talk to an AG-UI agent",
            Self::Memory => "Memory",
            Self::Voice => "Voice",
        })
    }
}

pub(super) fn show(ui: &mut Ui, shown: &mut Page, session: &mut Session, around: &mut Around) {
    if let Some((level @ Level::Error, words)) = &session.remark {
        panel_frame(Margin::same(8)).show(ui, |ui| note(ui, *level, words));
    }
    match shown {
        Page::Talk => {}
        Page::List(doomed) => {
            if list(ui, doomed, session, around) {
                session.recall(None);
                *shown = Page::Memory;
            }
        }
        Page::Connect { url, wants_focus } => page(ui, |ui| connect(ui, url, wants_focus, around)),
        Page::Memory => page(ui, |ui| memory(ui, session)),
        Page::Voice => page(ui, |ui| voice(ui, around)),
    }
}

/// Returns whether the memory was asked for.
fn list(ui: &mut Ui, doomed: &mut Option<ConversationId>, session: &mut Session, around: &mut Around) -> bool {
    let begun = around.shell.engine.chat.conversations.iter().filter(|one| !one.title.is_empty());
    let (errands, own): (Vec<_>, Vec<_>) = begun.partition(|one| one.is_errand);
    let rows = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        for (symbol, words, wish) in [
            (icon::NOTE_PENCIL, "New conversation", Chatting::New),
            (icon::PLUGS, "Talk to an AG-UI agent…", Chatting::Connect),
        ] {
            around.asked.extend(menu_row(ui, symbol, words, "").then_some(Action::Chat(wish)));
        }
        let wants_memory = menu_row(ui, icon::BRAIN, "What the assistant remembers", "");
        for (title, conversations) in [("Conversations", own), ("Refreshes and cards' actions", errands)] {
            (!conversations.is_empty()).then(|| ui.horizontal(|ui| (ui.add_space(8.0), heading(ui, title))));
            for conversation in conversations {
                ui.push_id(conversation.id, |ui| row(ui, conversation, doomed, session, around.asked));
            }
        }
        wants_memory
    };
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| panel_frame(Margin::same(8)).show(ui, rows).inner).inner
}

fn row(
    ui: &mut Ui,
    conversation: &Conversation,
    doomed: &mut Option<ConversationId>,
    session: &mut Session,
    asked: &mut Vec<Action>,
) {
    let (id, place) = (conversation.id, Rect::from_min_size(ui.cursor().min, vec2(ui.available_width(), 28.0)));
    if !ui.is_rect_visible(place) {
        ui.advance_cursor_after_rect(place);
        return;
    } else if *doomed == Some(id) {
        ui.allocate_ui_with_layout(place.size(), Layout::right_to_left(Align::Center), |ui| {
            ui.add(Button::new("Keep").min_size(vec2(64.0, 28.0))).clicked().then(|| *doomed = None);
            ui.add(filled_button("Delete", Palette::current(ui).bad, ui)).clicked().then(|| session.forget(id));
            ui.add(Label::new(&conversation.title).truncate());
        });
        return;
    }
    let symbol = match conversation.partner {
        _ if conversation.is_errand => icon::ARROWS_CLOCKWISE,
        Partner::Assistant => icon::CHAT_TEARDROP_TEXT,
        Partner::Remote(_) => icon::PLUGS,
    };
    let is_hovered = ui.rect_contains_pointer(place);
    let hint = match conversation.state {
        _ if is_hovered => String::new(),
        ChatState::Blocked => "Needs you".into(),
        ChatState::Busy => "Working".into(),
        ChatState::Interrupted => "Interrupted".into(),
        ChatState::Idle => text::moment(conversation.updated / 1000),
    };
    let (is_open, trailing) = (session.transcript.id() == Some(id), if is_hovered { 20.0 } else { 0.0 });
    let response = hinted_row(ui, is_open, [symbol, &conversation.title, &hint], trailing);
    asked.extend(response.clicked().then_some(Action::Chat(Chatting::Open(id))));
    let corner = Rect::from_center_size(place.right_center() - vec2(16.0, 0.0), vec2(24.0, 24.0));
    if is_hovered && round_button(ui, corner, icon::TRASH, "Delete", None).clicked() {
        *doomed = Some(id);
    }
}

fn connect(ui: &mut Ui, url: &mut String, wants_focus: &mut bool, Around { shell, asked, .. }: &mut Around) {
    prose(ui, "Any agent that speaks AG-UI will do, such as one built on LangGraph, Pydantic AI or CrewAI.");
    let field = TextEdit::singleline(url).hint_text("http://127.0.0.1:8000/agent").margin(Margin::symmetric(10, 8));
    let field = ui.add(field.background_color(Palette::current(ui).card).desired_width(f32::INFINITY));
    let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
    std::mem::take(wants_focus).then(|| field.request_focus());
    let address = if url.contains("://") { url.trim().to_owned() } else { format!("http://{}", url.trim()) };
    let is_filled = !url.trim().is_empty();
    if ui.horizontal(|ui| main_button(ui, "Talk", is_filled)).inner.clicked() || is_entered && is_filled {
        asked.push(Action::Chat(Chatting::TalkTo(address)));
    }
    ui.add_space(4.0);
    prose(ui, "It is offered the canvas tools: it can draw boards of its own, and see your worlds and the canvas.");
    let mut known: Vec<&Partner> = Vec::new();
    for partner in shell.engine.chat.conversations.iter().map(|one| &one.partner) {
        if let Partner::Remote(url) = partner
            && !known.contains(&partner)
            && known.len() < RECENT_AGENTS
        {
            known.is_empty().then(|| section(ui, "Recent"));
            known.push(partner);
            asked.extend(
                menu_row(ui, icon::PLUGS, name_of(partner), "").then(|| Action::Chat(Chatting::TalkTo(url.clone()))),
            );
        }
    }
}

fn memory(ui: &mut Ui, session: &mut Session) {
    let Some(memory) = &session.memory else { return };
    let mut change = None;
    let mut row = |ui: &mut Ui, words: &str, order: ChatOrder| {
        ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
            icon_button(ui, icon::TRASH, "Forget").clicked().then(|| change = Some(order));
            ui.with_layout(Layout::top_down(Align::Min), |ui| (ui.add_space(6.0), ui.add(Label::new(words).wrap())));
        });
    };
    prose(ui, "Tell the assistant to remember something, and it recalls that in later conversations.");
    (!memory.notes.is_empty()).then(|| section(ui, "Notes"));
    memory.notes.iter().for_each(|note| row(ui, &note.text, ChatOrder::ForgetNote(note.id)));
    (!memory.allowed.is_empty()).then(|| section(ui, "Tools that it uses without asking"));
    memory.allowed.iter().for_each(|tool| row(ui, tool, ChatOrder::Disallow(tool.clone())));
    change.is_some().then(|| session.recall(change));
}

fn voice(ui: &mut Ui, Around { shell, asked, .. }: &mut Around) {
    let status = &shell.engine.chat;
    prose(ui, "Voice needs an OpenAI-compatible speech server. Name it in this file, which begins with version = 1:");
    snippet(ui, &status.settings, asked);
    status.problem.iter().for_each(|problem| _ = note(ui, Level::Warning, problem));
    for (title, is_set_up, settings) in
        [("To be heard", status.can_hear, TRANSCRIPTION), ("To have replies spoken", status.can_speak, SPEECH)]
    {
        section(ui, title);
        if is_set_up { drop(note(ui, Level::Success, "It is set up.")) } else { snippet(ui, settings, asked) }
    }
    prose(ui, "Without base_url, OpenAI's own is used, with OPENAI_API_KEY. Then hold F8 and speak.");
}
