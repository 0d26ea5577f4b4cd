//! The flame graph: its controls, and what a person has done with them.

mod axis;
mod bars;
mod search;

use std::time::Duration;

use canvas_digest::{Glance, Key};
use egui::{CursorIcon, Rect, Response, Sense, Ui, WidgetInfo, WidgetType, vec2};

use self::{axis::Axis, bars::Bars, search::Search};
use super::{
    Room,
    look::{self, SMALL},
};
use crate::{
    cards::{Stage, escaped, print},
    text::counted,
    theme::Palette,
};

const ROW: f32 = 18.0;
const CONTROLS: f32 = 24.0;
const AXIS: f32 = 18.0;
const READOUT: f32 = 20.0;
const MOST_PRINTED_ROWS: usize = 200;
const MOST_WRITTEN: usize = 2000;
const WHEEL_ZOOM: f32 = 1.0 / 160.0;

#[derive(Default)]
struct View {
    /// In nanoseconds since 1970. Without one it shows all, or the present step.
    zoomed: Option<[u64; 2]>,
    /// As a person chose.
    keeps_to_step: Option<bool>,
    /// In points.
    scrolled: f32,
    /// What was last brought into sight.
    revealed: Option<Key>,
    search: Search,
}

pub fn show(ui: &mut Ui, stage: &mut Stage, glance: &Glance, room: Room) {
    stage.remember(ui.id(), |view: &mut View, stage| view.show(ui, stage, glance, room));
}

impl View {
    fn show(&mut self, ui: &mut Ui, stage: &mut Stage, glance: &Glance, room: Room) {
        let (digest, is_printed, now) = (glance.digest, print::is_on(ui), stage.now.as_nanosecond() as u64);
        let grows = digest.is_live_at(now);
        let end = if grows { now } else { digest.extent[1] };
        let whole = [digest.extent[0], end.max(digest.extent[0].saturating_add(axis::NARROWEST))];
        if grows {
            stage.draw_again_in(Duration::from_millis(250));
        }
        let has_steps = glance.beat.is_some() && digest.beats.len() > 1 && !is_printed;
        if !is_printed {
            self.controls(ui, stage, glance, has_steps);
        }
        let step = glance.beat.filter(|_| has_steps && self.is_stepping(glance)).map(|beat| beat.extent);
        let step = step.filter(|[from, to]| from <= to);
        let all_rows = digest.flame.rows.len() as f32 * ROW;
        let height = match (room.height - CONTROLS - AXIS - READOUT).max(ROW) {
            _ if is_printed => all_rows.min(MOST_PRINTED_ROWS as f32 * ROW),
            most if room.is_its_own => most,
            most => all_rows.min(most),
        };
        let (ruler, mut area) = (look::strip(ui, AXIS), look::strip(ui, height));
        let spare = (all_rows - height).max(0.0);
        if spare > 0.0 && !is_printed {
            area.max.x -= 8.0;
        }
        let response = ui.interact(area.union(ruler), ui.id().with("flame"), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(WidgetType::Other, true, "Spans over time"));
        let mut axis = Axis { window: self.zoomed.or(step.map(axis::around)).unwrap_or(whole), across: area.x_range() };
        self.steer(ui, stage, &response, &mut axis, whole, room.takes_wheel);
        self.reveal(glance, &mut axis, whole, height);
        if spare > 0.0 && !is_printed {
            self.scroll_bar(ui, area, spare);
        }
        self.scrolled = self.scrolled.clamp(0.0, spare);

        axis.paint(ui, ruler, area, step.map_or(whole[0], |step| step[0]));
        let bars =
            Bars { glance, axis, area, scrolled: self.scrolled, end: whole[1], found: self.search.tally(digest) };
        let pointed = bars.paint(ui, response.hover_pos().filter(|_| !response.dragged()));
        let (row, palette) = (look::strip(ui, READOUT), Palette::current(ui));
        let words = match &pointed {
            Some(run) if run.len() == 1 => describe(glance, digest.flame.bars[run.start].item),
            Some(run) => format!("{}: click to zoom in", counted(run.len(), "span")),
            None if is_printed && spare > 0.0 => format!("{} left out", counted((spare / ROW) as usize, "more row")),
            None if is_printed => String::new(),
            None => format!("{} to zoom, drag to pan", if room.takes_wheel { "Scroll" } else { "Ctrl+scroll" }),
        };
        look::say(
            ui,
            row.translate(vec2(0.0, 2.0)),
            &words,
            SMALL,
            if pointed.is_some() { palette.text } else { palette.muted },
        );
        if pointed.is_some() {
            ui.ctx().set_cursor_icon(CursorIcon::PointingHand);
        }
        match pointed.filter(|_| response.clicked()) {
            Some(run) if run.len() > 1 || response.double_clicked() => {
                let (first, last) = (digest.flame.bars[run.start], digest.flame.bars[run.end - 1]);
                self.zoomed = Some(axis::around([first.start, last.end.min(whole[1])]));
                ui.ctx().request_repaint();
            }
            Some(run) => {
                let item = digest.flame.bars[run.start].item;
                self.revealed = Some(glance.entry(item).key());
                look::choose(stage, glance, Some(item));
            }
            None if response.clicked() && glance.chosen.is_some() => look::choose(stage, glance, None),
            None => {}
        }
    }

