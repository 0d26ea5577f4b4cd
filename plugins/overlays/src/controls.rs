//! Small widgets that the panels share.

use canvas_widgets::{fonts, text, theme::Palette};
use egui::{Align2, Color32, FontId, Frame, Margin, Rect, Response, Sense, Ui, WidgetInfo, WidgetType, vec2};

use crate::actions::Action;

const BUTTON: f32 = 28.0;

/// It has no fill: the renderer clears the picture to the panels' colour, which is far cheaper in software.
pub(crate) fn panel_frame(margin: Margin) -> Frame {
    Frame::new().inner_margin(margin)
}

pub(crate) fn floating_frame(ui_style: &egui::Style, margin: i8) -> Frame {
    Frame::popup(ui_style).inner_margin(margin)
}

pub(crate) fn paint_icon(ui: &Ui, at: egui::Pos2, icon: &str, size: f32, color: Color32) {
    ui.painter().text(at, Align2::CENTER_CENTER, icon, fonts::icons(size), color);
}

/// A button for an action: an icon, with words if there are any. `on` marks a mode that is in force.
pub(crate) fn action_button(ui: &mut Ui, asked: &mut Vec<Action>, action: Action, icon: &str, words: &str, on: bool) {
    let palette = Palette::current(ui);
    let galley = ui.painter().layout_no_wrap(words.into(), FontId::proportional(13.0), Color32::PLACEHOLDER);
    let width = BUTTON + if words.is_empty() { 0.0 } else { galley.size().x + 9.0 };
    let (rect, mut response) = ui.allocate_exact_size(vec2(width, BUTTON), Sense::CLICK);
    if on || response.hovered() {
        ui.painter().rect_filled(rect, 6, palette.raised);
    }
    let color = if on {
        palette.accent
    } else if response.hovered() || !words.is_empty() {
        palette.text
    } else {
        palette.muted
    };
    let font = if action == Action::PlayPause { fonts::filled_icons(17.0) } else { fonts::icons(17.0) };
    ui.painter().text(rect.left_center() + vec2(BUTTON / 2.0, 0.0), Align2::CENTER_CENTER, icon, font, color);
    ui.painter().galley(rect.left_center() + vec2(BUTTON, -galley.size().y / 2.0), galley, color);
    if let Some(named) = action.named() {
        response.widget_info(|| WidgetInfo::labeled(WidgetType::Button, true, named.name));
        response = response.on_hover_ui(|ui| {
            ui.horizontal(|ui| (ui.strong(named.name), ui.weak(named.keys())));
        });
    }
    asked.extend(response.clicked().then_some(action));
}

pub(crate) fn heading(ui: &mut Ui, title: &str) {
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), 30.0), Sense::hover());
    text::paint_line(
        ui.painter(),
        rect.translate(vec2(0.0, 3.0)),
        title,
        fonts::strong(11.5),
        Palette::current(ui).muted,
    );
}

/// A full-width row of a list, filled when it is chosen or hovered.
pub(crate) fn list_row(ui: &mut Ui, height: f32, chosen: bool, label: &str) -> (Rect, Response) {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::CLICK);
    response.widget_info(|| WidgetInfo::selected(WidgetType::Button, true, chosen, label));
    let palette = Palette::current(ui);
    if chosen || response.contains_pointer() {
        ui.painter().rect_filled(rect, 6, if chosen { palette.accent.gamma_multiply(0.16) } else { palette.raised });
    }
    (rect, response)
}

/// A name on the left, and a control or a value on the right.
pub(crate) fn property<R>(ui: &mut Ui, name: &str, control: impl FnOnce(&mut Ui) -> R) -> R {
    let row = |ui: &mut Ui| {
        let (rect, _) = ui.allocate_exact_size(vec2(72.0, 24.0), Sense::hover());
        text::paint_line(ui.painter(), rect, name, FontId::proportional(12.5), Palette::current(ui).muted);
        ui.spacing_mut().combo_width = ui.available_width() - 8.0;
        ui.spacing_mut().slider_width = ui.available_width() - 60.0;
        control(ui)
    };
    ui.horizontal(row).inner
}

pub(crate) fn fact(ui: &mut Ui, name: &str, value: impl Into<String>) {
    property(ui, name, |ui| ui.add(egui::Label::new(egui::RichText::new(value).strong()).truncate()));
}

