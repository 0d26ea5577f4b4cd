//! Where a glTF scene uses each of its meshes.

use std::collections::BTreeSet;

use glam::{DAffine3, DVec3};

use super::{
    container::Container,
    schema::{Instancing, item, rotation},
};
use crate::error::{Result, ensure};

/// Each use of a mesh, with its transform. Walks without recursion, since a hierarchy may be very deep.
pub fn instances(container: &Container) -> Result<Vec<(usize, DAffine3)>> {
    let document = &container.document;
    if document.nodes.is_empty() {
        return Ok((0..document.meshes.len()).map(|mesh| (mesh, DAffine3::IDENTITY)).collect());
    }
    let roots: Vec<usize> = if document.scenes.is_empty() {
        let children: BTreeSet<_> = document.nodes.iter().flat_map(|node| &node.children).collect();
        (0..document.nodes.len()).filter(|node| !children.contains(node)).collect()
    } else {
        item(&document.scenes, "scenes", document.scene.unwrap_or(0))?.nodes.clone()
    };
    let mut pending: Vec<_> = roots.into_iter().rev().map(|root| (root, DAffine3::IDENTITY)).collect();
    let mut visited = vec![false; document.nodes.len()];
    let mut instances = Vec::new();
    while let Some((index, parent)) = pending.pop() {
        let node = item(&document.nodes, "nodes", index)?;
        ensure!(
            !std::mem::replace(&mut visited[index], true),
            "nodes[{index}] has two parents, or is its own ancestor"
        );
        let transform = parent * node.transform();
        match (node.mesh, &node.extensions.instancing) {
            (Some(mesh), Some(instancing)) => {
                let copies = copies(container, instancing).map_err(|fault| fault.at(format_args!("nodes[{index}]")))?;
                instances.extend(copies.into_iter().map(|copy| (mesh, transform * copy)));
            }
            (mesh, _) => instances.extend(mesh.map(|mesh| (mesh, transform))),
        }
        pending.extend(node.children.iter().rev().map(|child| (*child, transform)));
    }
    Ok(instances)
}

fn copies(container: &Container, instancing: &Instancing) -> Result<Vec<DAffine3>> {
    let [moves, turns, scales] = ["TRANSLATION", "ROTATION", "SCALE"].map(|name| instancing.attributes.get(name));
    let mut count = None;
    for accessor in [moves, turns, scales].into_iter().flatten() {
        let own = item(&container.document.accessors, "accessors", *accessor)?.count;
        ensure!(*count.get_or_insert(own) == own, "the lists of its instances differ in length");
    }
    let count = count.unwrap_or(1);
    container.spend(count.saturating_mul(size_of::<(usize, DAffine3)>()))?;
    let vectors = |accessor: Option<&usize>, usual| match accessor {
        Some(accessor) => container.read_accessor(*accessor, DVec3::from_array),
        None => Ok(vec![usual; count]),
    };
    let (moves, scales) = (vectors(moves, DVec3::ZERO)?, vectors(scales, DVec3::ONE)?);
    let turns = turns.map(|accessor| container.read_accessor(*accessor, rotation)).transpose()?.unwrap_or_default();
    let turn = |index: usize| turns.get(index).copied().unwrap_or_default();
    Ok((0..count).map(|at| DAffine3::from_scale_rotation_translation(scales[at], turn(at), moves[at])).collect())
}
