use canvas_runs::FloorPlan;
use glam::DVec3;

fn quad(corner: [f64; 3], first: [f64; 3], second: [f64; 3]) -> [[DVec3; 3]; 2] {
    let [corner, first, second] = [corner, first, second].map(DVec3::from);
    [[corner, corner + first, corner + first + second], [corner, corner + first + second, corner + second]]
}

fn floor(x: f64, y: f64, z: f64, side: f64) -> [[DVec3; 3]; 2] {
    quad([x, y, z], [0.0, 0.0, side], [side, 0.0, 0.0])
}

/// Of each ring, from the largest.
pub fn areas(plan: &FloorPlan) -> Vec<f64> {
    let area =
        |ring: &Vec<glam::DVec2>| ring.iter().zip(ring.iter().cycle().skip(1)).map(|(a, b)| a.perp_dot(*b)).sum();
    let mut areas: Vec<_> = plan.outlines.iter().map(area).map(|twice: f64| (twice.abs() / 2.0).round()).collect();
    areas.sort_by(|a, b| b.total_cmp(a));
    areas
}

#[test]
fn a_navmesh_gives_each_storey_with_its_holes() {
    let tiles = (0..9).filter(|tile| *tile != 4).map(|tile| floor((tile % 3).into(), 0.0, (tile / 3).into(), 1.0));
    let plans = FloorPlan::of_navmesh(tiles.chain([floor(0.0, 3.0, 0.0, 2.0)]).flatten());
    let found: Vec<_> = plans.iter().map(|plan| (plan.height, areas(plan))).collect();
    assert_eq!(found, [(0.0, vec![9.0, 1.0]), (3.0, vec![4.0])]);
    assert!(plans.iter().flat_map(|plan| &plan.outlines).all(|ring| ring.len() == 4), "{plans:?}");
}

#[test]
fn a_mesh_gives_its_floor_less_walls_and_furniture() {
    let ceiling = quad([0.0, 2.5, 0.0], [4.0, 0.0, 0.0], [0.0, 0.0, 4.0]);
    let wall = quad([1.0, 0.0, 0.0], [0.0, 2.5, 0.0], [0.0, 0.0, 4.0]);
    let plans = FloorPlan::of_mesh([floor(0.0, 0.0, 0.0, 4.0), ceiling, wall, floor(2.0, 0.7, 2.0, 1.0)].concat());
    assert_eq!(plans.iter().map(areas).collect::<Vec<_>>(), [[12.0, 4.0, 1.0]]);
}

#[test]
fn any_triangles_give_plans_at_a_bounded_cost() {
    assert_eq!(FloorPlan::of_navmesh([[DVec3::ZERO; 3], [DVec3::NAN; 3]]), []);
    assert_eq!(FloorPlan::of_mesh([floor(0.0, 0.0, 0.0, 1.0), floor(1e30, 0.0, 0.0, 1.0)].concat()), []);
}
