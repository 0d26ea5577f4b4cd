//! The sections one below another, as the panel has them.

use std::collections::{HashMap, HashSet};

use egui::{Align2, CursorIcon, Rect, Response, Sense, Ui, UiBuilder, WidgetInfo, WidgetType, vec2};
use egui_phosphor::regular as icons;

use super::{
    Inspected, Room, Section,
    look::{self, SMALL},
};
use crate::{cards::Stage, fonts, text, theme::Palette};

/// What a person asks of a section by its heading.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wish {
    /// It is being dragged out.
    Carry(Section),
    Place(Section),
    EnlargeFlame,
    Close,
}

/// How a section stands in the window.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mount {
    Stacked,
    Folded,
    Alone,
    Closable,
}

#[derive(Default)]
struct Stack {
    folded: HashSet<Section>,
    /// As each was last drawn. One that is out of sight only takes its room.
    heights: HashMap<Section, f32>,
}

/// Draws those of `sections` that have data.
pub fn stack(ui: &mut Ui, stage: &mut Stage, inspected: &Inspected, sections: &[Section]) -> Option<Wish> {
    let mut wish = None;
    ui.spacing_mut().item_spacing.y = 0.0;
    stage.remember(ui.id(), |Stack { folded, heights }, stage| {
        let shown = sections.iter().filter_map(|section| Some((*section, section.tally(inspected)?)));
        for (place, (section, tally)) in shown.enumerate() {
            if place > 0 {
                ui.painter().hline(ui.clip_rect().x_range(), ui.cursor().top(), (1.0, Palette::current(ui).border));
            }
            ui.scope_builder(UiBuilder::new().id(ui.id().with(section)), |ui| {
                let mount = if folded.contains(&section) { Mount::Folded } else { Mount::Stacked };
                if heading(ui, section, &tally, mount, &mut wish).clicked() && !folded.remove(&section) {
                    folded.insert(section);
                }
                if folded.contains(&section) {
                    return;
                }
                let (top, height) = (ui.cursor().min, heights.entry(section).or_insert(200.0));
                if ui.is_rect_visible(Rect::from_min_size(top, vec2(ui.available_width(), *height))) {
                    let height_of = if section == Section::Flame { 176.0 } else { 280.0 };
                    section.show(
                        ui,
                        stage,
                        inspected,
                        Room { height: height_of, is_its_own: false, takes_wheel: false },
                    );
                    *height = ui.cursor().top() - top.y;
                } else {
                    look::strip(ui, *height);
                }
                look::strip(ui, 8.0);
            });
        }
    });
    wish
}

/// A section's title, which is also its handle.
pub fn heading(ui: &mut Ui, section: Section, tally: &str, mount: Mount, wish: &mut Option<Wish>) -> Response {
    let (mut row, palette) = (look::strip(ui, 30.0), Palette::current(ui));
    let response =
        ui.interact(row, ui.id().with("heading"), Sense::CLICK | Sense::DRAG).on_hover_cursor(CursorIcon::Grab);
    response.widget_info(|| WidgetInfo::labeled(WidgetType::Button, true, section.title()));
    if response.drag_started() {
        *wish = Some(Wish::Carry(section));
    }
    let mut offer = |row: &mut Rect, icon, name: &str, wanted| {
        if look::button(ui, row, icon, name, false).on_hover_text(name).clicked() {
            *wish = Some(wanted);
        }
    };
    match (section, mount) {
        (_, Mount::Closable) => offer(&mut row, icons::X, "Close", Wish::Close),
        (Section::Flame, Mount::Alone) => offer(&mut row, icons::ARROWS_IN_SIMPLE, "Put back", Wish::EnlargeFlame),
        (Section::Flame, _) => offer(&mut row, icons::ARROWS_OUT_SIMPLE, "Enlarge", Wish::EnlargeFlame),
        _ => {}
    }
    if response.contains_pointer() {
        offer(&mut row, icons::ARROW_SQUARE_OUT, "Put on the canvas, or drag it there", Wish::Place(section));
    }
    let ink = if response.hovered() { palette.text } else { palette.muted };
    row.min.x = text::paint_line(ui.painter(), row, section.title(), fonts::strong(11.5), ink).right() + 7.0;
    if !tally.is_empty() {
        row.min.x = text::paint_line(ui.painter(), row, tally, SMALL, palette.muted).right() + 6.0;
    }
    if mount == Mount::Folded {
        ui.painter().text(row.left_center(), Align2::LEFT_CENTER, icons::CARET_RIGHT, fonts::icons(10.0), ink);
    }
    response
}