    /// A graph's firings are far too short to be seen in a whole episode.
    fn is_stepping(&self, glance: &Glance) -> bool {
        self.keeps_to_step.unwrap_or(!glance.digest.firings.is_empty())
    }

    fn controls(&mut self, ui: &mut Ui, stage: &mut Stage, glance: &Glance, has_steps: bool) {
        let mut row = look::strip(ui, CONTROLS);
        let is_stepping = has_steps && self.is_stepping(glance);
        let is_fitted = self.zoomed.is_none();
        if (has_steps || !is_fitted) && look::button(ui, &mut row, "", "All", is_fitted && !is_stepping).clicked() {
            (self.zoomed, self.keeps_to_step) = (None, Some(false));
        }
        if has_steps && look::button(ui, &mut row, "", "This step", is_fitted && is_stepping).clicked() {
            (self.zoomed, self.keeps_to_step) = (None, Some(true));
        }
        self.search.show(ui, stage, glance, row);
    }

    fn steer(
        &mut self,
        ui: &Ui,
        stage: &mut Stage,
        response: &Response,
        axis: &mut Axis,
        whole: [u64; 2],
        takes_wheel: bool,
    ) {
        let (mut zoom, mut pan) = (1.0, response.drag_delta());
        if response.contains_pointer() {
            ui.input_mut(|input| {
                let wheel = if takes_wheel { std::mem::take(&mut input.smooth_scroll_delta.y) } else { 0.0 };
                zoom = input.zoom_delta() * (wheel * WHEEL_ZOOM).exp();
                pan.x += std::mem::take(&mut input.smooth_scroll_delta.x);
            });
        }
        if pan.is_finite() && zoom.is_normal() {
            self.scrolled -= pan.y;
            if zoom != 1.0 || pan.x != 0.0 {
                let anchor = ui.ctx().pointer_latest_pos().map_or(axis.across.center(), |pointer| pointer.x);
                axis.steer(zoom, anchor, pan.x, whole);
                self.zoomed = Some(axis.window).filter(|window| *window != whole);
                self.keeps_to_step = self.zoomed.map_or(Some(false), |_| self.keeps_to_step);
            }
        }
        // What was zoomed into may belong to another trace.
        if self.zoomed.take_if(|[from, to]| *to < whole[0] || *from > whole[1]).is_some() {
            axis.window = whole;
        }
        let area = response.rect.intersect(ui.clip_rect());
        stage.state.takes_zoom.push(area);
        stage.state.takes_drag.push(area);
        stage.state.takes_wheel.extend(takes_wheel.then_some(area));
    }

    /// Brings a span that was chosen elsewhere into sight.
    fn reveal(&mut self, glance: &Glance, axis: &mut Axis, whole: [u64; 2], height: f32) {
        let Some(item) = glance.chosen else { return };
        let entry = glance.entry(item);
        if self.revealed.replace(entry.key()) == Some(entry.key()) {
            return;
        }
        let top = glance.digest.flame.row_of[item] as f32 * ROW;
        self.scrolled = self.scrolled.max(top + ROW - height).min(top);
        let (start, end) = (entry.span.start, entry.span.end.unwrap_or(whole[1]));
        if self.zoomed.is_some() && (end < axis.window[0] || start > axis.window[1]) {
            axis.steer(1.0, 0.0, axis.across.center() - axis.x_of(start), whole);
            self.zoomed = Some(axis.window);
        }
    }

    fn scroll_bar(&mut self, ui: &Ui, area: Rect, spare: f32) {
        let track = Rect::from_x_y_ranges(area.right()..=area.right() + 10.0, area.y_range());
        let length = (area.height().powi(2) / (area.height() + spare)).max(16.0).min(area.height() - 1.0);
        let response = ui.interact(track, ui.id().with("rows"), Sense::DRAG);
        self.scrolled += response.drag_delta().y * spare / (area.height() - length);
        let top = track.top() + (area.height() - length) * (self.scrolled / spare).clamp(0.0, 1.0);
        let ink = Palette::current(ui).text.gamma_multiply(if response.hovered() { 0.5 } else { 0.22 });
        ui.painter().rect_filled(Rect::from_min_size(egui::pos2(track.left() + 4.0, top), vec2(3.0, length)), 2, ink);
    }
}

fn describe(glance: &Glance, item: usize) -> String {
    let entry = glance.entry(item);
    let outcome = look::failure(entry).map(|cause| super::listing::excerpt(cause, 200).replace(char::is_control, " "));
    let said = outcome.or(Some(entry.gave.clone()));
    look::joined([Some(entry.title.clone()), Some(look::lasted(glance, item)), look::step(glance, item), said])
}

/// An outline, with each span below its parent.
pub fn markdown(glance: &Glance) -> String {
    let items = &glance.digest.items;
    let (mut children, mut pending) = (vec![Vec::new(); items.len()], Vec::new());
    for (item, parent) in items.iter().map(|item| item.parent).enumerate().rev() {
        match parent {
            Some(parent) => children[parent].push(item),
            None => pending.push((item, 0)),
        }
    }
    let mut page = String::new();
    for _ in 0..MOST_WRITTEN {
        let Some((item, depth)) = pending.pop() else { return page };
        page += &format!("{}- {}\n", "  ".repeat(depth), escaped(&describe(glance, item)));
        pending.extend(children[item].iter().map(|child| (*child, (depth + 1).min(24))));
    }
    page + &format!("\n*{} left out.*\n", counted(items.len() - MOST_WRITTEN, "more span"))
}
