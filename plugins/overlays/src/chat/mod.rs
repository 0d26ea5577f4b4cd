//! The chat panel, which takes the outline's place. `canvas-chat` holds the conversation, and this draws it.

mod calls;
mod composer;
mod input;
mod lines;
mod pages;
mod subject;
mod welcome;

use std::{path::PathBuf, sync::Arc};

use bevy::{
    ecs::world::World as Ecs,
    prelude::{FromWorld, Mut, Res, ResMut, Resource, default},
};
use canvas_chat::{Circumstances, Services, Session};
use canvas_link::{EngineState, Link, Preferences, Solo, Waker};
use canvas_model::{ChatState, ConversationId, Partner};
use canvas_recording::Cache;
use canvas_render::Picture;
use canvas_widgets::{fonts, text, theme::Palette};
use egui::{Align, Layout, Margin, Panel, Sense, Ui, vec2};
use egui_phosphor::regular as icon;

use self::{composer::Composer, pages::Page};
use crate::{
    Shell,
    actions::Action,
    controls::{action_button, icon_button, paint_icon, panel_frame},
};
pub(crate) use input::{guard_keys, read_keys};

const WIDTH: f32 = 380.0;
const WIDTHS: std::ops::RangeInclusive<f32> = 320.0..=720.0;
const MARGIN: i8 = 14;

/// This machine's home, and whether the window's engine is that home's.
#[derive(Resource, Clone)]
pub struct ChatHome {
    pub path: PathBuf,
    pub is_served: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Chatting {
    /// Opens it, and puts the cursor in its field.
    Ask,
    Close,
    New,
    Open(ConversationId),
    Connect,
    /// An AG-UI agent, at this URL.
    TalkTo(String),
    Stop,
    /// The key itself is read as it is held.
    Speak,
    ToggleSpeech,
}

#[derive(Resource)]
pub(crate) struct Chat {
    session: Session,
    page: Page,
    composer: Composer,
    rows: lines::Rows,
    width: Option<f32>,
    /// How many snapshots there had been when keys were last lent.
    snapshots: u64,
}

impl FromWorld for Chat {
    fn from_world(ecs: &mut Ecs) -> Self {
        let (caller, waker) = (ecs.resource::<Link>().caller(), ecs.resource::<Waker>().clone());
        let ChatHome { path: home, is_served: is_local } = ecs.resource::<ChatHome>().clone();
        let (call, wake) = (Arc::new(move |command| caller.call(command)), Arc::new(move || waker.wake()));
        let session = Session::new(Services { call, wake, home, is_local });
        Self { session, page: Page::Talk, composer: default(), rows: default(), width: None, snapshots: 0 }
    }
}

pub(crate) fn tend(mut chat: ResMut<Chat>, engine: Res<EngineState>, mut view: ResMut<Preferences>, solo: Res<Solo>) {
    if !engine.known || solo.0.is_some() {
        return;
    }
    let chat = &mut *chat;
    if chat.snapshots == 0 {
        (chat.session.draft, chat.width) = (view.chat_draft.clone(), view.chat_width);
    }
    if std::mem::replace(&mut chat.snapshots, engine.snapshots) != engine.snapshots {
        chat.session.lend_keys();
    }
    let (is_running, is_shown, speaks_replies) = (!engine.stopped, view.chat_shown, view.speaks_replies);
    chat.session.tend(Circumstances { status: &engine.chat, is_running, is_shown, speaks_replies });
    if view.chat_draft != chat.session.draft || view.chat_width != chat.width {
        (view.chat_draft, view.chat_width) = (chat.session.draft.clone(), chat.width);
    }
}

pub(crate) fn act(ecs: &mut Ecs, wish: Chatting) {
    ecs.resource_scope(|ecs, mut chat: Mut<Chat>| {
        let (status, view) = (&ecs.resource::<EngineState>().chat, ecs.resource::<Preferences>());
        let (mut is_shown, mut speaks, mut page) = (true, view.speaks_replies, Page::Talk);
        match wish {
            Chatting::Ask => {}
            Chatting::Close => is_shown = false,
            Chatting::New => chat.session.begin(Partner::Assistant),
            Chatting::Open(id) => {
                status.conversations.iter().filter(|one| one.id == id).for_each(|one| chat.session.open(one))
            }
            Chatting::Connect => page = Page::Connect { url: String::new(), wants_focus: true },
            Chatting::TalkTo(url) => chat.session.begin(Partner::Remote(url)),
            Chatting::Stop => return chat.session.stop(),
            Chatting::Speak if chat.composer.is_held => return,
            Chatting::Speak if status.can_hear || status.settings.is_empty() => {
                chat.session.remark = Some((canvas_model::Level::Info, input::HOLD_HINT.into()));
            }
            Chatting::ToggleSpeech if speaks || status.can_speak => speaks ^= true,
            Chatting::Speak | Chatting::ToggleSpeech => page = Page::Voice,
        }
        (chat.page, chat.composer.wants_focus) = (page, is_shown);
        let mut view = ecs.resource_mut::<Preferences>();
        (view.chat_shown, view.speaks_replies) = (is_shown, speaks);
    });
}

/// What the panel's parts read, and where they ask for things.
pub(crate) struct Around<'a, 'w, 's> {
    pub shell: &'a Shell<'w, 's>,
    pub waker: &'a Waker,
    pub cache: &'a mut Cache,
    /// Those that this frame's panels show.
    pub pictures: &'a mut Vec<Arc<Picture>>,
    pub asked: &'a mut Vec<Action>,
}

