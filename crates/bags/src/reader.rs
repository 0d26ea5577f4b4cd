//! Reads a log from start to end, a piece at a time.

use std::{collections::VecDeque, path::Path, sync::Arc};

use canvas_model::{LayerKey, LayerKind, LayerSpec, WorldInfo};

use crate::{
    Piece, Result,
    clock::Clock,
    convert::Converter,
    fields::{Asked, Fields},
    glimpse::glimpse,
    piece::Rows,
    plan::Plan,
    sample,
    storage::{Message, Position, Store, Want, Wants},
    survey,
    topic::Topic,
};

/// What one piece reads or unpacks. The first is small, so that something shows at once.
const PIECE_WORK: u64 = 48 << 20;
const FIRST_PIECE_WORK: u64 = 8 << 20;
/// Taking a message costs about as much as reading this many bytes.
const MESSAGE_WORK: u64 = 2 << 10;
const PIECE_ROW_BYTES: usize = 16 << 20;

/// One reading of the log.
#[derive(Default)]
struct Pass {
    next: Position,
    /// If it stops short of the log's end.
    end: Option<Position>,
    /// Read, but not yet made into rows.
    queue: VecDeque<Message>,
    is_read: bool,
    asked: Asked,
}

impl Pass {
    /// Reads on if nothing is waiting, and puts what it read in time order.
    fn fill(&mut self, store: &mut Store, work: u64, usual: Wants) {
        if !self.queue.is_empty() {
            return;
        }
        let wants = |topic: &Topic| if self.asked.needs(topic) { Want::Whole } else { usual(topic) };
        let (mut found, mut blocks, before) = (Vec::new(), 0, store.catalog.work);
        loop {
            let next = store.seek(self.next).filter(|next| self.end.is_none_or(|end| *next < end));
            self.is_read = next.is_none();
            let done = store.catalog.work - before + (found.len() as u64 + blocks) * MESSAGE_WORK;
            let Some(at) = next.filter(|_| done < work) else { break };
            found.append(&mut store.read(at, &wants));
            (self.next, blocks) = (at.next(), blocks + 1);
        }
        found.sort_by_key(|message| message.log);
        self.queue = found.into();
    }

    fn is_done(&self) -> bool {
        self.is_read && self.queue.is_empty()
    }

    /// The messages of one piece.
    fn take(&mut self, rows: &mut Rows, mut each: impl FnMut(&Message, &mut Asked, &mut Rows)) {
        let mut work = 0;
        while work < 2 * PIECE_WORK
            && rows.bytes < PIECE_ROW_BYTES
            && let Some(message) = self.queue.pop_front()
        {
            each(&message, &mut self.asked, rows);
            work += MESSAGE_WORK;
        }
    }
}

pub struct Reader {
    pub info: WorldInfo,
    /// Those that a sample shows, the most interesting first.
    pub layers: Vec<LayerSpec>,
    /// The whole span, if it is known without reading all of the log.
    pub time_range: Option<(u64, u64)>,
    store: Store,
    plan: Arc<Plan>,
    converter: Converter,
    fields: Fields,
    main: Pass,
    /// Reads the fields that were asked for late, as far as the main pass had come.
    catching_up: Option<Pass>,
    waiting: Asked,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        Self::on_clock(path, |timeline| timeline)
    }

    /// Gives each row its header's stamp, and not its place on the timeline.
    pub fn by_stamps(path: &Path) -> Result<Self> {
        Self::on_clock(path, Clock::of_stamps)
    }

    fn on_clock(path: &Path, clock: fn(Clock) -> Clock) -> Result<Self> {
        let mut store = Store::open(path)?;
        let sample = sample::take(&mut store);
        let mut plan = Plan::new(&sample, &store.catalog.topics.all, store.times());
        plan.clock = clock(plan.clock);
        let plan = Arc::new(plan);
        let (info, layers, fields) = survey::of(&mut store, &plan, &sample);
        let converter = Converter::new(plan.clone());
        Ok(Self {
            info,
            layers,
            time_range: plan.clock.span(),
            store,
            plan,
            converter,
            fields,
            main: Pass::default(),
            catching_up: None,
            waiting: Asked::default(),
        })
    }

    /// The size of the log's files.
    pub fn bytes(&self) -> u64 {
        self.store.bytes
    }

    /// Nothing has been found to be cut off or damaged.
    pub fn is_whole(&self) -> bool {
        !self.store.catalog.is_incomplete
    }

    /// Those that are new since the last call.
    pub fn take_warnings(&mut self) -> Vec<String> {
        self.store.catalog.warnings.take()
    }

    /// Makes later pieces hold all rows of a field. Other layers come unasked.
    pub fn ask_for(&mut self, key: &LayerKey) {
        let mut passes = self.catching_up.iter().chain([&self.main]);
        if key.kind == LayerKind::Scalar && !passes.any(|pass| pass.asked.has(key)) && !self.converter.makes(key) {
            self.waiting.paths.insert(key.path.clone());
        }
    }

    /// How far the pieces have come, until they reach the end.
    pub fn read_until(&self) -> Option<u64> {
        (!self.main.is_done()).then(|| self.converter.now.max(self.time_range.unwrap_or_default().0))
    }

    /// What shows at a moment that the pieces have yet to reach. They will hold these rows too.
    pub fn glimpse(&mut self, nanos: u64) -> Piece {
        glimpse(&mut self.store, &self.plan, nanos)
    }

    /// The next rows, and whether there are more.
    pub fn advance(&mut self) -> (Piece, bool) {
        let Self { store, plan, converter, fields, main, catching_up, waiting, .. } = self;
        if catching_up.is_none() && main.queue.is_empty() && !waiting.paths.is_empty() {
            main.asked.paths.extend(waiting.paths.iter().cloned());
            let pass = Pass { end: Some(main.next), asked: std::mem::take(waiting), ..Pass::default() };
            *catching_up = (main.next != Position::default()).then_some(pass);
        }
        let mut rows = Rows::default();
        let is_main = catching_up.is_none();
        let pass = catching_up.as_mut().unwrap_or(main);
        let work = if pass.next == Position::default() { FIRST_PIECE_WORK } else { PIECE_WORK };
        pass.fill(store, work, &|topic| if is_main { converter.want(topic) } else { Want::Nothing });
        let warnings = &mut store.catalog.warnings;
        pass.take(&mut rows, |message, asked, rows| {
            let read = asked.read(message, fields, &plan.clock, rows);
            let shown = is_main.then(|| converter.take(message, rows, warnings).and(fields.look(message, warnings)));
            if let Err(cause) = shown.unwrap_or(Ok(())).and(read) {
                warnings.add(&message.topic.name, cause);
            }
        });
        if is_main {
            converter.flush(&mut rows);
            pass.is_done().then(|| converter.warn_of_unplaced(warnings));
        } else if pass.is_done() {
            *catching_up = None;
        }
        fields.declare_new(&mut rows);
        (rows.piece, !main.is_done() || catching_up.is_some() || !waiting.paths.is_empty())
    }
}
