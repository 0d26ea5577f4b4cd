//! The panel at the right, which stands in for the inspector while two agents share the world on the timeline.

use std::sync::Arc;

use bevy::prelude::Resource;
use canvas_cards::{DiveWish, Guest};
use canvas_inspector::Subject;
use canvas_link::{Waker, WorldRef};
use canvas_model::Contrast;
use canvas_recording::Cache;
use canvas_render::Picture;
use canvas_widgets::{
    cards::Intent,
    fonts,
    inspector::{side_by_side, two_columns},
    text,
    theme::Palette,
};
use egui::{Align, FontId, Layout, Margin, ScrollArea, Ui, vec2};
use egui_phosphor::regular as icon;

use super::{Contrasting, ICON, rival};
use crate::{
    Shell,
    actions::Action,
    controls::{action_button, heading, panel_frame},
    inspector::Inspecting,
};

const WIDTHS: [f32; 2] = [440.0, 860.0];
const MARGIN: i8 = 14;

#[derive(Resource, Default)]
pub(crate) struct Panel {
    guest: Guest,
    /// In the last frame.
    pub is_shown: bool,
    frames: [rival::Frames; 2],
}

impl Panel {
    /// Returns whether there is one.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        shell: &Shell,
        (services, pictures): ((&mut Cache, &Waker), &mut Vec<Arc<Picture>>),
        asked: &mut Vec<Action>,
    ) -> bool {
        self.is_shown = shell.contrast().is_some();
        let Some((world, contrast)) = shell.contrast() else { return false };
        pictures.clear();
        let views = [0, 1]
            .map(|side| shell.traces.view(Some(Subject::Rival(world.state.id, side)), &shell.worlds, &shell.engine));
        let room = ui.available_width();
        let width = (room * 0.48).clamp(WIDTHS[0], WIDTHS[1]).min(room * 0.7).round();
        let panel = egui::Panel::right("contrast").exact_size(width).resizable(false).frame(panel_frame(Margin::ZERO));
        let padded = || panel_frame(Margin::symmetric(MARGIN, 0));
        let Self { guest, frames, .. } = self;
        guest.draw(services, pictures, |stage| {
            stage.focused = true;
            panel.show(ui, |ui| {
                stage.begin(ui);
                ui.spacing_mut().item_spacing.y = 0.0;
                panel_frame(Margin::symmetric(8, 0)).show(ui, |ui| head(ui, &world, contrast, asked));
                ui.painter().hline(ui.max_rect().x_range(), ui.cursor().top(), (1.0, Palette::current(ui).border));
                padded().show(ui, |ui| {
                    two_columns(ui, "rivals", |ui, side| rival::head(ui, &world, contrast, side, asked))
                });
                let area = ScrollArea::vertical().id_salt(world.state.id).auto_shrink(false).min_scrolled_height(0.0);
                let scrolled = area.show(ui, |ui| {
                    padded().show(ui, |ui| {
                        two_columns(ui, "frames", |ui, side| frames[side].show(ui, stage, &world, contrast, side));
                        let absences = [0, 1].map(|side| match &contrast.rivals[side] {
                            _ if views[side].glance.is_none() || !world.layers.loaded => "Reading…",
                            rival if rival.fault.is_some() => "Its recording cannot be read.",
                            _ => "It recorded no spans, so what it was thinking is not known.",
                        });
                        side_by_side(ui, stage, views.each_ref().map(|viewed| viewed.inspected()), absences);
                        ui.painter().hline(
                            ui.clip_rect().x_range(),
                            ui.cursor().top(),
                            (1.0, Palette::current(ui).border),
                        );
                        heading(ui, "Metrics so far");
                        two_columns(ui, "metrics", |ui, side| rival::metrics(ui, &world, side));
                        ui.add_space(8.0);
                    })
                });
                if scrolled.state.offset.y > 0.0 {
                    ui.painter().hline(
                        ui.max_rect().x_range(),
                        scrolled.inner_rect.top(),
                        (1.0, Palette::current(ui).border),
                    );
                }
            })
        });
        asked.extend(guest.state.intents.drain(..).filter_map(|intent| match intent {
            Intent::Choose(span) => Some(Inspecting::ChooseOfRival(world.state.id, span).into()),
            _ => None,
        }));
        true
    }
}

fn head(ui: &mut Ui, world: &WorldRef, contrast: &Contrast, asked: &mut Vec<Action>) {
    let palette = Palette::current(ui);
    ui.allocate_ui_with_layout(vec2(ui.available_width(), 50.0), Layout::left_to_right(Align::Center), |ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        action_button(ui, asked, Action::Dive(DiveWish::Return), icon::ARROW_U_UP_LEFT, "", false);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            action_button(ui, asked, Contrasting::Close.into(), icon::X, "", false);
            for (is_next, symbol) in [(true, icon::CARET_RIGHT), (false, icon::CARET_LEFT)] {
                ui.add_enabled_ui(contrast.neighbours[usize::from(is_next)].is_some(), |ui| {
                    action_button(ui, asked, Action::Dive(DiveWish::Turn(is_next)), symbol, "", false)
                });
            }
            ui.add_space(6.0);
            if let Some(step) = contrast.parting {
                let is_there = step == Contrast::step_at(world.now());
                action_button(
                    ui,
                    asked,
                    Contrasting::ToParting.into(),
                    ICON,
                    &format!("Parted at step {step}"),
                    is_there,
                );
            } else {
                ui.weak("They took the same actions");
            }
            let rest = ui.allocate_space(vec2(ui.available_width(), 34.0)).1.shrink2(vec2(6.0, 0.0));
            let (upper, lower) = rest.split_top_bottom_at_fraction(0.54);
            text::paint_line(
                ui.painter(),
                upper,
                &format!("Episode {}", contrast.episode.id),
                fonts::strong(14.0),
                palette.text,
            );
            let scene = canvas_runs::scene_title(&contrast.episode.scene);
            let place =
                if scene.is_empty() { contrast.place.clone() } else { format!("{} · {scene}", contrast.place) };
            text::paint_line(ui.painter(), lower, &place, FontId::proportional(11.5), palette.muted);
        });
    });
}
