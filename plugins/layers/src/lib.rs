//! Turns each world's layers, at its playhead, into things to draw.
//!
//! Whatever is costly is made off the frame and kept, so a frame only lists what exists.

mod clouds;
mod fusion;
mod large;
mod marks;
mod meshes;
mod paths;
pub mod pictures;
mod poses;
mod probe;
mod rivals;
mod stage;

use bevy::{ecs::entity::EntityHashMap, prelude::*};
use canvas_link::{Layer, Worlds};
use canvas_model::LayerKind;
use canvas_render::SceneSystems;

pub use canvas_feeds::{Feeding, Moment};
pub use clouds::CloudLayer;
pub use large::CloudRoom;
pub use meshes::MeshLayer;
pub use paths::PathLayer;
pub use probe::{Probe, Probed};
pub use stage::Stage;

/// In `Update`: a click on a trajectory takes its world to that moment.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub struct SeekToClick;

/// Needs a [`CloudRoom`].
pub struct LayersPlugin;

impl Plugin for LayersPlugin {
    fn build(&self, app: &mut App) {
        // In one order, so that the same data always gives the same scene.
        let draw = (
            meshes::load,
            stage::set,
            meshes::draw,
            clouds::draw,
            large::choose_nodes,
            pictures::draw,
            paths::draw,
            marks::draw,
            poses::draw,
            rivals::name,
            stage::outline_clip_box,
            probe::read,
            stage::wake_while_preparing,
        );
        app.init_resource::<Probe>()
            .add_observer(equip)
            .add_systems(PostUpdate, draw.chain().in_set(SceneSystems::Worlds))
            .add_systems(Update, paths::seek_to_click.in_set(SeekToClick))
            .register_required_components::<canvas_link::WorldState, Stage>();
    }
}

/// Gives a new layer the component that draws its kind.
fn equip(added: On<Add, Layer>, layers: Query<&Layer>, mut commands: Commands) {
    let Ok(layer) = layers.get(added.entity) else { return };
    let mut entity = commands.entity(added.entity);
    match layer.track.spec.key.kind {
        LayerKind::Mesh => entity.insert(MeshLayer::default()),
        LayerKind::Points | LayerKind::Depth => entity.insert(CloudLayer::default()),
        LayerKind::Trajectory => entity.insert(PathLayer::default()),
        LayerKind::Image | LayerKind::Occupancy | LayerKind::ValueMap | LayerKind::ClassMap => {
            entity.insert(pictures::PictureLayer::default())
        }
        LayerKind::Pose | LayerKind::Camera => entity.insert(poses::PoseLayer::default()),
        LayerKind::Boxes | LayerKind::Text => entity.insert(marks::MarkLayer::default()),
        // These are shown on cards alone.
        LayerKind::Scalar
        | LayerKind::Board
        | LayerKind::Mask
        | LayerKind::Detections
        | LayerKind::Probabilities
        | LayerKind::Span => &mut entity,
    };
}

/// By world and name. A query gives layers as they happened to be read, and each viewer would then stack them its own way.
fn in_order<'a, T>(
    layers: impl Iterator<Item = (Entity, &'a Layer, T)>,
    worlds: &Worlds,
) -> Vec<(Entity, &'a Layer, T)> {
    let mut layers: Vec<_> = layers.collect();
    layers.sort_by_cached_key(|&(_, layer, _)| {
        (worlds.get(layer.world).map(|world| world.state.id), &layer.track.spec.key)
    });
    layers
}

/// For each world, the share of their usual size at which so many marks of one kind can still be told apart.
fn room_for<T>(layers: &[(Entity, &Layer, T)], least: f32) -> EntityHashMap<f32> {
    const UNCROWDED: f32 = 100.0;
    let worlds = layers.chunk_by(|a, b| a.1.world == b.1.world);
    worlds.map(|all| (all[0].1.world, (UNCROWDED / all.len() as f32).sqrt().clamp(least, 1.0))).collect()
}

/// Something built on the frame, and kept until what it was built from changes.
struct Memo<Key, Value>(Option<(Key, std::sync::Arc<Value>)>);

impl<Key, Value> Default for Memo<Key, Value> {
    fn default() -> Self {
        Self(None)
    }
}

impl<Key: PartialEq, Value> Memo<Key, Value> {
    fn get(&mut self, key: Key, build: impl FnOnce() -> Value) -> std::sync::Arc<Value> {
        self.0.take_if(|(known, _)| *known != key);
        self.0.get_or_insert_with(|| (key, build().into())).1.clone()
    }
}

/// Names a run of bulky rows in the cache.
fn row_ids(samples: &[canvas_recording::Sample]) -> impl std::hash::Hash + use<> {
    let id =
        |sample: Option<&canvas_recording::Sample>| sample.and_then(|one| one.address()).map(|address| address.id());
    (id(samples.first()), id(samples.last()), samples.len())
}

fn read(sample: &canvas_recording::Sample) -> Result<canvas_model::LayerData, String> {
    sample.read().map(|(_, data)| data).map_err(|error| error.to_string())
}