pub(crate) fn choice<T: PartialEq + Clone>(ui: &mut Ui, name: &str, value: &mut T, options: &[(T, String)]) {
    let current = options.iter().find(|(option, _)| option == value).map_or("", |(_, label)| label);
    property(ui, name, |ui| {
        egui::ComboBox::from_id_salt(name).selected_text(current).truncate().show_ui(ui, |ui| {
            options.iter().for_each(|(option, label)| drop(ui.selectable_value(value, option.clone(), label)));
        })
    });
}

/// A button that is only an icon, for what is no named action.
pub(crate) fn icon_button(ui: &mut Ui, icon: &str, name: &str) -> Response {
    let (rect, response) = ui.allocate_exact_size(vec2(BUTTON, BUTTON), Sense::CLICK);
    let palette = Palette::current(ui);
    response.hovered().then(|| ui.painter().rect_filled(rect, 6, palette.raised));
    paint_icon(ui, rect.center(), icon, 16.0, if response.hovered() { palette.text } else { palette.muted });
    response.widget_info(|| WidgetInfo::labeled(WidgetType::Button, true, name));
    response.on_hover_text(name)
}

/// A name on the left, and a hint on the right.
pub(crate) fn paint_pair(ui: &Ui, rect: Rect, name: &str, hint: &str) {
    let (painter, colors) = (ui.painter(), Palette::current(ui));
    let hint = text::line(painter, hint, FontId::proportional(12.0), colors.muted, rect.width() * 0.62);
    let left = rect.right() - hint.size().x;
    painter.galley(egui::pos2(left, rect.center().y - hint.size().y / 2.0), hint, colors.muted);
    text::paint_line(painter, rect.with_max_x(left - 8.0), name, FontId::proportional(13.0), colors.text);
}

/// A row with an icon, a name and a hint. `trailing` is kept free at its right.
pub(crate) fn hinted_row(ui: &mut Ui, chosen: bool, [icon, name, hint]: [&str; 3], trailing: f32) -> Response {
    let (rect, response) = list_row(ui, BUTTON, chosen, name);
    paint_icon(ui, rect.left_center() + vec2(15.0, 0.0), icon, 15.0, Palette::current(ui).muted);
    paint_pair(ui, rect.with_min_x(rect.left() + 32.0).with_max_x(rect.right() - 8.0 - trailing), name, hint);
    response
}

pub(crate) fn menu_row(ui: &mut Ui, icon: &str, name: &str, keys: &str) -> bool {
    hinted_row(ui, false, [icon, name, keys], 0.0).clicked()
}

/// Plain while it cannot be pressed.
pub(crate) fn main_button(ui: &mut Ui, words: &str, is_enabled: bool) -> Response {
    let plain = egui::Button::new(words).min_size(vec2(84.0, BUTTON));
    ui.add_enabled(is_enabled, if is_enabled { filled_button(words, Palette::current(ui).accent, ui) } else { plain })
}

pub(crate) fn filled_button(words: &str, fill: Color32, ui: &Ui) -> egui::Button<'static> {
    let words = egui::RichText::new(words).font(fonts::strong(13.0)).color(Palette::current(ui).panel);
    egui::Button::new(words).fill(fill).min_size(vec2(84.0, BUTTON))
}

/// A frameless field that keeps the keyboard.
pub(crate) fn search_field(ui: &mut Ui, query: &mut String, hint: &str) -> Response {
    let field = egui::TextEdit::singleline(query).hint_text(hint).font(FontId::proportional(15.0));
    let response = ui.add(field.frame(Frame::new().inner_margin(8)).desired_width(f32::INFINITY));
    response.request_focus();
    response
}

/// At the usual radius a box this small would pass for a radio button.
pub(crate) fn tick_box(ui: &mut Ui, is_ticked: &mut bool, words: &str) -> Response {
    let square = |ui: &mut Ui| {
        let widgets = &mut ui.visuals_mut().widgets;
        for widget in [&mut widgets.inactive, &mut widgets.hovered, &mut widgets.active] {
            widget.corner_radius = 3.into();
        }
        ui.checkbox(is_ticked, words)
    };
    ui.scope(square).inner
}
