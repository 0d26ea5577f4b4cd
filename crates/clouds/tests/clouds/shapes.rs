//! What a tree holds, whatever the shape of the data and however it comes.

use canvas_clouds::Nodes;
use canvas_model::{Attribute, Values};
use canvas_spatial::{cloud::spread, ray::Ray};

use super::*;

#[test]
fn skewed_clouds_keep_every_point_in_a_shallow_tree() {
    let mut bench = Bench::new();
    // 64 buckets of these hold too few, so buckets are split again.
    bench.cache.bucket_points = 2000;
    let shapes: [fn(u32) -> Vec3; 5] = [
        |_| Vec3::ONE,
        |number| Vec3::X * if number % 2 == 0 { 0.0 } else { -0.0 },
        |number| Vec3::Y * number as f32 * 1e-4,
        |number| {
            if number == 777 { Vec3::splat(9e11) } else { Vec3::new((number % 400) as f32, 0.0, (number / 400) as f32) }
        },
        |number| Vec3::splat(0.5_f32.powi(number as i32 % 120)),
    ];
    for shape in shapes {
        let rows = numbered(150_000, 40_000, DVec3::ZERO, shape);
        let tree = bench.tree(&bench.record(&rows));
        assert_holds([&tree], &rows);
        assert!(tree.nodes.len() < 1000 && tree.overview.bounds.unwrap().size().max_element() < 1000.0);
    }
}

#[test]
fn rows_without_points_make_no_tree_and_no_failure() {
    let (bench, mut rows) = (Bench::new(), vec![Points::default(); 2]);
    let mut grove = bench.grove(None);
    finish(&mut grove, &bench.record(&rows), false).unwrap();
    assert_eq!(grove.trees().count(), 0);
    rows.extend(ground(10, 5, 1).into_iter().flat_map(|row| [row, Points::default()]));
    assert_holds([&bench.tree(&bench.record(&rows))], &rows);
}

#[test]
fn a_stream_shows_all_its_rows_in_a_few_trees_and_ends_as_one() {
    let (bench, rows) = (Bench::new(), ground(120_000, 1000, 1));
    let (samples, mut grove) = (bench.record(&rows), bench.grove(None));
    for count in 1..=rows.len() {
        finish(&mut grove, &samples[..count], true).unwrap();
        assert_eq!(grove.points(), count * 1000);
    }
    wait_until(|| grove.update(&samples, true).is_ok() && grove.trees().count() <= 12);
    assert_holds(grove.trees().map(|(_, tree)| tree), &rows);
    assert!(bench.files().is_empty(), "a live layer is not cached");
    finish(&mut grove, &samples, false).unwrap();
    assert_holds([&only_tree(&grove)], &rows);
    assert_eq!(bench.files().len(), 1);
}

#[test]
fn a_cut_follows_the_detail_that_is_asked_for_and_not_the_count() {
    let bench = Bench::new();
    let mut nodes = Nodes::new(Arc::new(|| {}));
    let mut points = |tree: &Arc<Tree>, budget: usize, gap: f64| {
        let mut cuts = Vec::new();
        wait_until(|| {
            nodes.collect();
            cuts = nodes.cut(&[tree], budget, |_, node| Some(spread(&node.bounds(), node.count as usize) / gap));
            !nodes.is_busy()
        });
        let covered = cuts[0].iter().flat_map(|(index, _)| *index..tree.nodes[*index as usize].end);
        assert!(covered.filter(|index| tree.is_leaf(*index)).eq(tree.leaves(|_| true)), "the cut has a gap");
        cuts[0].iter().map(|(_, cloud)| cloud.len()).sum::<usize>()
    };
    for count in [150_000, 1_200_000] {
        let tree = bench.tree(&bench.record(&ground(count, 100_000, 1)));
        // Ten thousand points are a metre apart.
        assert!((10_000..80_000).contains(&points(&tree, usize::MAX, 1.0)));
        assert!((70_000..=100_000).contains(&points(&tree, 100_000, 1e-9)));
        assert_eq!(points(&tree, usize::MAX, 1e-9), count as usize);
    }
}

#[test]
fn an_attribute_colours_the_points_and_a_pick_finds_its_row() {
    let (bench, mut rows) = (Bench::new(), ground(100_000, 30_000, 1));
    for row in &mut rows {
        let times = row.positions.iter().map(|offset| 1.7e9 + f64::from(offset.x)).collect();
        row.attributes.push(Attribute { name: "time".into(), values: Values::F64(times) });
    }
    let mut grove = bench.grove(Some("time"));
    finish(&mut grove, &bench.record(&rows), false).unwrap();
    let (tree, base) = (only_tree(&grove), grove.shown().unwrap().base);
    let (low, high) = tree.overview.intensity_range.unwrap();
    assert!((base + f64::from(low) - 1.7e9 - 1.0).abs() < 1.0 && (high - low - 98.0).abs() < 1.0);
    let root = &tree.overview.batches[0];
    assert!(root.points.iter().all(|point| (f32::from(point.intensity) / 2.55 - 50.0 - point.offset.x).abs() < 3.0));

    let wanted = rows[2].origin + rows[2].positions[123].as_dvec3();
    let ray = Ray { origin: wanted + DVec3::Y, direction: DVec3::NEG_Y, width: (1e-3, 0.0) };
    let leaves = tree.leaves(|bounds| ray.may_hit(bounds)).into_iter().map(|leaf| tree.read(leaf, true).unwrap());
    let picked = tree.overview.pick_among(&leaves.collect::<Vec<_>>(), &ray, |_| true).unwrap();
    assert_eq!((picked.source, grove.attributes()), (Some([2, 123]), &["time".to_owned()][..]));
}
