//! Pages in a real Chromium. Every address here is of a loopback listener that the test itself opens.

mod confinement;
mod lifetime;
mod pages;
#[allow(dead_code)]
#[path = "../../../media/tests/media/server.rs"]
mod server;

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use canvas_browser::{Button, Input, Page, Session, Settings, Sight, Theme, View};

const GREEN: [u8; 3] = [0, 255, 0];
const BLUE: [u8; 3] = [0, 0, 255];
const VIEW: View = View {
    size: [200.0, 100.0],
    scale: 1.0,
    theme: Theme { dark: true, background: [26, 31, 42], text: [233, 237, 245], muted: [9; 3], accent: [99; 3] },
};

/// One test at a time, as the number of sessions is limited. `None` without a browser.
fn turn() -> Option<MutexGuard<'static, ()>> {
    static TURN: Mutex<()> = Mutex::new(());
    if canvas_browser::find().is_none() {
        println!("SKIPPED: {}", canvas_browser::INSTALL_HINT);
        return None;
    }
    Some(TURN.lock().unwrap_or_else(PoisonError::into_inner))
}

fn page(html: &str, js: &str) -> Page {
    Page { html: html.into(), js: js.into(), ..Page::default() }
}

#[track_caller]
fn eventually(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(90);
    while !holds() {
        assert!(Instant::now() < deadline, "it never came to hold");
        std::thread::sleep(Duration::from_millis(15));
    }
}

struct Tab {
    page: Arc<Page>,
    session: Session,
    view: View,
}

impl Tab {
    fn open(page: Page) -> Self {
        Self::open_with(page, Settings::default())
    }

    fn open_with(page: Page, settings: Settings) -> Self {
        let page = Arc::new(page);
        Self { session: Session::start_with(&page, VIEW, Arc::new(|| {}), settings).unwrap(), page, view: VIEW }
    }

    #[track_caller]
    fn until(&self, holds: impl Fn(&Sight) -> bool) -> Sight {
        let mut sight = Sight::default();
        eventually(|| {
            let before = std::mem::replace(&mut sight, self.session.look(self.view));
            sight.problems[before.problems.len()..].iter().for_each(|problem| println!("{problem}"));
            holds(&sight) || sight.ended.as_ref().is_some_and(|reason| panic!("{reason}"))
        });
        sight
    }

    #[track_caller]
    fn shows(&self, x: u32, y: u32, color: [u8; 3]) -> Sight {
        let pixel = |sight: &Sight| Some(sight.frame.as_ref()?.get_pixel_checked(x, y)?.0);
        self.until(|sight| pixel(sight).is_some_and(|pixel| pixel[..3] == color && pixel[3] == 255))
    }

    /// Pages answer through `console.error`.
    #[track_caller]
    fn says(&self, words: &str) -> Sight {
        self.until(|sight| sight.problems.iter().any(|problem| problem.contains(words)))
    }

    fn click(&self, at: [f32; 2]) {
        self.session.send(Input::Move(at));
        for down in [true, false] {
            self.session.send(Input::Button { button: Button::Left, down, clicks: 1 });
        }
    }
}
