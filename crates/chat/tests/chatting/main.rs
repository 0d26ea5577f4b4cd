//! A session against a scripted engine, with scripts for a microphone and a loudspeaker.

mod talking;
mod voice;

use std::{
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, Instant},
};

use canvas_chat::{Circumstances, Services, Session};
use canvas_model::*;

#[derive(Default)]
struct Engine {
    orders: Vec<ChatOrder>,
    conversations: Vec<(Conversation, Vec<Said>)>,
    refusal: Option<&'static str>,
    heard: &'static str,
}

impl Engine {
    fn order(&mut self, order: ChatOrder) -> Result<Option<ChatReply>, String> {
        self.orders.push(order.clone());
        self.refusal.map_or(Ok(()), Err)?;
        Ok(match order {
            ChatOrder::Begin(partner) => {
                let (id, (state, spending)) = (ConversationId(self.conversations.len() as u64), Default::default());
                let title = "Hello".into();
                let new = Conversation {
                    id,
                    title,
                    partner,
                    is_errand: false,
                    state,
                    revision: 1,
                    updated: 0,
                    trace: None,
                    spending,
                };
                self.conversations.push((new, Vec::new()));
                Some(ChatReply::Conversation(id))
            }
            ChatOrder::Say { conversation, text, .. } => {
                let (conversation, lines) = &mut self.conversations[conversation.0 as usize];
                lines.push(Said::Person(text));
                (conversation.state, conversation.revision) = (ChatState::Busy, conversation.revision + 1);
                None
            }
            ChatOrder::Read { conversation, .. } => {
                let (conversation, lines) = self.conversations[conversation.0 as usize].clone();
                let lines = (0..).zip(lines).map(|(number, said)| Line { number, said }).collect();
                Some(ChatReply::Lines { lines, conversation })
            }
            ChatOrder::Transcribe(_) => Some(ChatReply::Heard(self.heard.into())),
            ChatOrder::Speak(words) => Some(ChatReply::Speech(format!("{words}\n").into())),
            _ => None,
        })
    }

    /// The first conversation's second line.
    fn answer(&mut self, text: &str, state: ChatState) {
        let (conversation, lines) = &mut self.conversations[0];
        lines.splice(1.., [Said::Answer(text.into())]);
        (conversation.state, conversation.revision) = (state, conversation.revision + 1);
    }

    fn said(&self) -> Vec<(&str, bool)> {
        let said = self.orders.iter().filter_map(|order| match order {
            ChatOrder::Say { text, is_spoken, .. } => Some((text.as_str(), *is_spoken)),
            _ => None,
        });
        said.collect()
    }
}

struct Window {
    session: Session,
    engine: Arc<Mutex<Engine>>,
    home: tempfile::TempDir,
}

impl Window {
    fn new() -> Self {
        Self::on(Arc::default(), true)
    }

    fn on(engine: Arc<Mutex<Engine>>, is_local: bool) -> Self {
        let (shared, home) = (engine.clone(), tempfile::tempdir().unwrap());
        let call = Arc::new(move |command| {
            let Command::Chat(order) = command else { panic!("{command:?}") };
            Ok(shared.lock().unwrap().order(order)?.map_or(Reply::Done, |reply| Reply::Chat(reply.into())))
        });
        let session = Session::new(Services { call, wake: Arc::new(|| {}), home: home.path().into(), is_local });
        Self { session, engine, home }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    fn set_up(&self, settings: &str) {
        std::fs::write(self.path("assistant.toml"), format!("version = 1\n{settings}")).unwrap();
    }

    fn engine(&self) -> MutexGuard<'_, Engine> {
        self.engine.lock().unwrap()
    }

    /// Draws frames until it holds.
    #[track_caller]
    fn until(&mut self, holds: impl Fn(&Self) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(120);
        while !holds(self) {
            let conversations = self.engine().conversations.iter().rev().map(|(one, _)| one.clone()).collect();
            let status = ChatStatus { settings: "known".into(), can_speak: true, conversations, ..Default::default() };
            self.session.tend(Circumstances {
                status: &status,
                is_running: true,
                is_shown: true,
                speaks_replies: true,
            });
            assert!(Instant::now() < deadline, "gave up waiting; the remark is {:?}", self.session.remark);
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    #[track_caller]
    fn remark(&mut self) -> String {
        self.until(|window| window.session.remark.is_some());
        self.session.remark.take().unwrap().1
    }
}
