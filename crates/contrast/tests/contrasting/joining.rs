use canvas_contrast::Joined;
use canvas_model::*;
use canvas_recording::{Recording, Writer, WriterOptions};
use canvas_runs::FloorPlan;
use glam::DVec2;

use super::*;

const OPTIONS: WriterOptions = WriterOptions { disk_reserve: 0, shared: None };

/// Its frames' pixels and its spans' names say how many actions had been taken. `late` is 1 if an action is logged
/// with what came of it.
fn record(folder: &Path, episode: &mut Episode, up: UpAxis, clock: fn(u32) -> Time, late: Option<usize>) {
    let info = WorldInfo { name: "own".into(), up, agent: Some("robot".into()), ..Default::default() };
    let sign = Text { text: "Goal".into(), level: Level::Success, position: Some(DVec3::ZERO) };
    let mut entries = Vec::from(Entry::fixed("goal", LayerData::Text(sign), Style::default()));
    entries.extend(Entry::fixed("robot/battery", LayerData::Scalar(1.0), Style::default()));
    for (step, position) in episode.positions.iter().enumerate() {
        let (time, position) = (clock(step as u32), up.to_y_up().inverse() * *position);
        let image = Image { width: 1, height: 1, encoding: ImageEncoding::Rgb8, data: vec![step as u8; 3].into() };
        entries.push(Entry::row("robot", time, LayerData::Pose(Pose::at(position))));
        entries.push(Entry::row("robot/rgb", time, LayerData::Image(image)));
        let span = Span {
            trace: TraceId(1),
            id: SpanId(step as u64 + 1),
            name: step.to_string(),
            start: 1,
            ..Default::default()
        };
        // It thinks after it has looked.
        let after = if late == Some(0) { time } else { Time { nanos: time.nanos + 5, ..time } };
        entries.push(Entry::row(SPANS_PATH, after, LayerData::Span(span.into())));
        let action = late.and_then(|late| episode.action_name(step.checked_sub(late)?));
        entries.extend(action.map(|text| {
            Entry::row("action", time, LayerData::Text(Text { text, level: Level::Info, position: None }))
        }));
    }
    let mut writer =
        Writer::create(&folder.join(episode.recording.insert("one.mcap".into())), &info, &OPTIONS).unwrap();
    writer.append(&entries).unwrap();
    writer.finish().unwrap();
}

fn key(id: &str) -> EpisodeKey {
    EpisodeKey { scene: "hall".into(), id: id.into() }
}

/// Also gives the recording as it is before its frames have been copied, and after.
fn join(compared: &Compared, folder: &Path, id: &str) -> (Joined, [Recording; 2]) {
    let path = folder.join(format!("joined-{id}.mcap"));
    let (joined, mut copier) = compared.join(&key(id), &path, &OPTIONS).unwrap();
    let early = Recording::open(&path).unwrap();
    while copier.go_on().unwrap().is_some() {}
    copier.finish().unwrap();
    (joined, [early, Recording::open(&path).unwrap()])
}

fn at(recording: &Recording, path: &str, kind: LayerKind, step: u32) -> LayerData {
    let track = recording.tracks.get(&LayerKey::new(path, kind)).unwrap_or_else(|| panic!("no layer {path}"));
    track.until(Contrast::time(step).nanos).last().unwrap().read().unwrap().1
}

fn frame(recording: &Recording, side: &str, step: u32) -> u32 {
    let LayerData::Image(image) = at(recording, &format!("{side}/robot/rgb"), LayerKind::Image, step) else { panic!() };
    image.data[0].into()
}

fn pose(recording: &Recording, path: &str, step: u32) -> Pose {
    let LayerData::Pose(pose) = at(recording, path, LayerKind::Pose, step) else { panic!() };
    pose
}

