use std::sync::Arc;

use bevy::{math::DAffine3, prelude::*};
use canvas_link::{Layer, RowCache, Worlds};
use canvas_model::{ColorBy, LayerData, Mesh, MeshPart, Mode};
use canvas_recording::{Newest, Weigh};
use canvas_render::{Clip, Drawn, MeshDraw, Model, Scene};
use canvas_spatial::section;

use crate::{Stage, in_order, read, row_ids};

/// Cut faces, as an architect's section shades them.
const CAP_COLOR: [u8; 3] = [138, 147, 165];

struct Models(Vec<Arc<Model>>);
struct Floors(Vec<f64>);

impl Weigh for Models {
    fn bytes(&self) -> usize {
        self.0.iter().map(|model| model.bytes()).sum()
    }
}

impl Weigh for Floors {
    fn bytes(&self) -> usize {
        size_of_val(&*self.0) + 64
    }
}

#[derive(Component, Default)]
pub struct MeshLayer {
    models: Newest<Models>,
    floors: Newest<Floors>,
    caps: Newest<Models>,
}

impl MeshLayer {
    pub(crate) fn floors(&self) -> &[f64] {
        self.floors.value.as_ref().map_or(&[], |floors| &floors.0)
    }

    pub fn triangles(&self) -> usize {
        self.models.value.iter().flat_map(|models| &models.0).map(|model| model.surface.triangles.len()).sum()
    }
}

/// Names a transform in the cache.
fn bits(transform: &DAffine3) -> [u64; 12] {
    transform.to_cols_array().map(f64::to_bits)
}

pub(crate) fn load(worlds: Worlds, mut layers: Query<(&Layer, &mut MeshLayer)>, mut cache: ResMut<RowCache>) {
    for (Layer { world, track }, mut layer) in &mut layers {
        let Some(world) = worlds.get(*world) else { continue };
        let rows = track.shown(world.now());
        let build = || {
            let rows = rows.to_vec();
            let model = |data| if let LayerData::Mesh(mesh) = data { Some(Arc::new(Model::new(&mesh))) } else { None };
            move || rows.iter().filter_map(|row| read(row).map(model).transpose()).collect::<Result<_, _>>().map(Models)
        };
        let Some(models) = layer.models.follow(&mut cache, row_ids(rows), build) else { continue };
        if track.spec.mode == Mode::Static {
            let upright = world.state.upright() * world.pose(&track.spec.key.path, 0);
            let key = (row_ids(rows), models.0.len(), bits(&upright));
            layer.floors.follow(&mut cache, key, || {
                move || {
                    Ok(Floors(
                        models.0.first().map_or(Vec::new(), |model| section::covered_floors(&model.surface, &upright)),
                    ))
                }
            });
        }
    }
}

pub(crate) fn draw(
    worlds: Worlds,
    mut stages: Query<&mut Stage>,
    mut layers: Query<(Entity, &Layer, &mut MeshLayer)>,
    mut cache: ResMut<RowCache>,
    mut scene: ResMut<Scene>,
) {
    for (entity, Layer { world, track }, mut layer) in in_order(layers.iter_mut(), &worlds) {
        let (Some(world), Ok(mut stage)) = (worlds.get(*world), stages.get_mut(*world)) else { continue };
        let (style, path) = (world.style(track), &track.spec.key.path);
        if layer.models.value.is_none() && layer.models.is_pending() {
            stage.preparing = stage.preparing.or(Some(None));
        }
        // A building waits for its floors, so that its roof does not flash by.
        let ready = track.spec.mode != Mode::Static || layer.floors.value.is_some();
        let Some(models) = layer.models.value.clone().filter(|_| ready && !style.hidden) else { continue };
        let strength = if stage.seen_from_agent { 1.0 } else { style.opacity.unwrap_or(1.0) };
        let solid = style.color.filter(|_| style.color_by == ColorBy::Solid);
        let is_building = !layer.floors().is_empty();
        let mut show = |models: &Models, to_canvas, clip, strength| {
            let draw = |model: &Arc<Model>| {
                let hides_backs = clip != Clip::NONE && (is_building || model.surface.faces_inwards);
                MeshDraw { model: model.clone(), clip, solid, strength, hides_backs }
            };
            scene.meshes.extend(models.0.iter().map(|model| Drawn {
                owner: Some(entity),
                to_canvas,
                draw: draw(model),
            }));
        };
        show(&models, world.place(track), stage.clip(&world), strength);
        let Some(height) = stage.cut.filter(|_| track.spec.mode == Mode::Static) else { continue };
        let upright = world.state.upright() * world.pose(path, world.now());
        let key = (row_ids(track.samples()), models.0.len(), bits(&upright), height.to_bits());
        if let Some(caps) = layer.caps.follow(&mut cache, key, || move || Ok(caps(&models, &upright, height))) {
            show(&caps, world.state.placement.affine(), stage.clip_sideways(&world), strength.max(0.75));
        }
    }
}

fn caps(models: &Models, upright: &DAffine3, height: f64) -> Models {
    let triangles: Vec<_> = models.0.iter().flat_map(|model| section::caps(&model.surface, upright, height)).collect();
    let part = MeshPart {
        positions: triangles.as_flattened().iter().map(|corner| corner.as_vec3()).collect(),
        triangles: (0..triangles.len() as u32).map(|index| [0, 1, 2].map(|corner| 3 * index + corner)).collect(),
        colors: vec![CAP_COLOR; 3 * triangles.len()].into(),
        unlit: true,
        ..default()
    };
    Models(vec![Arc::new(Model::new(&Mesh { parts: vec![part], ..default() }))])
}
