//! What hides an agent, as it was last drawn: meshes and clouds below the cut, and boards.

use bevy::math::{DAffine3, DVec3, Vec2};
use canvas_link::{WorldRef, Worlds};
use canvas_render::{CloudDraw, Drawn, MeshDraw, Scene, TreeDraw};
use canvas_space::Items;
use canvas_spatial::ray::Ray;

use crate::chase::Obstacles;

/// A point this near a line of sight blocks it, as a share of the camera's distance.
const POINT_REACH: f64 = 0.005;

pub(crate) struct Sight<'a> {
    meshes: Vec<&'a Drawn<MeshDraw>>,
    clouds: Vec<&'a Drawn<CloudDraw>>,
    trees: Vec<&'a Drawn<TreeDraw>>,
    /// From the canvas to each board, and its size.
    boards: Vec<(DAffine3, Vec2)>,
    point_reach: f64,
}

impl<'a> Sight<'a> {
    pub fn new(scene: &'a Scene, world: &WorldRef, (worlds, items): (&Worlds, &Items), distance: f64) -> Self {
        let body = format!("{}/", world.agent().unwrap_or_default());
        let is_scenery = |owner: Option<_>| {
            let layer = owner.and_then(|owner| worlds.layer(owner)).filter(|layer| layer.world == world.entity);
            layer.is_none_or(|layer| !format!("{}/", layer.track.spec.key.path).starts_with(&body))
        };
        let is_own =
            |owner: Option<_>| owner.and_then(|owner| worlds.get(owner)).is_some_and(|of| of.entity == world.entity);
        let meshes: Vec<_> = scene.meshes.iter().filter(|mesh| is_scenery(mesh.owner)).collect();
        // In a building, what the agent has seen lies on the walls, which are much quicker to test.
        let is_building = meshes.iter().any(|mesh| mesh.draw.hides_backs && is_own(mesh.owner));
        Self {
            meshes,
            clouds: scene.clouds.iter().filter(|cloud| !is_building && is_own(cloud.owner)).collect(),
            trees: scene.trees.iter().filter(|tree| !is_building && is_own(tree.owner)).collect(),
            boards: items.boards().map(|(_, board)| (board.to_canvas().inverse(), board.layout.size)).collect(),
            point_reach: POINT_REACH * distance,
        }
    }
}

impl Obstacles for Sight<'_> {
    fn free(&self, from: DVec3, to: DVec3) -> f64 {
        let Some(width) = Some(self.point_reach / from.distance(to)).filter(|width| width.is_finite()) else {
            return 1.0;
        };
        let ray = Ray { origin: from, direction: to - from, width: (0.0, 0.0) };
        let meshes = self.meshes.iter().filter_map(|Drawn { draw, to_canvas, .. }| {
            let (ray, clip) = (ray.transformed(&to_canvas.inverse()), draw.clip.in_frame(to_canvas));
            Some(draw.model.surface.pick(&ray, |point, _| clip.keeps(point))?.0)
        });
        let wide = |to_canvas: &DAffine3| Ray { width: (width, 0.0), ..ray }.transformed(&to_canvas.inverse());
        let clouds = self.clouds.iter().filter_map(|Drawn { draw, to_canvas, .. }| {
            let clip = draw.clip.in_frame(to_canvas);
            draw.cloud.pick(&wide(to_canvas), |point| clip.keeps(point))
        });
        let trees = self.trees.iter().filter_map(|Drawn { draw, to_canvas, .. }| {
            let clip = draw.whole.clip.in_frame(to_canvas);
            draw.pick(&wide(to_canvas), |point| clip.keeps(point))
        });
        let clouds = clouds.chain(trees).map(|picked| picked.distance);
        let boards = self.boards.iter().filter_map(|(to_board, size)| {
            let ray = ray.transformed(to_board);
            let share = ray.hit_plane(DVec3::ZERO, DVec3::Z)?;
            let place = ray.at(share).truncate().as_vec2();
            (place.cmpge(Vec2::ZERO) & place.cmple(*size)).all().then_some(share)
        });
        meshes.chain(clouds).chain(boards).fold(1.0, f64::min)
    }
}
