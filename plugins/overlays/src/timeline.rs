//! The transport and the scrubber of the active world.

use canvas_digest::{Digest, Round};
use canvas_inspector::Subject;
use canvas_link::{Motion, Playhead, WorldRef};
use canvas_model::{LayerData, LayerKind};
use canvas_widgets::{fonts, text, theme::Palette};
use egui::{Align, Align2, FontId, Layout, Margin, Panel, Popup, Rect, Sense, Ui, WidgetInfo, pos2, vec2};
use egui_phosphor::regular as icon;

use crate::{
    Shell,
    actions::Action,
    controls::{action_button, panel_frame},
    dialogs::Wanted,
    fork::Fork,
};

/// A click this close to a mark, in points, goes to the mark.
const SNAP: f32 = 4.0;
/// Model calls that lie closer than this, in points, share a mark.
const CALL_PITCH: f32 = 5.0;

pub(crate) fn show(ui: &mut Ui, shell: &Shell, asked: &mut Vec<Action>) {
    let Some(world) = shell.active().filter(|world| world.layers.time_range.is_some() || world.state.driver.is_some())
    else {
        return;
    };
    // A field has no time, and would move when its replay came.
    if shell.faces_field() || shell.faces_comparison() {
        return;
    }
    let (playhead, palette) = (world.playhead, Palette::current(ui));
    let panel =
        Panel::bottom("timeline").exact_size(52.0).resizable(false).frame(panel_frame(Margin::symmetric(10, 0)));
    panel.show(ui, |ui| {
        ui.horizontal_centered(|ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            action_button(ui, asked, Action::StepBack, icon::SKIP_BACK, "", false);
            action_button(
                ui,
                asked,
                Action::PlayPause,
                if playhead.motion == Motion::Paused { icon::PLAY } else { icon::PAUSE },
                "",
                true,
            );
            action_button(ui, asked, Action::StepForward, icon::SKIP_FORWARD, "", false);
            let (clock, _) = ui.allocate_exact_size(vec2(118.0, 36.0), Sense::hover());
            let figures = |offset, words: &str, font, color| {
                text::paint_figures(
                    ui.painter(),
                    clock.left_center() + vec2(12.0, offset),
                    Align2::LEFT_CENTER,
                    words,
                    font,
                    color,
                )
            };
            figures(-7.0, &text::clock(world.seconds(world.now())), fonts::strong(14.0), palette.text);
            let detail = match world.layers.read_until {
                Some(nanos) => format!("Read to {}", text::clock(world.seconds(nanos))),
                // Robots' people look things up by their stamps.
                None if world.state.is_log => format!("{:.3}", world.now() as f64 / 1e9),
                None => format!("Step {}", world.step().unwrap_or(0)),
            };
            figures(9.0, &detail, FontId::proportional(11.0), palette.muted);
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                if world.is_live() {
                    action_button(ui, asked, Action::ToEnd, icon::BROADCAST, "Live", playhead.motion == Motion::Live);
                }
                if world.track(canvas_nodes::script::PATH, LayerKind::Text).is_some() || world.state.contrast.is_some()
                {
                    action_button(ui, asked, Action::Dialog(Wanted::Branch), icon::GIT_BRANCH, "Branch", false);
                }
                action_button(ui, asked, Action::Loop, icon::REPEAT, "", playhead.looping);
                let speed = ui.add_sized(
                    [48.0, 28.0],
                    egui::Button::new(format!("{}×", playhead.speed)).frame_when_inactive(false),
                );
                Popup::menu(&speed).width(64.0).show(|ui| {
                    for speed in Playhead::SPEEDS {
                        asked.extend(
                            ui.selectable_label(speed == playhead.speed, format!("{speed}×"))
                                .clicked()
                                .then_some(Action::SetSpeed(speed)),
                        );
                    }
                });
                scrubber(ui, &world, shell.traces.digest(Subject::World(world.state.id)), asked);
            });
        });
    });
}

