//! The nodes above the leaves. Each holds an even sample of its children.

use canvas_model::Bounds;
use canvas_spatial::cloud::{Batch, POINTS_PER_BATCH, Point, spacing};

use crate::{Node, tree::Packed};

const MOST_CHILDREN: usize = 8;
/// A node holds at most one in this many of its children's points, which bounds what the levels add to the file.
const LEAST_STEP: usize = 4;
/// A sample is less regular than a scan, so its points must overlap more to leave no holes.
const OVERLAP: f32 = 1.4;

/// A node and all that descends from it.
pub(crate) struct Branch {
    /// Depth first. Each one's `end` counts from itself, until the tree is whole.
    pub nodes: Vec<Node>,
    top: Batch,
}

impl Branch {
    pub fn leaf(batch: Batch, packed: &mut Packed) -> Self {
        Self::over(Vec::new(), batch, packed)
    }

    pub fn join(mut branches: Vec<Self>, packed: &mut Packed) -> Option<Self> {
        if branches.len() < 2 {
            return branches.pop();
        }
        // Only the top is short of children.
        let each = MOST_CHILDREN.pow((branches.len() - 1).ilog(MOST_CHILDREN));
        let groups = branches.len().div_ceil(each);
        let children: Vec<_> = divide(branches, groups).into_iter().filter_map(|one| Self::join(one, packed)).collect();
        let top = sample(&children.iter().map(|child| &child.top).collect::<Vec<_>>())?;
        Some(Self::over(children, top, packed))
    }

    fn over(children: Vec<Self>, top: Batch, packed: &mut Packed) -> Self {
        let mut nodes = vec![Node::pack(&top, packed)];
        nodes.extend(children.into_iter().flat_map(|child| child.nodes));
        nodes[0].end = nodes.len() as u32;
        Self { nodes, top }
    }
}

/// Into groups of neighbours, of even sizes.
fn divide(mut branches: Vec<Branch>, groups: usize) -> Vec<Vec<Branch>> {
    let center = |branch: &Branch| branch.top.bounds.center();
    let Some(around) = Bounds::around(branches.iter().map(center)).filter(|_| groups > 1) else {
        return vec![branches];
    };
    let axis = around.size().max_position();
    branches.sort_by(|a, b| center(a)[axis].total_cmp(&center(b)[axis]));
    let upper = branches.split_off(branches.len() * (groups / 2) / groups);
    divide(branches, groups / 2).into_iter().chain(divide(upper, groups - groups / 2)).collect()
}

fn sample(children: &[&Batch]) -> Option<Batch> {
    let bounds = children.iter().map(|child| child.bounds).reduce(Bounds::union)?;
    let total: usize = children.iter().map(|child| child.points.len()).sum();
    let count = total.div_ceil(LEAST_STEP).min(POINTS_PER_BATCH);
    let (mut points, mut sources) = (Vec::with_capacity(count), Vec::new());
    let (mut child, mut passed) = (0, 0);
    for index in (0..count).map(|taken| taken * total / count) {
        while index - passed >= children[child].points.len() {
            (child, passed) = (child + 1, passed + children[child].points.len());
        }
        let (from, index) = (children[child], index - passed);
        let offset = from.bounds.center() - bounds.center() + from.points[index].offset.as_dvec3();
        points.push(Point { offset: offset.as_vec3(), ..from.points[index] });
        sources.extend(from.sources.get(index));
    }
    Some(Batch { bounds, spacing: spacing(&points) * OVERLAP, points, sources })
}
