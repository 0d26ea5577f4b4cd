//! What must be settled before a log's first row, from a sample of its messages.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use crate::{
    clock::{Clock, Pair},
    convert::{child_frame, pinhole},
    namespaces::Namespaces,
    schema::Value,
    storage::Message,
    topic::{Role, Topic},
};

const BASE_FRAMES: [&str; 2] = ["base_link", "base_footprint"];

pub(crate) struct Camera {
    pub topic: usize,
    pub path: String,
    pub frame: String,
    /// The topic's parent, where ROS puts the camera's images.
    namespace: String,
}

#[derive(Default)]
pub(crate) struct Plan {
    pub clock: Clock,
    pub namespaces: Namespaces,
    /// By topic: the frame of its first message, whose layer has the topic's own path.
    pub first_frames: HashMap<usize, String>,
    /// The topics whose messages are not all in one frame.
    pub wandering: HashSet<usize>,
    pub cameras: Vec<Camera>,
    /// By child.
    pub parents: BTreeMap<String, String>,
    /// The frames that are not static.
    pub moving: HashSet<String>,
    /// By frame: the odometry that moves it, since no transform does.
    pub drivers: BTreeMap<String, usize>,
    /// The robot's frame.
    pub base: Option<String>,
    /// The topic of the main trajectory.
    pub lead: Option<usize>,
}

/// The stamps of each publisher: a topic, or one frame of a transform topic.
type Publishers = BTreeMap<(usize, String), (Role, Vec<Pair>)>;

impl Plan {
    pub fn new(sample: &[Message], topics: &[std::sync::Arc<Topic>], span: Option<(u64, u64)>) -> Self {
        let (mut plan, mut publishers) =
            (Self { namespaces: Namespaces::new(sample), ..Self::default() }, Publishers::new());
        for message in sample {
            let noted = |value: &Value| {
                plan.note(message, value, &mut publishers);
                Ok(())
            };
            match message.topic.role {
                Role::Markers | Role::Scene => continue,
                Role::Transforms | Role::StaticTransforms | Role::Camera => message.decode(noted).ok(),
                _ => message.peek(|value, _| { noted }(value)).ok(),
            };
        }
        let logs: Vec<_> = sample.iter().map(|message| message.log).collect();
        plan.clock = Clock::new(plan.steadiest(&publishers), &logs, span);
        let posed = publishers.iter().filter(|(_, (role, _))| matches!(role, Role::Odometry | Role::Pose));
        plan.lead = posed.max_by_key(|(_, (_, pairs))| pairs.len()).map(|((topic, _), _)| *topic);
        plan.base = plan.base_frame();
        plan.drivers.retain(|frame, _| !plan.parents.contains_key(frame));
        plan.name_cameras(topics);
        plan
    }

    fn note(&mut self, message: &Message, value: &Value, publishers: &mut Publishers) {
        let topic = &message.topic;
        let mut publish = |value: &Value, child: &str| {
            let (_, pairs) = publishers.entry((topic.id, child.into())).or_insert((topic.role, Vec::new()));
            let is_new = |stamp: &u64| pairs.last().is_none_or(|(last, _)| last != stamp);
            pairs.extend(value.stamp().filter(is_new).map(|stamp| (stamp, message.log)));
        };
        if matches!(topic.role, Role::Transforms | Role::StaticTransforms) {
            for transform in value.one_or_many("transforms") {
                let [child, parent] =
                    [child_frame(transform), transform.frame()].map(|name| self.namespaces.frame(topic, name));
                let child = &*child;
                self.parents.entry(child.into()).or_insert_with(|| parent.into());
                if topic.role == Role::Transforms {
                    self.moving.insert(child.into());
                    publish(transform, child);
                }
            }
            return;
        }
        publish(value, "");
        // Protobuf may have the frame after the bulk, beyond what was peeked at.
        let frame = match topic.encoding == "protobuf" && value.frame().is_empty() {
            true if self.first_frames.contains_key(&topic.id) => return,
            true => message.decode(|value| Ok(value.frame().to_owned())).unwrap_or_default(),
            false => value.frame().into(),
        };
        let frame = self.namespaces.frame(topic, &frame).into_owned();
        if *self.first_frames.entry(topic.id).or_insert_with(|| frame.clone()) != frame {
            self.wandering.insert(topic.id);
        }
        if topic.role == Role::Odometry && !child_frame(value).is_empty() {
            self.drivers.entry(self.namespaces.frame(topic, child_frame(value)).into()).or_insert(topic.id);
        }
        if topic.role == Role::Camera && pinhole(value).is_some() && self.camera(topic).is_none() {
            let namespace = topic.path().rsplit_once('/').map_or("", |(parent, _)| parent).into();
            self.cameras.push(Camera { topic: topic.id, path: topic.path().into(), frame, namespace });
        }
    }

    /// The stamps that the others are judged by. A localiser dates its correction of odometry ahead, so not those.
    fn steadiest<'a>(&self, publishers: &'a Publishers) -> &'a [Pair] {
        let most = publishers.values().map(|(_, pairs)| pairs.len()).max().unwrap_or(0);
        let rank = |((_, child), (role, pairs)): &(&(usize, String), &(Role, Vec<Pair>))| {
            let places = matches!(role, Role::Odometry | Role::Transforms | Role::Pose) && !child.ends_with("odom");
            (places && pairs.len() * 20 >= most, *role != Role::Log && !pairs.is_empty(), pairs.len())
        };
        publishers.iter().max_by_key(rank).map_or(&[], |(_, (_, pairs))| pairs)
    }

    fn base_frame(&self) -> Option<String> {
        let frames: BTreeSet<_> = self.parents.iter().flat_map(<[_; 2]>::from).chain(self.drivers.keys()).collect();
        let exact = BASE_FRAMES.iter().find_map(|name| frames.iter().find(|frame| frame == &name));
        let prefixed = || BASE_FRAMES.iter().find_map(|name| frames.iter().find(|frame| frame.ends_with(name)));
        exact.or_else(prefixed).copied().or(self.drivers.keys().next()).cloned()
    }

    /// A camera takes its namespace for its path where nothing else needs that, so that its images keep theirs.
    fn name_cameras(&mut self, topics: &[std::sync::Arc<Topic>]) {
        let mut claims: HashMap<String, usize> = HashMap::from([(String::new(), 1), ("tf".into(), 1)]);
        let placed = topics.iter().filter(|topic| topic.role != Role::Other).map(|topic| topic.path());
        for path in placed.chain(self.cameras.iter().map(|camera| camera.namespace.as_str())) {
            *claims.entry(path.into()).or_default() += 1;
        }
        for camera in self.cameras.iter_mut().filter(|camera| claims[&camera.namespace] == 1) {
            camera.path = camera.namespace.clone();
        }
    }

    pub fn camera(&self, topic: &Topic) -> Option<&Camera> {
        self.cameras.iter().find(|camera| camera.topic == topic.id)
    }

    /// The camera that took a topic's images: by its frame, by its namespace, or best by both.
    pub fn camera_of(&self, images: &Topic, frame: &str) -> Option<&Camera> {
        let rank = |camera: &&Camera| {
            let rest = images.path().strip_prefix(&camera.namespace);
            let is_within =
                rest.is_some_and(|rest| rest.starts_with('/') || !rest.contains('/') && camera.namespace.is_empty());
            (camera.frame == frame && !frame.is_empty(), is_within.then_some(camera.namespace.len()))
        };
        self.cameras.iter().rev().filter(|camera| rank(camera) != (false, None)).max_by_key(rank)
    }
}
