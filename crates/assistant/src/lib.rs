//! The assistant and the AG-UI client. They run in the engine's process, on threads of their own.
//!
//! The `keeper` stores conversations and says whose turn it is. A partner runs a turn, and has only a `Turn` to do
//! it with: `own` is the assistant, and `agui` an agent at an AG-UI address.

mod agui;
mod canvas;
mod keeper;
mod own;
mod turn;

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use anyhow::{Context, Result};
use canvas_engine::{Assistance, Assistant, Handle, Home, Options, Respond};
use canvas_model::{ASSISTANT, ChatOrder, Deed};
use canvas_providers::{SETTINGS_FILE, Settings};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};

pub use crate::agui::agent_name;
use crate::keeper::{Errand, Keeper};

/// For [`Options::assistance`].
pub const ASSISTANCE: Assistance = Assistance { start, serves };

/// Until it is set up, `assistant` is an agent's name like any other.
fn serves(home: &Home, agent: &str) -> bool {
    match agent {
        ASSISTANT => home.path().join(SETTINGS_FILE).exists(),
        _ => Settings::read(home.path()).is_ok_and(|settings| settings.stands_in_for.iter().any(|one| one == agent)),
    }
}

enum Wish {
    Order(ChatOrder),
    Errand(Errand),
}

/// The threads end when it is dropped.
struct Door {
    /// Each wish holds its client's room for an answer, which bounds the queue.
    wishes: UnboundedSender<(Wish, Respond)>,
    is_working: Arc<AtomicBool>,
}

impl Door {
    fn pass(&self, wish: Wish, respond: Respond) {
        if let Err(unsent) = self.wishes.send((wish, respond)) {
            (unsent.0.1)(Err("the assistant has failed; run `agent-canvas stop`, and try again".into()));
        }
    }
}

impl Assistant for Door {
    fn order(&self, order: ChatOrder, respond: Respond) {
        self.pass(Wish::Order(order), respond);
    }

    fn errand(&self, board: String, deed: Deed, respond: Respond) {
        self.pass(Wish::Errand(Errand { board, deed }), respond);
    }

    fn is_working(&self) -> bool {
        self.is_working.load(Ordering::SeqCst) && !self.wishes.is_closed()
    }
}

fn start(engine: Handle, home: &Home, options: &Options) -> Result<Box<dyn Assistant>> {
    let program = options.program.clone().context("this engine does not know its own program")?;
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    let runtime = runtime.worker_threads(2).thread_name("assistant").enable_all().build()?;
    let ((wishes, queue), is_working) = (mpsc::unbounded_channel(), Arc::default());
    let (door, home) = (Door { wishes, is_working: Arc::clone(&is_working) }, home.clone());
    std::thread::Builder::new().name("assistant".into()).spawn(move || {
        runtime.block_on(serve(queue, || Keeper::open(engine.clone(), &home, &program, &is_working)));
        runtime.shutdown_background();
    })?;
    Ok(Box::new(door))
}

/// A store that does not open is tried again at the next wish.
async fn serve(mut queue: UnboundedReceiver<(Wish, Respond)>, open: impl Fn() -> Result<Arc<Keeper>>) {
    let mut opened = None;
    while let Some((wish, respond)) = queue.recv().await {
        match (opened.take().map_or_else(&open, Ok).map(|keeper| &*opened.insert(keeper)), wish) {
            (Ok(keeper), Wish::Order(order)) => keeper.order(order, respond),
            (Ok(keeper), Wish::Errand(errand)) => keeper.take_errand(errand, respond),
            (Err(error), _) => respond(Err(format!("{error:#}"))),
        }
    }
}
