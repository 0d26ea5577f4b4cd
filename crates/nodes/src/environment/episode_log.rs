//! The layers and the board of a simulated episode.

use anyhow::{Context, Result};
use canvas_model::*;
use canvas_sim::{Observation, Scene, Simulator};
use serde_json::{Value, json};

/// Pixels across and down, unless others are asked for.
pub const CAMERA: [u32; 2] = [256, 192];
pub(crate) const GREEN: [u8; 3] = [61, 214, 140];
const AMBER: [u8; 3] = [240, 178, 70];

pub fn info(simulator: &Simulator, name: String) -> WorldInfo {
    WorldInfo {
        name,
        up: UpAxis::Y,
        bounds: simulator.scene().mesh().bounds(),
        agent: Some("agent".into()),
        ..Default::default()
    }
}

pub fn scene(scene: &Scene) -> Vec<Entry> {
    // The true scene is dimmed, so that what the agent has seen of it stands out.
    let dimmed = Style { opacity: Some(0.45), ..Default::default() };
    let mut entries = Vec::from(Entry::fixed("scene", LayerData::Mesh(scene.mesh().clone()), dimmed));
    if !scene.objects().is_empty() {
        let hidden = Style { hidden: true, ..Default::default() };
        entries.extend(Entry::fixed("scene/furniture", LayerData::Boxes(scene.objects().into()), hidden));
    }
    entries
}

pub fn opening(simulator: &Simulator) -> Vec<Entry> {
    let solid =
        |color, size| Style { color_by: ColorBy::Solid, color: Some(color), size: Some(size), ..Style::default() };
    let metres = || Style { unit: Some("m".into()), ..Default::default() };
    let episode = simulator.episode();
    let goal = |place| LayerData::Text(Text { text: "Goal".into(), level: Level::Success, position: Some(place) });
    let shortest = Trajectory { positions: simulator.shortest_path().into(), ..Default::default() };
    let mut entries = vec![
        Entry::declare("agent/camera/depth", LayerKind::Depth, Mode::Accumulate, Style::default()),
        Entry::declare("trail", LayerKind::Trajectory, Mode::Accumulate, Style { size: Some(4.0), ..Style::default() }),
        Entry::declare("log", LayerKind::Text, Mode::Accumulate, Style::default()),
        Entry::declare("collisions", LayerKind::Text, Mode::Accumulate, Style { marks: true, ..Style::default() }),
        Entry::declare("metrics/distance_to_goal", LayerKind::Scalar, Mode::Latest, metres()),
        Entry::declare("metrics/path_length", LayerKind::Scalar, Mode::Latest, metres()),
    ];
    entries.extend(Entry::fixed("agent/camera", LayerData::Camera(simulator.pinhole()), Style::default()));
    if episode.sought.is_empty() {
        entries.extend(Entry::fixed("goal", goal(episode.goal), Style::default()));
        entries.extend(Entry::fixed("goal/radius", LayerData::Scalar(episode.success_distance), metres()));
    }
    for (number, &place) in episode.sought.iter().enumerate() {
        entries.extend(Entry::fixed(&format!("goal/{number}"), goal(place), Style::default()));
    }
    if let Some(text) = episode.instruction.clone() {
        let text = Text { text, level: Level::Info, position: None };
        entries.extend(Entry::fixed("instruction", LayerData::Text(text), Style::default()));
    }
    if !episode.reference.is_empty() {
        let reference = Trajectory { positions: episode.reference.clone().into(), ..Default::default() };
        entries.extend(Entry::fixed("reference_path", LayerData::Trajectory(reference), solid(AMBER, 2.0)));
    }
    let unobtrusive = Style { hidden: true, ..solid(GREEN, 2.0) };
    entries.extend(Entry::fixed("shortest_path", LayerData::Trajectory(shortest), unobtrusive));
    entries
}

/// An episode's clock counts steps, so one seed always gives the same recording.
fn row(simulator: &Simulator, path: &str, data: LayerData) -> Entry {
    let step = simulator.metrics().steps;
    Entry::row(path, Time { step, nanos: u64::from(step) * Time::STEP_NANOS }, data)
}

fn remark(simulator: &Simulator, level: Level, text: String) -> Entry {
    row(simulator, "log", LayerData::Text(Text { text, level, position: None }))
}

