//! The controls for how a layer looks.

use canvas_layers::CloudLayer;
use canvas_link::WorldRef;
use canvas_model::{ColorBy, LayerKind, Style};
use canvas_recording::Track;
use canvas_widgets::{
    text,
    theme::{Palette, opaque},
};
use egui::{Color32, Sense, Slider, Ui, vec2};

use crate::{
    actions::Action,
    controls::{choice, heading, property, tick_box},
};

pub(crate) fn restyle(world: &WorldRef, track: &Track, style: Style) -> Action {
    let mut look = world.state.look.clone();
    look.styles.insert(track.spec.key.to_string(), style);
    look.styles.retain(|key, style| *key != track.spec.key.to_string() || *style != track.spec.style);
    Action::SetLook(world.state.id, look)
}

pub(crate) fn show(ui: &mut Ui, world: &WorldRef, track: &Track, cloud: Option<&CloudLayer>, asked: &mut Vec<Action>) {
    use LayerKind::*;
    let (kind, mut style) = (track.spec.key.kind, world.style(track).clone());
    heading(ui, "Style");
    let mut visible = !style.hidden;
    property(ui, "Visible", |ui| tick_box(ui, &mut visible, ""));
    style.hidden = !visible;
    let named = |options: &[(ColorBy, &str)]| {
        options.iter().map(|(by, name)| (by.clone(), name.to_string())).collect::<Vec<_>>()
    };
    let own = if cloud.is_some_and(|cloud| cloud.has_colors) { "RGB" } else { "Automatic" };
    let mut colorings = match kind {
        Mesh => named(&[(ColorBy::Auto, "Its own")]),
        Points | Depth if cloud.is_some_and(|cloud| cloud.has_intensity) => {
            named(&[(ColorBy::Auto, own), (ColorBy::Height, "Height"), (ColorBy::Intensity, "Intensity")])
        }
        Points | Depth => named(&[(ColorBy::Auto, own), (ColorBy::Height, "Height")]),
        Trajectory => {
            let time = if style.color_by == ColorBy::Time { ColorBy::Time } else { ColorBy::Auto };
            let scalars = world.layers.by_key.keys().filter(|key| key.kind == Scalar);
            let mut options = named(&[(time, "Time"), (ColorBy::Speed, "Speed"), (ColorBy::Height, "Height")]);
            options.extend(scalars.map(|key| (ColorBy::Scalar(key.path.clone()), key.path.clone())));
            options
        }
        _ => Vec::new(),
    };
    let attributes = cloud.into_iter().flat_map(CloudLayer::attributes);
    colorings.extend(attributes.map(|name| (ColorBy::Scalar(name.clone()), text::caption(name))));
    if !colorings.is_empty() {
        colorings.push((ColorBy::Solid, "One colour".into()));
        choice(ui, "Colour by", &mut style.color_by, &colorings);
    }
    if style.color_by == ColorBy::Solid || matches!(kind, Pose | Camera | Occupancy | Boxes | Text) {
        property(ui, "Colour", |ui| swatches(ui, &mut style.color));
    }
    if matches!(kind, Points | Depth | Trajectory | Pose | Camera | Boxes | Text) {
        // Zero stands for the kind's own size; for points that is "until they touch".
        let mut size = style.size.unwrap_or(0.0);
        let label = |size: f64, _| if size == 0.0 { "Auto".into() } else { format!("{size} px") };
        property(ui, "Size", |ui| {
            ui.add(
                Slider::new(&mut size, 0.0..=16.0)
                    .step_by(1.0)
                    .clamping(egui::SliderClamping::Edits)
                    .custom_formatter(label),
            )
        });
        style.size = (size > 0.0).then_some(size);
    }
    if matches!(kind, Mesh | Trajectory | Occupancy | ValueMap | ClassMap | Image) {
        let mut percent = (style.opacity.unwrap_or(1.0) * 100.0).round() as u32;
        if property(ui, "Strength", |ui| ui.add(Slider::new(&mut percent, 5..=100).suffix("%")).changed()) {
            style.opacity = Some(percent as f32 / 100.0);
        }
    }
    if matches!(kind, Text) {
        property(ui, "Timeline", |ui| tick_box(ui, &mut style.marks, "Mark each row"));
    }
    if style != track.spec.style && property(ui, "", |ui| ui.button("Reset").clicked()) {
        style = track.spec.style.clone();
    }
    asked.extend((style != *world.style(track)).then(|| restyle(world, track, style)));
}

fn swatches(ui: &mut Ui, color: &mut Option<[u8; 3]>) {
    let palette = Palette::current(ui);
    ui.spacing_mut().item_spacing.x = 2.0;
    for swatch in palette.series.into_iter().take(5).chain([palette.good, Color32::WHITE]) {
        let (rect, response) = ui.allocate_exact_size(vec2(20.0, 20.0), Sense::CLICK);
        ui.painter().circle(rect.center(), 6.5, swatch, (1.0, palette.border));
        if *color == Some(opaque(swatch)) || response.hovered() {
            ui.painter().circle_stroke(rect.center(), 9.0, (1.0, palette.text));
        }
        if response.clicked() {
            *color = Some(opaque(swatch));
        }
    }
}
