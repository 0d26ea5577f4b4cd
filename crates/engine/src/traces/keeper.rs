//! The thread that owns the trace store. It tells the engine what has changed, a few times a second.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow, ensure};
use canvas_model::*;
use canvas_store::traces::{CallRow, Order};
use crossbeam_channel::Receiver;

use super::{
    board,
    ledger::Ledger,
    prices::PriceFile,
    usage::{self, Usage},
};
use crate::{Handle, Home, Options, STOPPED, commands::outcome, handle::Respond, settings::Settings};

const NEWS_EVERY: Duration = Duration::from_millis(200);
/// When reckoning is slow, as for a huge trace, it is done less often, but at least this often.
const NEWS_AT_LEAST: Duration = Duration::from_secs(3);
const BOARD_EVERY: Duration = Duration::from_secs(1);
/// The prices' file is looked at this often.
const ROUND: Duration = Duration::from_secs(1);
/// Days end, and running traces are given up, with no span to say so.
const CLOCK_EVERY: Duration = Duration::from_secs(60);
const ACTIVE_TRACES: u32 = 50;
const LISTED_TRACES: u32 = 200;
/// Requests that wait are stored together, up to about so many spans.
const SPANS_AT_ONCE: usize = 4096;

pub(super) enum Job {
    Add {
        spans: Vec<Span>,
        file: Option<String>,
        respond: Respond,
    },
    List {
        search: String,
        before: Option<u64>,
        respond: Respond,
    },
    Read {
        trace: TraceId,
        after: u64,
        respond: Respond,
    },
    Forget(TraceId, Respond),
    Usage(Report, Respond),
    /// Answered once the engine has been told of all that is stored.
    Publish(Respond),
    /// Whether the Usage board is on the canvas.
    Watch(bool),
    Stop,
}

pub(super) enum Report {
    Figures,
    Board,
}

impl Job {
    pub fn refuse(self, why: &str) {
        match self {
            Self::Add { respond, .. } | Self::List { respond, .. } | Self::Read { respond, .. } => {
                respond(Err(why.into()))
            }
            Self::Forget(_, respond) | Self::Usage(_, respond) | Self::Publish(respond) => respond(Err(why.into())),
            Self::Watch(_) | Self::Stop => {}
        }
    }
}

/// Something to be done when it has been asked for, and not again at once.
struct Chore {
    is_wanted: bool,
    not_before: Instant,
}

impl Chore {
    fn due(&self) -> Option<Instant> {
        self.is_wanted.then_some(self.not_before)
    }

    fn is_due(&self) -> bool {
        self.due().is_some_and(|due| due <= Instant::now())
    }

    /// It rests for longer than it took.
    fn done(&mut self, began: Instant, rest: Duration) {
        *self =
            Self { is_wanted: false, not_before: Instant::now() + (4 * began.elapsed()).clamp(rest, NEWS_AT_LEAST) };
    }
}

pub(super) struct Keeper {
    engine: Handle,
    home: Home,
    disk_reserve: u64,
    most_bytes: u64,
    prices: PriceFile,
    is_watched: bool,
    news: Chore,
    board: Chore,
    last_round: Instant,
    /// The last failure that a person was told of.
    complaint: String,
}

impl Keeper {
    pub fn new(home: &Home, options: &Options, settings: &Settings, engine: Handle) -> Self {
        let chore = || Chore { is_wanted: true, not_before: Instant::now() };
        Self {
            engine,
            home: home.clone(),
            disk_reserve: options.disk_reserve,
            most_bytes: u64::from(settings.limits.traces_mb) << 20,
            prices: PriceFile::read(home),
            is_watched: false,
            news: chore(),
            board: chore(),
            last_round: Instant::now(),
            complaint: String::new(),
        }
    }

    pub fn prices(&self) -> Arc<Prices> {
        self.prices.prices.clone()
    }

    pub fn run(mut self, queue: &Receiver<Job>) {
        let mut waiting: Option<Job> = None;
        loop {
            match Ledger::open(&self.home.path().join("traces.sqlite"), self.most_bytes) {
                Ok(mut ledger) => break self.serve(&mut ledger, waiting, queue),
                // All else that the engine does goes on without traces.
                Err(error) => {
                    waiting.into_iter().for_each(|job| job.refuse(&format!("{error:#}")));
                    self.complain(Err(error));
                }
            }
            // By the next request, a full disk may have room.
            waiting = queue.recv().ok().filter(|job| !matches!(job, Job::Stop));
            if waiting.is_none() {
                break;
            }
        }
        queue.try_iter().for_each(|job| job.refuse(STOPPED));
    }

    fn serve(&mut self, ledger: &mut Ledger, mut next: Option<Job>, queue: &Receiver<Job>) {
        self.reprice(ledger);
        loop {
            let dues = [self.news.due(), self.board.due()].into_iter().flatten();
            let due = dues.fold(self.last_round + ROUND, Instant::min);
            match next.take().map_or_else(|| queue.recv_deadline(due), Ok) {
                Ok(Job::Stop) | Err(crossbeam_channel::RecvTimeoutError::Disconnected) => return,
                Ok(job @ Job::Add { .. }) => next = self.add(ledger, std::iter::once(job).chain(queue.try_iter())),
                Ok(job) => self.work(ledger, job),
                Err(_) => {}
            }
            self.do_chores(ledger);
        }
    }

