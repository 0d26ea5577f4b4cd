//! The graphs in `examples/graphs`, and how well they do.

use std::path::{Path, PathBuf};

use canvas_graph::{check, layout::node_size};
use canvas_model::LayerData;
use canvas_nodes::{Place, Simulators};
use serde_json::{Value, json};

use crate::playing::{Run, example, place, play};

/// Habitat's recorded house, unless it is absent.
pub fn reference() -> Option<PathBuf> {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/habitat/episodes.json.gz");
    file.canonicalize().inspect_err(|_| println!("skipped: {} is absent", file.display())).ok()
}

/// The means of success and SPL.
pub fn score(what: &str, runs: impl Iterator<Item = Run>) -> [f64; 2] {
    let all: Vec<_> = runs.map(|run| ["success", "spl", "collisions", "steps"].map(|name| run.metric(name))).collect();
    let [success, spl, collisions, steps] =
        [0, 1, 2, 3].map(|at| all.iter().map(|one| one[at]).sum::<f64>() / all.len() as f64);
    println!(
        "{what}, {} episodes: success {success:.3}, SPL {spl:.3}, {collisions:.1} collisions, {steps:.0} steps",
        all.len()
    );
    [success, spl]
}

fn apartment(name: &str, seed: u64) -> Run {
    play(&example(name), place(json!({"seed": seed, "width": 128})))
}

/// Each of the reference's episodes, with `settings`.
pub fn reference_runs(name: &str, settings: Value, home: &Path, file: &Path) -> impl Iterator<Item = Run> {
    let (graph, simulators) = (example(name), Simulators::default());
    (0..30).map(move |id| {
        let mut place = Place { simulators: simulators.clone(), home: home.into(), ..place(settings.clone()) };
        place.episode.extend([("episodes".into(), json!(file)), ("episode".into(), json!(id))]);
        play(&graph, place)
    })
}

#[test]
fn each_is_listed_sound_and_laid_out() {
    let files = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/graphs")).unwrap();
    let registry = canvas_nodes::registry();
    assert_eq!(files.count(), canvas_nodes::EXAMPLES.len());
    for (name, _) in canvas_nodes::EXAMPLES {
        let graph = example(name);
        assert_eq!(check(&graph, registry.catalogue()), [], "{name}");
        let ports = registry.catalogue().ports(&graph);
        let boxes: Vec<_> =
            graph.nodes.iter().zip(&ports).map(|(node, ports)| (node, node_size(node, ports))).collect();
        for (index, (a, [width, height])) in boxes.iter().enumerate() {
            for (b, size) in &boxes[index + 1..] {
                let (x, y) = (b.position.x - a.position.x, b.position.y - a.position.y);
                assert!(x > *width || y > *height || -x > size[0] || -y > size[1], "{name}: {} and {}", a.id, b.id);
            }
        }
    }
}

#[test]
fn only_the_oracle_acts_on_ground_truth() {
    let registry = canvas_nodes::registry();
    for (name, _) in canvas_nodes::EXAMPLES {
        let audit = canvas_graph::audit(&example(name), registry.catalogue());
        let ways: Vec<_> = audit.leaks.iter().map(ToString::to_string).collect();
        let expected = (name == "oracle").then_some("truth.shortest_path → follow.path → act.action");
        assert_eq!(ways, Vec::from_iter(expected), "{name}");
        assert_eq!(audit.wires.len(), 2 * ways.len(), "{name}");
    }
}

#[test]
fn a_model_that_is_told_its_reward_or_stopped_by_a_metric_acts_on_ground_truth() {
    let catalogue = canvas_nodes::registry().catalogue().clone();
    for (port, target, input) in [("reward", "history", "entry"), ("metrics", "loop_end", "stop")] {
        let mut graph = example("language");
        let [source, source_port, target, target_port] = ["act", port, target, input].map(String::from);
        graph.edges.push(canvas_graph::Edge { source, source_port, target, target_port, ..Default::default() });
        assert_eq!(canvas_graph::audit(&graph, &catalogue).ground_truth(), [format!("act.{port}")]);
    }
}

#[test]
fn the_navigator_reaches_the_goal_on_at_least_18_of_20_seeds() {
    let [success, spl] = score("pointnav.json in apartments", (0..20).map(|seed| apartment("pointnav", seed)));
    assert!(success >= 0.9 && spl > 0.7);
}

#[test]
fn the_navigator_and_the_oracle_do_well_in_habitats_house() {
    let Some(file) = reference() else { return };
    for (name, width, least_spl) in [("pointnav", 128, 0.7), ("oracle", 8, 0.9)] {
        let runs = reference_runs(name, json!({"width": width}), Path::new(""), &file);
        let [success, spl] = score(&format!("{name}.json in Habitat's house"), runs);
        assert!(success >= 0.9 && spl > least_spl);
    }
}

#[test]
fn one_seed_always_gives_the_same_episode() {
    let (first, second) = (apartment("pointnav", 7), apartment("pointnav", 7));
    assert!(first.rows == second.rows && first.info == second.info);
    first.assert_board_is_fed();
}

#[test]
fn the_oracle_reaches_every_goal() {
    let runs = (0..8).map(|seed| play(&example("oracle"), place(json!({"seed": seed, "width": 8}))));
    let [success, spl] = score("oracle.json in apartments", runs);
    assert!(success == 1.0 && spl > 0.9);
}

#[test]
fn the_explorer_maps_every_room_and_then_stops() {
    for seed in [6, 1] {
        let run = apartment("explore", seed);
        let (map, area) = (run.map(), run.gave("frontiers.area").pop().unwrap().as_number().unwrap());
        println!("explore.json, seed {seed}: {area:.0} m², {:?}", run.outcome().metrics());
        assert_eq!(run.texts("log").pop(), Some("Nothing is left to explore"));
        for (x, z) in [(2.8, 2.7), (2.8, 7.2), (7.3, 1.8), (11.0, 1.8), (9.0, 4.6), (7.1, 7.2), (10.8, 7.2)] {
            let around = (0..100).map(|at| [x + f64::from(at % 10 - 5) * 0.15, 0.0, z + f64::from(at / 10 - 5) * 0.15]);
            let known =
                around.filter(|&at| crate::navigator::cell(map, at) != canvas_model::Occupancy::UNKNOWN).count();
            assert!(known > 50, "{known}% of the room around {x}, {z}");
        }
        let has_points = |data: &&LayerData| matches!(data, LayerData::Points(points) if !points.positions.is_empty());
        assert!(run.layer("frontiers").iter().any(has_points));
        assert!(run.layer("goal").is_empty() && !run.outcome().metrics().contains_key("spl"));
        run.assert_board_is_fed();
    }
}
