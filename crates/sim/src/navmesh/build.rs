//! Runs Recast with Habitat's default `NavMeshSettings`.

use std::{error::Error, panic::AssertUnwindSafe};

use glam::{UVec3, Vec3, Vec3A};
use rerecast::{Aabb3d, AreaType, BuildContoursFlags, DetailNavmesh, HeightfieldBuilder, PolygonNavmesh, TriMesh};

use super::{Index, NavMesh, Polygon, filters, polygon::winding, tiling, voxels};

const CELL_SIZE: f32 = 0.05;
const CELL_HEIGHT: f32 = 0.2;
const MAX_SLOPE: f32 = 45_f32.to_radians();
// The agent in cells: 1.5 m tall and 0.1 m in radius, climbing 0.2 m.
const HEIGHT: u16 = 8;
const RADIUS: u16 = 2;
const CLIMB: u16 = 1;
/// In cells: smaller islands are dropped, and smaller regions merged.
const REGION_AREA: u16 = 20 * 20;
const EDGE_LENGTH: u16 = 240;
const EDGE_ERROR: f32 = 1.3;
const CORNERS: u16 = 6;
const DETAIL_SPACING: f32 = 6.0 * CELL_SIZE;
/// Square metres. Habitat disables smaller polygons.
const MIN_AREA: f32 = 1e-5;

/// Metres on any axis.
const MAX_EXTENT: f32 = 150.0;
/// Square metres of triangles, from above. Recast's time and memory grow with this.
const MAX_AREA: f32 = 40_000.0;
/// Metres of triangle sides, from above, which is what upright triangles cost.
const MAX_OUTLINE: f32 = 5e6;

impl NavMesh {
    pub fn build(positions: &[Vec3], triangles: &[[u32; 3]]) -> Result<Self, String> {
        let mut soup = TriMesh {
            vertices: positions.iter().copied().map(Vec3A::from).collect(),
            indices: triangles.iter().copied().map(UVec3::from).collect(),
            area_types: vec![AreaType::NOT_WALKABLE; triangles.len()],
        };
        let bounds = soup.compute_aabb().filter(|_| !triangles.is_empty()).ok_or("the scene has no triangles")?;
        check_size(&bounds, triangles.iter().map(|ids| ids.map(|id| positions[id as usize])))?;
        soup.mark_walkable_triangles(MAX_SLOPE);
        // Recast indexes with narrow integers, and a scene that overflows one must not end the program.
        let navmesh = std::panic::catch_unwind(AssertUnwindSafe(|| recast(soup, bounds)))
            .unwrap_or_else(|_| Err("the geometry is too intricate".into()))
            .map_err(|cause| format!("no navmesh could be built: {cause}"))?;
        let navmesh = navmesh.filter(|navmesh| navmesh.triangles().next().is_some());
        navmesh.ok_or_else(|| "the scene has no level square metre to stand on; check its up axis and its units".into())
    }
}

fn check_size(bounds: &Aabb3d, triangles: impl Iterator<Item = [Vec3; 3]>) -> Result<(), String> {
    let extent = (bounds.max - bounds.min).max_element();
    if extent > MAX_EXTENT {
        return Err(format!("the scene is {extent:.0} m across; the limit is {MAX_EXTENT} m"));
    }
    let (area, outline) = triangles.fold((0.0, 0.0), |(area, outline), [a, b, c]| {
        let span = (a.max(b).max(c) - a.min(b).min(c)).with_y(0.0).element_sum();
        (area + f64::from(winding(a, b, c).abs()) / 2.0, outline + f64::from(span))
    });
    if area > MAX_AREA.into() {
        return Err(format!("the scene has {area:.0} m² of floors, ceilings and tops; the limit is {MAX_AREA} m²"));
    }
    if outline > MAX_OUTLINE.into() {
        return Err(format!("the scene's triangles are {outline:.0} m wide in all; the limit is {MAX_OUTLINE} m"));
    }
    Ok(())
}

