//! Clouds that are larger than memory. A few of each one's nodes stand in for it, until a [`crate::Refinement`] has
//! drawn every point.

use std::sync::Arc;

use bevy::math::{DVec3, Vec2};
use canvas_clouds::{Cut, Node, Nodes, Tree};
use canvas_model::Bounds;
use canvas_spatial::{
    cloud::{Picked, spread},
    ray::Ray,
};

use crate::{CloudDraw, Drawn, Lens, Scene, thinning};

/// A node is opened while its points lie further apart than this many times the detail's gap.
const GAP: f64 = 1.5;
/// For each square of that gap in the picture. Surfaces behind surfaces would otherwise take any number.
const POINTS_PER_CELL: f64 = 2.5;
/// Fewer would save little time, and leave holes.
const LEAST_POINTS: f64 = 4e5;
const MOST_POINTS: f64 = 6e6;
/// Of the nodes under the pointer.
const POINTS_TO_PICK: usize = 400_000;
/// In pixels: more than half of the largest point, and what shades it.
const MARGIN: f64 = 64.0;

#[derive(Clone)]
pub struct TreeDraw {
    pub tree: Arc<Tree>,
    /// How it looks. The cloud is the tree's overview.
    pub whole: CloudDraw,
    /// Its first row's index in its layer.
    first_row: u32,
    pub(crate) cut: Cut,
    /// These are picked from, and not drawn.
    under_pointer: Cut,
}

impl PartialEq for TreeDraw {
    fn eq(&self, other: &Self) -> bool {
        self.whole == other.whole && self.cut.iter().map(|node| node.0).eq(other.cut.iter().map(|node| node.0))
    }
}

impl TreeDraw {
    pub fn new(tree: &Arc<Tree>, first_row: usize, whole: CloudDraw) -> Self {
        let cut = vec![(0, tree.overview.clone())];
        Self { tree: tree.clone(), whole, first_row: first_row as u32, cut, under_pointer: Cut::new() }
    }

    /// How many points stand in for it.
    pub fn points(&self) -> usize {
        self.cut.iter().map(|(_, cloud)| cloud.len()).sum()
    }

    /// Of the nodes that are at hand. Each of their points is one of the cloud's own.
    pub fn pick(&self, ray: &Ray, keep: impl Fn(DVec3) -> bool) -> Option<Picked> {
        let batches = self.under_pointer.iter().chain(&self.cut).flat_map(|(_, cloud)| &cloud.batches);
        let picked = self.whole.cloud.pick_among(batches, ray, keep)?;
        Some(Picked { source: picked.source.map(|[row, index]| [self.first_row + row, index]), ..picked })
    }
}

impl Drawn<TreeDraw> {
    /// Says whether anything in a box of the tree's may show.
    pub(crate) fn sight(&self, lens: Lens) -> impl Fn(&Bounds) -> bool + use<> {
        let (pixel_from_cloud, clip) =
            (lens.pixel_from_canvas() * self.to_canvas, self.draw.whole.clip.in_frame(&self.to_canvas));
        move |bounds| !clip.removes(bounds) && lens.cover(&pixel_from_cloud, bounds, MARGIN).is_some()
    }
}

impl Scene {
    /// Chooses the nodes that stand in for its trees, whose points follow the number of pixels, and has the finest
    /// ones under `pointer` loaded. The choice is made for the whole picture, so a wall's tiles agree on it.
    pub fn choose_nodes(&mut self, nodes: &mut Nodes, pointer: Option<Vec2>) {
        let (lens, trees) = (self.lens, Vec::from_iter(self.trees.iter().map(|drawn| &drawn.draw.tree)));
        let gap = f64::from(self.detail.point_gap.unwrap_or(1.0) / self.detail.resolution);
        let budget =
            (lens.size.as_dvec2().element_product() / gap.powi(2) * POINTS_PER_CELL).clamp(LEAST_POINTS, MOST_POINTS);
        let view = |drawn: &Drawn<TreeDraw>| {
            let pixels_per_unit = lens.focal() * drawn.to_canvas.matrix3.x_axis.length();
            (drawn.sight(lens), lens.pixel_from_canvas() * drawn.to_canvas, pixels_per_unit)
        };
        let views: Vec<_> = self.trees.iter().map(view).collect();
        let cuts = nodes.cut(&trees, budget as usize, |tree, node: &Node| {
            let ((is_in_sight, pixel_from_cloud, pixels_per_unit), bounds) = (&views[tree], node.bounds());
            let nearest = thinning::nearest(&bounds, pixel_from_cloud).max(1e-9);
            is_in_sight(&bounds).then(|| spread(&bounds, node.count as usize) * pixels_per_unit / nearest / (GAP * gap))
        });

        let rays = pointer.map(|pixel| {
            Vec::from_iter(self.trees.iter().map(|drawn| lens.ray(pixel).transformed(&drawn.to_canvas.inverse())))
        });
        let under_pointer = nodes.cut(&trees, POINTS_TO_PICK, |tree, node| {
            let ((is_in_sight, pixel_from_cloud, _), bounds) = (&views[tree], node.bounds());
            let is_hit = rays.as_ref()?[tree].may_hit(&bounds) && is_in_sight(&bounds);
            // The nearest first.
            is_hit.then(|| 2.0 + 1.0 / thinning::nearest(&bounds, pixel_from_cloud).max(1e-9))
        });
        for (drawn, cuts) in self.trees.iter_mut().zip(cuts.into_iter().zip(under_pointer)) {
            (drawn.draw.cut, drawn.draw.under_pointer) = cuts;
        }
    }
}