#[test]
fn any_two_clocks_and_up_axes_meet_on_one_that_counts_actions() {
    let clocks: [fn(u32) -> Time; 3] = [
        |step| Time { step: 100 + 10 * step, nanos: 7_000_000_000 + u64::from(step * step + step) * 1_000 },
        |step| Time { step: 0, nanos: u64::from(step) * 33_000_000 },
        Contrast::time,
    ];
    let ways = clocks.into_iter().flat_map(|clock| [Some(1), Some(0), None].map(|late| (clock, late)));
    for ((clock, late), up) in ways.zip([UpAxis::Y, UpAxis::Z].into_iter().cycle()) {
        let folder = tempfile::tempdir().unwrap();
        let (mut a, mut b) = (walk("hall", "1", None), walk("hall", "1", Some(3)));
        record(&folder.path().join("old"), &mut a, UpAxis::Y, Contrast::time, Some(1));
        record(&folder.path().join("new"), &mut b, up, clock, late);
        let positions = b.positions.clone();
        let (joined, [early, whole]) = join(&compared(folder.path(), [vec![a], vec![b]]), folder.path(), "1");

        assert_eq!((joined.contrast.parting, joined.step), (Some(3), 3));
        assert_eq!(joined.look.unwrap()[1], DVec3::X * 3.0);
        assert_eq!([frame(&early, "a", 3), frame(&early, "b", 3), frame(&early, "b", 5)], [3, 3, 3]);
        for step in 0..=6 {
            assert_eq!([frame(&whole, "a", step), frame(&whole, "b", step)], [step; 2], "{late:?}");
            let LayerData::Span(span) = at(&whole, &format!("b/{SPANS_PATH}"), LayerKind::Span, step) else { panic!() };
            assert_eq!(span.name, step.to_string());
            let turn = if up == UpAxis::Y { Pose::default() } else { pose(&whole, "b", 0) };
            let place = turn.rotation * pose(&whole, &joined.contrast.agent(1).unwrap(), step).position;
            assert!(place.distance(positions[step as usize]) < 1e-9, "{up:?}: {place}");
        }
        let choices = ["a", "b"].map(|side| at(&whole, &format!("{side}/{}", Contrast::CHOICE), LayerKind::Text, 3));
        assert!(
            matches!(&choices, [LayerData::Text(a), LayerData::Text(b)] if a.text == "move_forward" && b.text == "turn_right")
        );
        let fixed = whole
            .tracks
            .keys()
            .map(|key| key.path.as_str())
            .filter(|path| path.contains("goal") || path.contains("battery"));
        assert_eq!(Vec::from_iter(fixed), ["a/robot/battery", "b/robot/battery", "goal"]);
    }
}

#[test]
fn the_summary_stands_in_for_a_recording_that_is_absent_or_damaged() {
    let folder = tempfile::tempdir().unwrap();
    let (a, mut b) = (walk("hall", "1", None), walk("hall", "1", Some(2)));
    std::fs::write(folder.path().join(b.recording.insert("cut.mcap".into())), "not a recording").unwrap();
    let outlines = vec![vec![DVec2::splat(-1.0), DVec2::new(9.0, -1.0), DVec2::splat(9.0)]];
    let scenes = [("hall".into(), vec![FloorPlan { height: 0.0, outlines }])].into();
    let runs = [
        Summary { episodes: vec![a], scenes, ..Default::default() },
        Summary { episodes: vec![b], ..Default::default() },
    ];
    let (joined, [_, whole]) = join(&Compared::new(runs, [nowhere(), folder.path().into()]), folder.path(), "1");

    let [first, second] = &joined.contrast.rivals;
    assert_eq!((&first.fault, &first.recording, &second.recording), (&None, &None, &None));
    assert!(second.fault.as_ref().unwrap().contains("cut.mcap"));
    assert_eq!((first.level, second.level, second.outcome.as_str()), (Level::Success, Level::Error, "Out of steps"));
    let turned = pose(&whole, "b/agent", 4);
    assert_eq!(turned.position, DVec3::new(2.0, 0.0, 2.0));
    assert!((turned.rotation * DVec3::NEG_Z).distance(DVec3::Z) < 1e-9);
    assert!(["floor_plan/0", "goal/0"].iter().all(|path| whole.tracks.keys().any(|key| key.path == *path)));
    assert!(joined.info.bounds.unwrap().max.z > 9.0);
}

#[test]
fn an_episode_knows_its_neighbours_among_those_that_changed_alike() {
    let folder = tempfile::tempdir().unwrap();
    let run = |turns: [Option<usize>; 4]| {
        turns.iter().zip(0..).map(|(turn, id)| walk("hall", &id.to_string(), *turn)).collect()
    };
    let compared = compared(folder.path(), [run([None; 4]), run([Some(1), None, Some(2), Some(0)])]);
    let [middle, last, same] = ["2", "3", "1"].map(|id| join(&compared, folder.path(), id).0);
    assert_eq!(
        (middle.contrast.place.as_str(), middle.contrast.neighbours),
        ("Regression 2 of 3", [Some(key("0")), Some(key("3"))])
    );
    assert_eq!((last.step, last.contrast.neighbours), (0, [Some(key("2")), None]));
    assert_eq!((same.contrast.parting, same.step, same.contrast.neighbours), (None, 6, [None, None]));
    let refusal = compared.join(&key("9"), &folder.path().join("none.mcap"), &OPTIONS).err().unwrap();
    assert_eq!(refusal.to_string(), "the two runs share no episode \"9\"");
}