    /// Stores the spans that `jobs` begins with. Gives the job that follows them.
    fn add(&mut self, ledger: &mut Ledger, mut jobs: impl Iterator<Item = Job>) -> Option<Job> {
        let (mut parcels, mut waiting, mut count) = (Vec::new(), Vec::new(), 0);
        let next = loop {
            match jobs.next() {
                Some(Job::Add { spans, file, respond }) if count < SPANS_AT_ONCE => {
                    count += spans.len() + 1;
                    parcels.push((spans, file));
                    waiting.push(respond);
                }
                other => break other,
            }
        };
        let stored = self.check_disk().and_then(|()| ledger.add(&parcels));
        let answer = stored.as_ref().map(|()| Reply::Done).map_err(|error| format!("{error:#}"));
        waiting.into_iter().for_each(|respond| respond(answer.clone()));
        self.complain(stored);
        (self.news.is_wanted, self.board.is_wanted) = (true, true);
        next
    }

    fn check_disk(&self) -> Result<()> {
        let is_full = fs4::available_space(self.home.path()).is_ok_and(|free| free < self.disk_reserve);
        ensure!(!is_full, "less than {} MB of the disk is free", self.disk_reserve >> 20);
        Ok(())
    }

    fn work(&mut self, ledger: &mut Ledger, job: Job) {
        let answer = |respond: Respond, reply: Result<TraceReply>| respond(outcome(reply.map(Reply::Traces)));
        match job {
            Job::Read { trace, after, respond } => answer(respond, ledger.read(trace, after)),
            Job::List { search, before, respond } => {
                let order = Order::Newest(before.unwrap_or(u64::MAX), search.trim());
                let listed = ledger.reckon(&self.prices.list).and_then(|()| ledger.list(order, LISTED_TRACES));
                answer(respond, listed.map(TraceReply::Traces));
            }
            Job::Forget(trace, respond) => {
                let forgotten = ledger.reckon(&self.prices.list).and_then(|()| ledger.let_go(trace));
                self.board.is_wanted = true;
                respond(outcome(forgotten.and_then(|()| self.publish(ledger)).map(|()| Reply::Done)));
            }
            Job::Publish(respond) => respond(outcome(self.publish(ledger).map(|()| Reply::Done))),
            Job::Usage(report, respond) => {
                self.mind_prices(ledger);
                match (self.usage(ledger), report) {
                    (Ok(usage), Report::Board) => {
                        let cards = board::cards(&usage);
                        self.engine.report(move |canvas| answer(respond, canvas.show_usage(cards)));
                    }
                    (usage, _) => {
                        answer(respond, usage.and_then(|usage| Ok(TraceReply::Usage(serde_json::to_value(usage)?))))
                    }
                }
            }
            Job::Watch(is_watched) => (self.is_watched, self.board.is_wanted) = (is_watched, true),
            Job::Add { .. } | Job::Stop => unreachable!("`serve` takes these"),
        }
    }

    fn do_chores(&mut self, ledger: &mut Ledger) {
        if self.last_round.elapsed() >= ROUND {
            self.last_round = Instant::now();
            self.mind_prices(ledger);
            ledger.close_idle();
            self.news.is_wanted |= self.news.not_before.elapsed() > CLOCK_EVERY;
            self.board.is_wanted |= self.board.not_before.elapsed() > CLOCK_EVERY;
        }
        if self.news.is_due() {
            let published = self.publish(ledger);
            self.complain(published);
        }
        if self.board.is_due() {
            let began = Instant::now();
            let cards = self.is_watched.then(|| self.usage(ledger).map(|usage| board::cards(&usage))).transpose();
            let shown = cards.map(|cards| {
                cards.into_iter().for_each(|cards| self.engine.report(|canvas| canvas.refresh_usage(cards)))
            });
            self.complain(shown);
            self.board.done(began, BOARD_EVERY);
        }
    }

    fn publish(&mut self, ledger: &mut Ledger) -> Result<()> {
        let (began, prices) = (Instant::now(), self.prices());
        let news = ledger
            .reckon(&self.prices.list)
            .and_then(|()| Ok((ledger.list(Order::LastChanged, ACTIVE_TRACES)?, usage::today(ledger)?)));
        self.news.done(began, NEWS_EVERY);
        let (traces, today) = news?;
        self.engine.report(move |canvas| {
            canvas.show_activity(Activity { traces, prices, today, listening: canvas.activity.listening.clone() });
        });
        Ok(())
    }

    fn usage(&self, ledger: &mut Ledger) -> Result<Usage> {
        ledger.reckon(&self.prices.list)?;
        Usage::read(ledger, &self.prices)
    }

    fn mind_prices(&mut self, ledger: &Ledger) {
        if self.prices.reread() {
            self.reprice(ledger);
        }
    }

    fn reprice(&mut self, ledger: &Ledger) {
        (self.news.is_wanted, self.board.is_wanted) = (true, true);
        if let Some(mistake) = self.prices.mistake.clone() {
            self.engine.report(move |canvas| canvas.notify(Level::Warning, mistake));
        }
        let cost = |call: &CallRow| self.prices.list.cost(&call.model, call.start, &call.tokens?);
        let repriced = ledger.store.reprice(&self.prices.prices, cost);
        self.complain(repriced.map_err(|error| anyhow!(error)));
    }

    /// Tells a person of a failure, and not again while it lasts.
    fn complain(&mut self, result: Result<()>) {
        let Err(error) = result else { return };
        let text = format!("Traces are not being kept: {error:#}");
        if std::mem::replace(&mut self.complaint, text.clone()) != text {
            self.engine.report(move |canvas| canvas.notify(Level::Error, text));
        }
    }
}