fn recast(soup: TriMesh, aabb: Aabb3d) -> Result<Option<NavMesh>, Box<dyn Error>> {
    let mut field = HeightfieldBuilder { aabb, cell_size: CELL_SIZE, cell_height: CELL_HEIGHT }.build()?;
    if field.width == 0 || field.height == 0 {
        return Ok(None);
    }
    voxels::rasterize(&mut field, &soup, CLIMB);
    field.filter_low_hanging_walkable_obstacles(CLIMB);
    filters::mark_ledges_and_low_ceilings(&mut field, HEIGHT, CLIMB);
    let mut field = field.into_compact(HEIGHT, CLIMB)?;
    field.erode_walkable_area(RADIUS);
    field.build_distance_field();
    field.build_regions(0, REGION_AREA, REGION_AREA)?;
    let contours = field.build_contours(EDGE_ERROR, EDGE_LENGTH, BuildContoursFlags::DEFAULT);
    let outline = tiling::tile(contours, CORNERS)?;
    let mut detail = DetailNavmesh::new(&outline, &field, DETAIL_SPACING, CELL_HEIGHT)?;
    // Heights fall on the borders of the index's cells, so they must be rounded as in Recast, which adds in this order.
    for vertex in &mut detail.vertices {
        let cells = ((vertex.y - aabb.min.y) / CELL_HEIGHT).round() - 1.0;
        vertex.y = cells * CELL_HEIGHT + (aabb.min.y + CELL_HEIGHT);
    }
    let points = detail
        .meshes
        .iter()
        .map(|patch| &detail.vertices[patch.base_vertex_index as usize..][..patch.vertex_count as usize]);
    let polygons = number_islands((0..outline.polygon_count()).map(|id| polygon(&outline, &detail, id)).collect());
    Ok(Some(without_slivers(NavMesh { polygons, index: Index::new(aabb.min, CELL_SIZE, points) })))
}

fn polygon(outline: &PolygonNavmesh, detail: &DetailNavmesh, id: usize) -> Polygon {
    let slots = id * usize::from(CORNERS)..(id + 1) * usize::from(CORNERS);
    let cell = Vec3::new(CELL_SIZE, CELL_HEIGHT, CELL_SIZE);
    let corners: Vec<Vec3> = outline.polygons[slots.clone()]
        .iter()
        .take_while(|&&vertex| vertex != PolygonNavmesh::NO_INDEX)
        .map(|&vertex| outline.aabb.min + outline.vertices[usize::from(vertex)].as_vec3() * cell)
        .collect();
    let neighbours = outline.polygon_neighbors[slots][..corners.len()].iter().map(|&next| usize::from(next));
    let neighbours = neighbours.map(|next| (next < outline.polygon_count()).then_some(next)).collect();
    let patch = &detail.meshes[id];
    // The detail mesh repeats the corners a cell higher. Detour uses the polygon's own.
    let vertex = |index: u8| match corners.get(usize::from(index)) {
        Some(&corner) => corner,
        None => detail.vertices[patch.base_vertex_index as usize + usize::from(index)],
    };
    let triangles = &detail.triangles[patch.base_triangle_index as usize..][..patch.triangle_count as usize];
    Polygon::new(corners.clone(), neighbours, triangles.iter().map(|ids| ids.map(vertex)).collect())
}

/// Walls off the polygons that have no area. As in Habitat, what they joined still counts as one island.
fn without_slivers(mut navmesh: NavMesh) -> NavMesh {
    let has_area: Vec<_> = navmesh.polygons.iter().map(|polygon| polygon.area() >= MIN_AREA).collect();
    navmesh.index.retain(|id| has_area[id]);
    for (id, polygon) in navmesh.polygons.iter_mut().enumerate() {
        polygon.surface.retain(|_| has_area[id]);
        polygon.neighbours.iter_mut().for_each(|neighbour| *neighbour = neighbour.filter(|&next| has_area[next]));
    }
    navmesh
}

/// Gives each polygon the id of the first one that it is connected to.
fn number_islands(mut polygons: Vec<Polygon>) -> Vec<Polygon> {
    for first in 0..polygons.len() {
        let mut stack = vec![first];
        while let Some(id) = stack.pop() {
            if polygons[id].island > first {
                polygons[id].island = first;
                stack.extend(polygons[id].neighbours.iter().flatten());
            }
        }
    }
    polygons
}