impl Chat {
    /// A cursor that only rests in the empty field is no reason to keep the camera from an agent.
    pub fn is_waiting(&self) -> bool {
        self.composer.has_focus && self.session.draft.is_empty()
    }

    /// Returns whether it is shown.
    pub fn show(&mut self, ui: &mut Ui, mut around: Around) -> bool {
        let (shell, around) = (around.shell, &mut around);
        self.composer.begin_frame(shell.preferences.chat_shown && self.page == Page::Talk);
        if !shell.preferences.chat_shown {
            return false;
        }
        let widest = (ui.available_width() / 2.0).clamp(*WIDTHS.start(), *WIDTHS.end());
        let panel = Panel::left("chat").default_size(self.width.unwrap_or(WIDTH)).size_range(*WIDTHS.start()..=widest);
        let shown = panel.resizable(true).frame(panel_frame(Margin::ZERO)).show(ui, |ui| {
            // What does not fit must not widen the panel.
            let whole = ui.available_rect_before_wrap();
            ui.advance_cursor_after_rect(whole);
            let ui = &mut ui.new_child(egui::UiBuilder::new().max_rect(whole));
            let top = Panel::top("chat's title").exact_size(42.0).resizable(false);
            top.frame(panel_frame(Margin::symmetric(8, 0))).show(ui, |ui| self.header(ui, around));
            if self.page != Page::Talk {
                return pages::show(ui, &mut self.page, &mut self.session, around);
            }
            let margin = Margin { left: 12, right: 12, top: 4, bottom: 4 };
            let bottom =
                Panel::bottom("composer").resizable(false).show_separator_line(false).frame(panel_frame(margin));
            bottom.show(ui, |ui| self.composer.show(ui, &mut self.session, &mut self.rows, around));
            if self.session.transcript.id().is_none() {
                welcome::show(ui, &mut self.session, &self.composer, around);
            } else {
                self.rows.show(ui, &mut self.session, around);
            }
        });
        if ui.input(|input| input.pointer.any_released()) {
            self.width = Some(shown.response.rect.width().round()).filter(|width| *width != WIDTH);
        }
        true
    }

    fn header(&mut self, ui: &mut Ui, Around { shell, asked, .. }: &mut Around) {
        let (palette, transcript) = (Palette::current(ui), &self.session.transcript);
        let own = transcript.conversation.as_ref().map(|one| one.title.as_str()).filter(|title| !title.is_empty());
        let title = self.page.title().or(own).unwrap_or("New conversation").to_owned();
        let others = shell.engine.chat.conversations.iter().filter(|one| Some(one.id) != transcript.id());
        let is_needed_elsewhere = others.into_iter().any(|one| one.state == ChatState::Blocked);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            asked.extend(icon_button(ui, icon::X, "Close the chat").clicked().then_some(Action::Chat(Chatting::Close)));
            action_button(ui, asked, Action::Chat(Chatting::New), icon::NOTE_PENCIL, "", false);
            let speaks = shell.preferences.speaks_replies && shell.engine.chat.can_speak;
            let speaker = if speaks { icon::SPEAKER_HIGH } else { icon::SPEAKER_SLASH };
            action_button(ui, asked, Action::Chat(Chatting::ToggleSpeech), speaker, "", speaks);
            let room = ui.available_rect_before_wrap();
            let words = text::line(ui.painter(), &title, fonts::strong(13.5), palette.text, room.width() - 44.0);
            let rect =
                egui::Rect::from_min_size(room.left_center() - vec2(0.0, 14.0), vec2(words.size().x + 36.0, 28.0));
            let response = ui.interact(rect, ui.id().with("title"), Sense::CLICK);
            response.hovered().then(|| ui.painter().rect_filled(rect, 6, palette.raised));
            let is_talk = self.page == Page::Talk;
            let (caret, at, left) = match is_talk {
                true => (icon::CARET_DOWN, rect.right_center() - vec2(14.0, 0.0), 7.0),
                false => (icon::CARET_LEFT, rect.left_center() + vec2(14.0, 0.0), 28.0),
            };
            ui.painter().galley(rect.left_center() + vec2(left, -words.size().y / 2.0), words, palette.text);
            paint_icon(ui, at, caret, 13.0, palette.muted);
            (is_talk && is_needed_elsewhere)
                .then(|| ui.painter().circle_filled(at + vec2(8.0, -7.0), 3.0, palette.warning_fill));
            if response.on_hover_text(if is_talk { "Conversations" } else { "Back" }).clicked() {
                self.page = if is_talk { Page::List(None) } else { Page::Talk };
                self.composer.wants_focus = !is_talk;
            }
        });
    }
}

/// An agent's address without its scheme.
fn name_of(partner: &Partner) -> &str {
    match partner {
        Partner::Assistant => "the assistant",
        Partner::Remote(url) => url.split_once("://").map_or(url.as_str(), |(_, rest)| rest).trim_end_matches('/'),
    }
}

/// A conversation that waits for a verdict out of sight, and what to say of it.
pub(crate) fn unseen_question(shell: &Shell) -> Option<(String, ConversationId, u64)> {
    let blocked = shell.engine.chat.conversations.iter().find(|one| one.state == ChatState::Blocked)?;
    let words = format!("Your permission is needed in “{}”", blocked.title);
    (!shell.preferences.chat_shown && shell.solo.0.is_none()).then_some((words, blocked.id, blocked.revision))
}