fn scrubber(ui: &mut Ui, world: &WorldRef, digest: Option<&Digest>, asked: &mut Vec<Action>) {
    let (area, response) = ui.allocate_exact_size(vec2(ui.available_width(), 44.0), Sense::CLICK | Sense::DRAG);
    let (painter, palette) = (ui.painter(), Palette::current(ui));
    let rail = Rect::from_center_size(area.center() - vec2(0.0, 3.0), vec2((area.width() - 28.0).max(1.0), 4.0));
    let (recorded, axis) =
        (world.seconds(world.time_range().1), canvas_cards::feeds::moment(*world).axis_seconds().max(1e-9));
    let fork = Fork::of(world);
    let axis = fork.as_ref().map_or(axis, |fork| axis.max(fork.original_seconds));
    let x_of = |seconds: f64| rail.left() + rail.width() * (seconds / axis) as f32;
    let now = x_of(world.seconds(world.now()));
    response.widget_info(|| WidgetInfo::slider(true, world.seconds(world.now()), "Time"));
    painter.rect_filled(rail, 2, palette.raised);
    let read = world.layers.read_until.map_or(recorded, |nanos| world.seconds(nanos));
    painter.rect_filled(rail.with_max_x(x_of(read)), 2, palette.muted.gamma_multiply(0.4));
    painter.rect_filled(rail.with_max_x(now), 2, palette.accent);

    let steps = [0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 30.0, 60.0, 120.0, 300.0, 600.0, 1800.0, 3600.0];
    let least = axis * 72.0 / f64::from(rail.width());
    let step = steps.into_iter().find(|step| *step >= least).unwrap_or((least / 3600.0).ceil() * 3600.0);
    for seconds in (0..).map(|index| f64::from(index) * step).take_while(|seconds| *seconds <= axis) {
        let label = text::clock(seconds);
        let label = if step < 1.0 { &label } else { label.trim_end_matches(".0") };
        painter.text(
            pos2(x_of(seconds), rail.bottom() + 7.0),
            Align2::CENTER_TOP,
            label,
            FontId::proportional(10.5),
            palette.muted,
        );
    }

    let pointer = response.interact_pointer_pos().or(response.hover_pos());
    let pointed = fork.and_then(|fork| fork.paint((painter, palette), (rail, now), x_of, pointer));
    let mut pointed = pointed.map(|(seconds, words)| (world.layers.nanos(seconds), words.to_owned()));
    let (rounds, moment) =
        (digest.map_or(&[][..], |digest| &digest.rounds), |round: &Round| digest?.items[round.item].moment);
    let place = |round: &Round| x_of(world.seconds(moment(round).map_or(0, |moment| moment.nanos)).min(recorded));
    let mut next = 0;
    while let Some((digest, round)) = digest.zip(rounds.get(next)).filter(|(digest, _)| !digest.beats.is_empty()) {
        let (x, entry) = (place(round), &digest.items[round.item].entry);
        let color = if entry.span.error.is_some() { palette.bad } else { palette.accent };
        painter.circle_filled(pos2(x, rail.top() - 6.0), 2.0, color);
        if pointer.is_some_and(|pointer| (pointer.x - x).abs() < SNAP && pointer.y < rail.top()) {
            pointed =
                moment(round).map(|moment| (moment.nanos, format!("Round {}: {}", round.number, entry.thought())));
        }
        next += rounds[next..].partition_point(|later| place(later) < x + CALL_PITCH);
    }
    for (_, track) in world.tracks().filter(|(_, track)| world.style(track).marks && !world.style(track).hidden) {
        let (mut last, own) = (f32::MIN, world.style(track).color.filter(|_| world.state.contrast.is_some()));
        for row in track.samples() {
            let x = x_of(world.seconds(row.nanos));
            let Some(LayerData::Text(mark)) = row.loaded().filter(|_| x - last >= 2.0) else { continue };
            painter.rect_filled(
                Rect::from_center_size(pos2(x, rail.top() - 7.0), vec2(2.0, 8.0)),
                1,
                own.map_or(palette.level(mark.level), |[red, green, blue]| egui::Color32::from_rgb(red, green, blue)),
            );
            last = x;
            if pointer.is_some_and(|pointer| (pointer.x - x).abs() < SNAP && pointer.y < rail.top()) {
                pointed = Some((row.nanos, mark.text.clone()));
            }
        }
    }
    if let Some(step) = world.state.contrast.as_ref().and_then(|contrast| contrast.parting) {
        let nanos = canvas_model::Contrast::time(step).nanos;
        let at = pos2(x_of(world.seconds(nanos)), rail.top() - 11.0);
        painter.circle_filled(at, 8.0, palette.panel);
        painter.text(at, Align2::CENTER_CENTER, crate::contrast::ICON, fonts::icons(14.0), palette.text);
        if pointer.is_some_and(|pointer| pointer.distance(at) < 2.0 * SNAP) {
            pointed = Some((nanos, "They parted".into()));
        }
    }
    painter.circle(pos2(now, rail.center().y), 6.0, palette.text, (2.0, palette.panel));
    if let Some(pointer) = response.interact_pointer_pos() {
        let seconds = (f64::from((pointer.x - rail.left()) / rail.width()) * axis).clamp(0.0, recorded);
        let wanted = pointed.as_ref().map_or(world.layers.nanos(seconds), |(nanos, _)| *nanos);
        asked
            .extend((wanted != world.now() || world.playhead.motion != Motion::Paused).then_some(Action::Seek(wanted)));
    } else if let Some((nanos, words)) = pointed {
        response.on_hover_text_at_pointer(format!("{words} at {}", text::clock(world.seconds(nanos))));
    }
}
