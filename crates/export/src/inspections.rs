//! The spans that a board's inspector cards show, as they are at the end.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use canvas_digest::{Clock, Digest};
use canvas_feeds::{Cameras, Gathering};
use canvas_model::{ChatOrder, ChatReply, ChatStatus, Command, Reply, TraceId, World, WorldId};
use canvas_recording::{Scanner, Track};
use canvas_widgets::inspector::{Assistant, Inspected, Inspection, Section};

use crate::Options;

#[derive(Default)]
pub struct Spans {
    digest: Option<Digest>,
    /// With its layers that are pictures.
    world: Option<(World, Vec<Track>)>,
    status: Option<ChatStatus>,
}

impl Spans {
    pub fn with<R>(&self, show: impl FnOnce(Inspected) -> R) -> R {
        let cameras = self.world.as_ref().map(|(world, tracks)| Cameras::new(world, tracks.iter()));
        let end = Clock { now: u64::MAX, range: (0, u64::MAX) };
        show(Inspected {
            glance: self.digest.as_ref().map(|digest| digest.at(Some(end), None)),
            sights: cameras.as_ref().map(|cameras| cameras as _),
            assistant: self.status.as_ref().map(|status| Assistant { status, open_boards: None }),
        })
    }
}

/// Reads each trace and world once, however many cards show it.
pub struct Inspections<'a> {
    options: &'a Options,
    read: HashMap<(Option<TraceId>, Option<WorldId>), Arc<Spans>>,
}

impl<'a> Inspections<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self { options, read: HashMap::new() }
    }

    pub fn read(&mut self, Inspection { section, trace }: Inspection, world: Option<WorldId>) -> Arc<Spans> {
        let options = self.options;
        if section == Section::Assistant {
            return Spans { status: status(options), ..Spans::default() }.into();
        }
        let read = || {
            gather(options, trace, options.worlds.iter().find(|own| Some(own.id) == world)).unwrap_or_default().into()
        };
        self.read.entry((trace, world)).or_insert_with(read).clone()
    }
}

fn status(options: &Options) -> Option<ChatStatus> {
    let Ok(Reply::Chat(reply)) = options.engine.as_ref()?(Command::Chat(ChatOrder::Status)) else { return None };
    if let ChatReply::Status(status) = *reply { Some(status) } else { None }
}

fn gather(options: &Options, trace: Option<TraceId>, world: Option<&World>) -> Option<Spans> {
    if world.is_none() && (trace.is_none() || options.engine.is_none()) {
        return None;
    }
    let (mut gathering, mut pictures) = (Gathering::new(trace, world), BTreeMap::new());
    // Another program's log holds no spans, and may be larger than memory.
    if let Some(world) = world.filter(|world| !world.is_log) {
        let read = Scanner::open(&world.recording).ok()?.read_all(|spec, samples| {
            if Cameras::shows(spec.key.kind) {
                pictures.entry(spec.key.clone()).or_insert_with(|| Track::new(spec)).extend(samples);
            } else if spec.mode != canvas_model::Mode::Static {
                gathering.add_rows(&samples);
            }
            Ok(())
        });
        read.ok()?;
    }
    options.engine.iter().for_each(|engine| gathering.read_stored(&**engine, &[]));
    let world = world.map(|world| (world.clone(), pictures.into_values().collect()));
    Some(Spans { digest: Some(gathering.digest(&options.prices)), world, status: None })
}
