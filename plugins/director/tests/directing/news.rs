use std::sync::Arc;

use canvas_director::news::in_rows;
use canvas_model::{LayerData, LayerKey, LayerKind, LayerSpec, Level, Mode, Style, Text};
use canvas_recording::{Content, Sample, Track};

/// The words of each row that is news.
fn headlines(kind: LayerKind, marks: bool, rows: impl Iterator<Item = LayerData>) -> Vec<String> {
    let (key, style) = (LayerKey::new("metrics/mean_reward", kind), Style { marks, ..Default::default() });
    let mut track = Track::new(LayerSpec { key, mode: Mode::Latest, style, frame: None, stays: false });
    let sample = |(nanos, data)| Sample { nanos, content: Content::Loaded { step: 0, data: Arc::new(data) } };
    track.extend((0..).zip(rows).map(sample).collect());
    (0..track.samples().len()).filter_map(|row| Some(in_rows(&track, row, row + 1)?.words)).collect()
}

#[test]
fn a_jump_is_news_and_noise_a_slope_or_a_gap_is_not() {
    let numbers = |value: &mut dyn FnMut(f64) -> f64| {
        headlines(LayerKind::Scalar, false, (0..300).map(|step| LayerData::Scalar(value(step.into()))))
    };
    assert_eq!(numbers(&mut |step| if step < 100.0 { 0.0 } else { 5.0 }), ["mean reward rose to 5"]);
    let mut random = fastrand::Rng::with_seed(1);
    assert!(numbers(&mut |step| step * 0.25 + random.f64()).is_empty());
    assert!(numbers(&mut |step| if step == 50.0 { f64::NAN } else { 1.0 }).is_empty());
}

#[test]
fn grave_words_and_marks_are_news_in_one_short_line() {
    let long = "é".repeat(200);
    let said = [
        (Level::Info, "Turning"),
        (Level::Success, "**Done** now\nand more"),
        (Level::Warning, &long),
        (Level::Error, " "),
    ];
    let rows = || {
        said.iter().map(|(level, text)| LayerData::Text(Text { text: text.to_string(), level: *level, position: None }))
    };
    assert_eq!(headlines(LayerKind::Text, false, rows()), ["Done now".into(), "é".repeat(80) + "…"]);
    assert_eq!(headlines(LayerKind::Text, true, rows())[0], "Turning");
}
