//! Messages to rows.

mod bulk;
mod cameras;
mod clouds;
mod frames;
mod grids;
mod images;
mod markers;
mod pixels;
mod poses;
mod primitives;
mod shapes;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

pub(crate) use bulk::bulky;
use canvas_model::{LayerData, LayerKey, LayerKind, LayerSpec, Level, Mode, Pinhole, Style, Text};
pub(crate) use frames::{DEEPEST_FRAME, agent_path, child_frame};
use glam::DVec3;
pub(crate) use images::pinhole;
pub(crate) use markers::History;

use crate::{
    Result, Stored,
    clock::Pace,
    piece::Rows,
    plan::Plan,
    sample,
    schema::Value,
    storage::{Message, Want},
    topic::{Bulk, Role, Topic},
    warnings::Warnings,
};

/// Each frame that a topic uses has its own layers.
const MOST_FRAMES_OF_A_TOPIC: usize = 256;
const LONGEST_TEXT: usize = 16 << 10;

/// A layer that shows its latest row, and stands in a frame of the transform tree.
fn placed(path: &str, kind: LayerKind, frame: &str) -> LayerSpec {
    LayerSpec { frame: Some(frames::frame_path(frame)), ..LayerSpec::new(path, kind, Mode::Latest, Style::default()) }
}

fn shortened(text: &str, most: usize) -> String {
    text[..text.floor_char_boundary(most)].into()
}

/// A topic's messages in one frame.
#[derive(Default)]
struct Stream {
    path: String,
    frame: String,
    pace: Pace,
    /// Of its images, by kind.
    pictures: Vec<LayerSpec>,
    pinhole: Option<Pinhole>,
    /// Poses that are not yet in a row of its trajectory.
    trail: Vec<(u64, DVec3)>,
}

#[derive(Default)]
struct Feed {
    streams: Vec<Stream>,
    /// The frame and the kind of its last bulky message.
    last: Option<(String, LayerKind)>,
}

impl Feed {
    fn stream(&mut self, plan: &Plan, topic: &Topic, frame: &str) -> Result<&mut Stream> {
        let frame = &*plan.namespaces.frame(topic, frame);
        if let Some(index) = self.streams.iter().position(|stream| stream.frame == frame) {
            return Ok(&mut self.streams[index]);
        }
        let is_first = plan.first_frames.get(&topic.id).map_or(self.streams.is_empty(), |first| first == frame);
        let path = stream_path(topic, frame, is_first, self.streams.len())?;
        Ok(self.streams.push_mut(Stream { path, frame: frame.into(), ..Stream::default() }))
    }
}

fn stream_path(topic: &Topic, frame: &str, is_first: bool, others: usize) -> Result<String> {
    match frame {
        _ if others >= MOST_FRAMES_OF_A_TOPIC => {
            Err(format!("only its first {MOST_FRAMES_OF_A_TOPIC} frames are shown"))
        }
        _ if is_first => Ok(topic.path().into()),
        "" => Ok(format!("{}/no frame", topic.path())),
        _ => Ok(format!("{}/{frame}", topic.path())),
    }
}

pub(crate) struct Converter {
    plan: Arc<Plan>,
    tree: frames::Tree,
    feeds: BTreeMap<usize, (Arc<Topic>, Feed)>,
    markers: HashMap<usize, markers::Markers>,
    /// The time of the newest message.
    pub now: u64,
}

impl Converter {
    pub fn new(plan: Arc<Plan>) -> Self {
        Self { tree: frames::Tree::new(plan.clone()), plan, feeds: BTreeMap::new(), markers: HashMap::new(), now: 0 }
    }

    pub fn want(&self, topic: &Topic) -> Want {
        if self.plan.wandering.contains(&topic.id) && topic.encoding == "protobuf" {
            Want::Whole
        } else {
            sample::want(topic)
        }
    }

    /// Whether this is one of its own scalars, rather than a field.
    pub fn makes(&self, key: &LayerKey) -> bool {
        self.feeds.values().any(|(topic, _)| topic.role == Role::Odometry && poses::speed(topic).key == *key)
    }

    pub fn take(&mut self, message: &Message, rows: &mut Rows, warnings: &mut Warnings) -> Result<()> {
        let Self { plan, tree, feeds, markers, now } = self;
        let (topic, log) = (&message.topic, message.log);
        *now = plan.clock.at(None, log);
        let (_, feed) = feeds.entry(topic.id).or_insert_with(|| (topic.clone(), Feed::default()));
        match topic.role {
            Role::Other
                if ["OccupancyGridUpdate", "CostmapUpdate"].iter().any(|kind| topic.schema.name.ends_with(kind)) =>
            {
                Err("its patches are not applied, so the map shows as it was last sent whole".into())
            }
            Role::Other => Ok(()),
            Role::Bulky(bulk) => take_bulky(plan, feed, bulk, message, rows),
            Role::Markers | Role::Scene => {
                let markers =
                    markers.entry(topic.id).or_insert_with(|| markers::Markers::new(topic.clone(), plan.clone()));
                message.decode(|value| markers.take(message, value, *now, rows, warnings))
            }
            Role::Transforms | Role::StaticTransforms => message.decode(|value| {
                let each = value.one_or_many("transforms").iter().map(|one| tree.take(topic, one, log, rows));
                each.fold(Ok(()), Result::and)
            }),
            role => message.decode(|value| {
                let stream = feed.stream(plan, topic, if role == Role::Log { "" } else { value.frame() })?;
                // Many nodes write to one log, each with its own delay.
                let nanos = stream.pace.next(&plan.clock, value.stamp().filter(|_| role != Role::Log), log);
                match role {
                    Role::Camera => cameras::take_camera(plan, topic, stream, value, nanos, rows),
                    Role::Log => {
                        let spec = LayerSpec::new(topic.path(), LayerKind::Text, Mode::Accumulate, Style::default());
                        rows.load(&spec, nanos, LayerData::Text(log_line(value)))
                    }
                    Role::Path | Role::Polygon => poses::take_path(plan, topic, stream, value, nanos, rows),
                    _ => poses::take_pose(topic, stream, value, nanos, rows)
                        .and_then(|()| tree.follow(topic, value, log, rows)),
                }
            }),
        }
    }