/// What is true after `action`, or at the start.
pub fn step(simulator: &Simulator, observation: Observation, action: Option<Action>) -> Vec<Entry> {
    let (pose, metrics) = (simulator.pose(), simulator.metrics());
    let text = |text: String, level, position| LayerData::Text(Text { text, level, position });
    let trail = Trajectory { positions: vec![pose.position].into(), ..Default::default() };
    let mut rows = vec![
        ("agent", LayerData::Pose(pose)),
        ("agent/camera", LayerData::Pose(simulator.camera_mount())),
        ("agent/camera/rgb", LayerData::Image(observation.rgb)),
        ("agent/camera/depth", LayerData::Depth(observation.depth)),
        ("trail", LayerData::Trajectory(trail)),
        ("metrics/distance_to_goal", LayerData::Scalar(metrics.distance_to_goal)),
        ("metrics/path_length", LayerData::Scalar(metrics.path_length)),
        ("metrics/success", LayerData::Scalar(metrics.success)),
        ("metrics/spl", LayerData::Scalar(metrics.spl)),
        ("metrics/soft_spl", LayerData::Scalar(metrics.soft_spl)),
        ("metrics/oracle_success", LayerData::Scalar(metrics.oracle_success)),
        ("metrics/ndtw", LayerData::Scalar(metrics.ndtw)),
        ("metrics/sdtw", LayerData::Scalar(metrics.sdtw)),
        ("metrics/collisions", LayerData::Scalar(metrics.collisions.into())),
        ("metrics/steps", LayerData::Scalar(metrics.steps.into())),
    ];
    rows.extend(action.map(|action| ("action", text(action.name().into(), Level::Info, None))));
    let distance = metrics.distance_to_goal;
    if action.is_none() {
        rows.push(("log", text(format!("The shortest path is {distance:.1} m"), Level::Info, None)));
        rows.push(("summary", text("**On its way** to the goal.".into(), Level::Info, None)));
    } else if simulator.collided() {
        rows.push(("collisions", text("Collision".into(), Level::Warning, Some(pose.position))));
    }
    rows.into_iter().map(|(path, data)| row(simulator, path, data)).collect()
}

/// How the episode went, if `action` was its last.
pub fn verdict(simulator: &Simulator, action: Option<Action>) -> [Entry; 2] {
    let metrics = simulator.metrics();
    let short = format!("{:.2} m from the goal", metrics.distance_to_goal);
    let (level, verdict, detail) = match action {
        _ if metrics.success > 0.0 => {
            (Level::Success, "Reached the goal", format!("in {} steps, SPL {:.2}", metrics.steps, metrics.spl))
        }
        Some(Action::Stop) => (Level::Error, "Stopped short", short),
        _ => (Level::Error, "Never stopped", format!("and ended {short}")),
    };
    let summary = Text { text: format!("**{verdict}** {detail}."), level, position: None };
    [remark(simulator, level, verdict.into()), row(simulator, "summary", LayerData::Text(summary))]
}

/// For an episode that was stopped or reset before its end.
pub(crate) fn interruption(now: Time, distance_to_goal: Option<f64>) -> [Entry; 2] {
    let place = distance_to_goal.map(|metres| format!(" {metres:.2} m from the goal")).unwrap_or_default();
    [("log", "Called off".into()), ("summary", format!("**Called off**{place}."))].map(|(path, text)| {
        Entry::row(path, now, LayerData::Text(Text { text, level: Level::Warning, position: None }))
    })
}

/// By its number, or by its name in any case.
pub fn read_action(given: &Value) -> Result<Action> {
    let is_named = |action: &Action| given.as_str().is_some_and(|name| name.eq_ignore_ascii_case(action.name()));
    let found = Action::ALL.into_iter().find(|action| is_named(action) || *given == *action as u64);
    let names = || Action::ALL.map(Action::name).join(", ");
    found.with_context(|| format!("an action is 0 to 5, or one of {}, and not {:.60}", names(), given.to_string()))
}

pub(crate) fn card(id: &str, kind: &str, title: &str, layers: &[&str], span: [u32; 2], data: Value) -> Component {
    Component {
        id: id.into(),
        kind: kind.into(),
        title: title.into(),
        data: data.into(),
        layers: layers.iter().map(|path| path.to_string()).collect(),
        span: Some(span),
        ..Default::default()
    }
}

pub fn board(id: String, title: String) -> Board {
    let components = vec![
        card("rgb", "image", "RGB", &["agent/camera/rgb"], [3, 6], json!({})),
        card("depth", "image", "Depth", &["agent/camera/depth"], [3, 6], json!({})),
        card("distance", "metric", "To goal", &["metrics/distance_to_goal"], [2, 2], json!({"decimals": 1})),
        card("soft_spl", "metric", "Soft SPL", &["metrics/soft_spl"], [2, 2], json!({"decimals": 2})),
        card("collisions", "metric", "Collisions", &["metrics/collisions"], [2, 2], json!({})),
        card("progress", "chart", "Progress", &["metrics/distance_to_goal", "metrics/path_length"], [6, 4], json!({})),
        card("log", "log", "Log", &["log", "collisions"], [4, 3], json!({})),
        card("summary", "markdown", "Episode", &["summary"], [2, 3], json!({})),
    ];
    Board { id, title, columns: 6, components, template: None }
}
