//! Triangles as outlines. Drawn one by one they would show their seams, and SVG has no colours at corners.

use std::{collections::BTreeMap, fmt::Write};

use egui::{Color32, Mesh, Rect, Stroke, epaint::Vertex};

use super::{
    Tracer,
    markup::{Hex, Number, Outline, Paint, opacity},
};

const MOST_STOPS: usize = 32;

impl Tracer<'_> {
    pub(super) fn mesh(&mut self, mesh: &Mesh) {
        let colors = |triangle: &[u32; 3]| triangle.map(|corner| mesh.vertices[corner as usize].color);
        let is_flat = |triangle: &[u32; 3]| colors(triangle) == [colors(triangle)[0]; 3];
        let (flat, shaded): (Vec<_>, Vec<_>) = mesh.triangles().partition(is_flat);
        // What fades to nothing around flat colour only smooths its edge.
        let is_feathered = !flat.is_empty() && shaded.iter().all(|one| colors(one).contains(&Color32::TRANSPARENT));
        if !shaded.is_empty() && !is_feathered {
            return self.gradient(mesh);
        }
        let is_tiled = mesh.vertices.len() > 4 && mesh.vertices.len() * 3 == mesh.indices.len() * 2;
        for run in flat.chunk_by(|a, b| colors(a) == colors(b)) {
            // Cells that only touch would let the card show through their shared edges.
            let color = colors(&run[0])[0];
            let overlap = if is_tiled && color.is_opaque() { Stroke::new(0.8, color) } else { Stroke::NONE };
            self.path(&outline(&mesh.vertices, run.iter().copied()), &Paint(color, overlap), "");
        }
    }

    /// A card's colours change along one axis: across a colour map's key, or down the area under a line.
    fn gradient(&mut self, mesh: &Mesh) {
        let is_across = mesh.vertices.chunks(2).all(|pair| pair[0].color == pair[pair.len() - 1].color);
        let (axis, outline) = (usize::from(!is_across), outline(&mesh.vertices, mesh.triangles()));
        let Rect { min, max } = outline.bounds;
        let mut stops: Vec<&Vertex> = mesh.vertices.iter().collect();
        stops.sort_by(|a, b| a.pos[axis].total_cmp(&b.pos[axis]));
        let step = (max[axis] - min[axis]) / MOST_STOPS as f32;
        stops.dedup_by(|next, last| next.pos[axis] - last.pos[axis] < step);
        // A faint colour has lost its hue to rounding.
        let strongest = mesh.vertices.iter().map(|vertex| vertex.color).max_by_key(Color32::a).unwrap_or_default();
        let (id, [start, end], name) = (self.new_id(), [min[axis], max[axis]].map(Number), ["x", "y"][axis]);
        let other = if axis == 0 { "" } else { r#" x2="0""# };
        let mut markup = format!(
            r#"<linearGradient id="{id}" gradientUnits="userSpaceOnUse" {name}1="{start}" {name}2="{end}"{other}>"#
        );
        for Vertex { pos, color, .. } in stops {
            let offset = Number((pos[axis] - min[axis]) / (max[axis] - min[axis]));
            let (hue, opacity) = (Hex(if color.is_opaque() { *color } else { strongest }), opacity(*color));
            _ = write!(markup, r#"<stop offset="{offset}" stop-color="{hue}" stop-opacity="{opacity}"/>"#);
        }
        self.add(markup + "</linearGradient>" + &outline.element(format!(r#" fill="url(#{id})""#)), outline.bounds);
    }
}

/// The edges that no two of the triangles share, joined into rings.
fn outline(vertices: &[Vertex], triangles: impl Iterator<Item = [u32; 3]>) -> Outline {
    let (mut edges, at) = (BTreeMap::<u32, Vec<u32>>::new(), |corner: u32| vertices[corner as usize].pos);
    for [a, b, c] in triangles {
        let (first, second) = (at(b) - at(a), at(c) - at(a));
        let turned = match first.x * second.y - first.y * second.x {
            area if area > 0.0 => [(a, b), (b, c), (c, a)],
            area if area < 0.0 => [(a, c), (c, b), (b, a)],
            _ => continue,
        };
        for (from, to) in turned {
            let back = edges.entry(to).or_default();
            match back.iter().position(|end| *end == from) {
                Some(shared) => _ = back.swap_remove(shared),
                None => edges.entry(from).or_default().push(to),
            }
        }
    }
    let mut outline = Outline::default();
    for start in Vec::from_iter(edges.keys().copied()) {
        let ring = std::iter::successors(Some(start), |corner| edges.get_mut(corner)?.pop());
        let mut ring: Vec<_> = ring.map(at).collect();
        ring.pop();
        ring.dedup();
        if ring.len() > 2 {
            outline.add('M', &ring);
            outline.add('Z', &[]);
        }
    }
    outline
}