    /// By the root of each tree of frames, the topics that are drawn in it.
    fn trees(&self) -> BTreeMap<&str, BTreeSet<&str>> {
        let mut trees = BTreeMap::<_, BTreeSet<_>>::new();
        for (topic, feed) in self.feeds.values() {
            let marked = self.markers.get(&topic.id).into_iter().flat_map(|markers| markers.frames());
            for frame in
                feed.streams.iter().map(|stream| stream.frame.as_str()).chain(marked).filter(|frame| !frame.is_empty())
            {
                trees.entry(self.tree.root(frame)).or_default().insert(topic.name.as_str());
            }
        }
        trees
    }

    /// The frame that is the world's: the root of the robot's tree, or else of the one with most in it.
    pub fn root(&self) -> Option<&str> {
        let fullest = || self.trees().into_iter().max_by_key(|(_, topics)| topics.len()).map(|(root, _)| root);
        self.plan.base.as_deref().map(|base| self.tree.root(base)).or_else(fullest)
    }

    /// For the end of a log, when no transform can come any more.
    pub fn warn_of_unplaced(&self, warnings: &mut Warnings) {
        let Some(world) = self.root() else { return };
        for (root, topics) in self.trees().into_iter().filter(|(root, _)| *root != world) {
            let topics = Vec::from_iter(topics).join(", ");
            warnings.add(
                &topics,
                format!("no transform joins {root} to {world}, so they are drawn as if they were one frame"),
            );
        }
    }

    /// Adds the rows that gather several messages, or that no message brings.
    pub fn flush(&mut self, rows: &mut Rows) {
        for (topic, feed) in self.feeds.values_mut() {
            feed.streams.iter_mut().for_each(|stream| poses::flush_trail(&self.plan, topic, stream, rows));
        }
        self.markers.values_mut().for_each(|markers| markers.expire(self.now, rows));
        self.tree.flush_trail(rows);
        self.tree.place_agent(rows);
    }
}

fn take_bulky(plan: &Plan, feed: &mut Feed, bulk: Bulk, message: &Message, rows: &mut Rows) -> Result<()> {
    let topic = &message.topic;
    let classify = |value: &Value| Ok(bulk::kind(topic, bulk, value)?.map(|kind| (value.frame().to_owned(), kind)));
    let (stamp, seen) = message.peek(|value, is_whole| {
        // The start of a protobuf message need not tell its frame or its format.
        let tells = is_whole || (topic.encoding != "protobuf" && value["header"].or(&value["frame_id"]).exists());
        Ok((value.stamp(), tells.then(|| classify(value)).transpose()?))
    })?;
    let known = seen.or_else(|| feed.last.clone().map(Some));
    feed.last = known.map_or_else(|| message.decode(classify), Ok)?;
    let Some((frame, kind)) = feed.last.clone() else { return Ok(()) };
    let stream = feed.stream(plan, topic, &frame)?;
    let (nanos, content) = (stream.pace.next(&plan.clock, stamp, message.log), Stored::message(message, kind));
    if !matches!(kind, LayerKind::Image | LayerKind::Depth) {
        let mut spec = placed(&stream.path, kind, &stream.frame);
        (spec.style, spec.stays) = (bulk::style(topic, bulk, kind), bulk == Bulk::Arrows);
        rows.add(&spec, nanos, content);
    } else if let Some(spec) = stream.pictures.iter().find(|spec| spec.key.kind == kind) {
        rows.add(spec, nanos, content);
    } else {
        let spec = cameras::picture_layer(plan, topic, stream, kind, rows)?;
        rows.add(stream.pictures.push_mut(spec), nanos, content);
    }
    Ok(())
}

fn log_line(value: &Value) -> Text {
    let (info, warning, error) = match () {
        _ if value["header"].exists() => (2, 4, 8),
        _ if value["msg"].exists() => (20, 30, 40),
        _ => (2, 3, 4),
    };
    let level = match value["level"].whole() {
        level if level >= error => Level::Error,
        level if level >= warning => Level::Warning,
        level if level >= info || level == 0 => Level::Info,
        _ => Level::Debug,
    };
    let said = shortened(value.any(&["msg", "message", "data"]).text(), LONGEST_TEXT);
    let name = shortened(value["name"].text(), LONGEST_TEXT);
    Text { text: if name.is_empty() { said } else { format!("{name}: {said}") }, level, position: None }
}
