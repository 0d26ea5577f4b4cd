//! The caller's side of a running page. Nothing here waits for the browser.

use std::{
    io::PipeWriter,
    path::PathBuf,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use canvas_media::Fetcher;
use crossbeam_channel::Sender;
use image::RgbaImage;

use crate::{Input, Page, View, driver};

pub const MOST_SESSIONS: usize = 6;
const MOST_PROBLEMS: usize = 20;

/// Called, on another thread, when there is something new to [`Session::look`] at.
pub type Alarm = Arc<dyn Fn() + Send + Sync>;

/// What tests replace.
pub struct Settings {
    /// If none, the one that [`crate::find`] gives.
    pub browser: Option<PathBuf>,
    pub fetcher: Fetcher,
    /// How long a script may keep the page from answering.
    pub patience: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        Self { browser: None, fetcher: Fetcher::public(), patience: Duration::from_secs(20) }
    }
}

#[derive(Clone, Default)]
pub struct Sight {
    /// The newest frame, which is opaque. Just after a resize it still has the old size.
    pub frame: Option<Arc<RgbaImage>>,
    /// Script errors and refused requests, oldest first.
    pub problems: Vec<Arc<str>>,
    /// The page went unseen, and stood still until this look.
    pub was_paused: bool,
    /// Why it no longer runs.
    pub ended: Option<String>,
}

/// Dropping it ends the browser's processes and removes its profile.
pub struct Session {
    shared: Arc<Shared>,
    orders: Sender<Order>,
    _lifeline: PipeWriter,
}

pub(crate) enum Order {
    Look(View),
    Input(Input),
}

pub(crate) struct Shared {
    sight: Mutex<Sight>,
    place: Mutex<Option<Place>>,
    alarm: Alarm,
}

impl Session {
    /// The session also ends once the caller has let go of `page`.
    pub fn start(page: &Arc<Page>, view: View, alarm: Alarm) -> Result<Self, String> {
        Self::start_with(page, view, alarm, Settings::default())
    }

    pub fn start_with(page: &Arc<Page>, view: View, alarm: Alarm, settings: Settings) -> Result<Self, String> {
        let place = Place::take().ok_or(format!("{MOST_SESSIONS} embeds are running. Stop one to run this."))?;
        let shared = Arc::new(Shared { sight: Mutex::default(), place: Mutex::new(Some(place)), alarm });
        let failed = |error| format!("The browser could not be started: {error}.");
        let (watched, _lifeline) = std::io::pipe().map_err(failed)?;
        let (orders, received) = crossbeam_channel::unbounded();
        let session = Self { shared: shared.clone(), orders, _lifeline };
        let page = page.clone();
        let drive = move || {
            let Err(reason) = driver::run(page, view.bounded(), settings, &shared, &received, watched);
            lock(&shared.place).take();
            shared.tell(|sight| sight.ended = Some(reason));
        };
        std::thread::Builder::new().name("embed".into()).spawn(drive).map_err(failed)?;
        Ok(session)
    }

    /// Call it whenever the page is drawn: each look lets one more frame come, and a page whose frame
    /// nobody looks at is paused.
    pub fn look(&self, view: View) -> Sight {
        let mut sight = lock(&self.shared.sight);
        _ = self.orders.send(Order::Look(view.bounded()));
        Sight { was_paused: std::mem::take(&mut sight.was_paused), ..sight.clone() }
    }

    pub fn send(&self, input: Input) {
        _ = self.orders.send(Order::Input(input));
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        lock(&self.shared.place).take();
    }
}

impl Shared {
    pub fn tell(&self, change: impl FnOnce(&mut Sight)) {
        change(&mut lock(&self.sight));
        (self.alarm)();
    }

    pub fn report(&self, problem: &str) {
        let problem: Arc<str> = problem[..problem.floor_char_boundary(400)].into();
        let is_new = |known: &[Arc<str>]| known.len() < MOST_PROBLEMS && !known.contains(&problem);
        if is_new(&lock(&self.sight).problems) {
            self.tell(|sight| sight.problems.push(problem));
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

static RUNNING: AtomicUsize = AtomicUsize::new(0);

/// One of [`MOST_SESSIONS`].
struct Place;

impl Place {
    fn take() -> Option<Self> {
        RUNNING.fetch_update(Relaxed, Relaxed, |count| (count < MOST_SESSIONS).then_some(count + 1)).ok().map(|_| Self)
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        RUNNING.fetch_sub(1, Relaxed);
    }
}
