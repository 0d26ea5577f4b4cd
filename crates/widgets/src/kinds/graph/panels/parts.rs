//! The small things that the editor's panels are made of.

use canvas_graph::board::{GraphBoard, Phase};
use egui::{
    Align, Align2, Color32, FontId, Id, LayerId, Layout, Order, Pos2, Rect, Response, Sense, StrokeKind, Ui, UiBuilder,
    Vec2, WidgetInfo, WidgetType, text::LayoutJob, vec2,
};

use crate::{
    cards::Stage,
    fonts,
    kinds::{
        controls::paragraph,
        graph::{look, replay::Moment, values::Thumbnail},
        readout,
    },
    text,
    theme::{Palette, RADIUS},
};

pub const ROW: f32 = 28.0;
const TIP_WIDTH: f32 = 280.0;

/// It shows at once, over all else.
#[derive(Default)]
pub struct Tip<'a> {
    pub title: &'a str,
    pub aside: String,
    pub lines: Vec<String>,
    pub thumbnail: Option<Thumbnail<'a>>,
    pub color: Option<Color32>,
}

impl Tip<'_> {
    /// Below `anchor` if there is room, and else above it.
    pub fn show(&self, ui: &Ui, anchor: Rect, stage: Option<&mut Stage>) {
        let (palette, painter) =
            (Palette::current(ui), ui.ctx().layer_painter(LayerId::new(Order::Tooltip, Id::new("tip"))));
        let mut job = LayoutJob::default();
        (job.wrap.max_width, job.wrap.max_rows) = (TIP_WIDTH, 16);
        let mut add = |words: &str, gap, font, color| {
            job.append(
                words,
                gap,
                egui::TextFormat { line_height: Some(17.0), ..egui::TextFormat::simple(font, color) },
            )
        };
        add(self.title, 0.0, fonts::strong(12.0), self.color.unwrap_or(palette.text));
        (!self.aside.is_empty()).then(|| add(&self.aside, 8.0, FontId::proportional(12.0), palette.muted));
        let lines = self.lines.iter().filter(|line| !line.is_empty());
        lines.for_each(|line| add(&format!("\n{line}"), 0.0, FontId::proportional(12.0), ui.visuals().text_color()));
        let galley = painter.layout_job(job);
        let picture = self.thumbnail.map_or(Vec2::ZERO, |thumbnail| thumbnail.size_within(vec2(192.0, 144.0)));
        let size = vec2(galley.size().x.max(picture.x), galley.size().y + picture.y * 1.04) + vec2(20.0, 12.0);
        let top = if anchor.bottom() + size.y + 8.0 < ui.content_rect().bottom() {
            anchor.bottom() + 4.0
        } else {
            anchor.top() - size.y - 4.0
        };
        let rect = kept_within(ui, Pos2::new(anchor.left(), top), size);
        painter.rect(
            rect,
            6,
            palette.panel,
            (1.0, self.color.unwrap_or(palette.border.lerp_to_gamma(palette.muted, 0.3))),
            StrokeKind::Inside,
        );
        ui.ctx().accesskit_node_builder(ui.id().with("tip"), |node| node.set_label(galley.text()));
        painter.galley(rect.min + vec2(10.0, 6.0), galley, palette.text);
        if let Some((thumbnail, stage)) = self.thumbnail.zip(stage) {
            let place = Align2::LEFT_BOTTOM.anchor_size(rect.left_bottom() + vec2(10.0, -8.0), picture);
            thumbnail.paint(&painter, Id::new(("tip", self.title)), place, 4.0, stage);
        }
    }
}

pub fn kept_within(ui: &Ui, corner: Pos2, size: Vec2) -> Rect {
    let card = ui.content_rect().shrink(6.0);
    Rect::from_min_size(corner.min(card.max - size).max(card.min).round(), size)
}

/// A surface over the graph, which takes the pointer.
pub fn floating(ui: &mut Ui, name: &str, rect: Rect, margin: f32, layout: Layout) -> Ui {
    let palette = Palette::current(ui);
    ui.interact(rect, ui.id().with((name, "surface")), Sense::CLICK | Sense::DRAG);
    ui.painter().add(ui.visuals().popup_shadow.as_shape(rect, RADIUS));
    ui.painter().rect(
        rect,
        RADIUS,
        palette.card,
        (1.0, palette.border.lerp_to_gamma(palette.muted, 0.15)),
        StrokeKind::Inside,
    );
    let mut inner = ui.new_child(UiBuilder::new().id_salt(name).max_rect(rect.shrink(margin)).layout(layout));
    inner.spacing_mut().item_spacing = Vec2::ZERO;
    inner
}

#[derive(Default)]
pub struct Tool<'a> {
    pub icon: &'a str,
    pub name: &'a str,
    /// Beside the icon.
    pub words: &'a str,
    pub keys: String,
    pub is_disabled: bool,
    pub is_on: bool,
    pub is_primary: bool,
    pub ink: Option<Color32>,
}

impl Tool<'_> {
    pub fn show(self, ui: &mut Ui) -> Response {
        let palette = Palette::current(ui);
        let ink = match () {
            () if self.is_disabled => palette.card.lerp_to_gamma(palette.muted, 0.45),
            () if self.is_primary => palette.card,
            () => self.ink.unwrap_or(if self.is_on { palette.accent } else { ui.visuals().text_color() }),
        };
        let words = text::line(ui.painter(), self.words, fonts::figures(&fonts::strong(12.5)), ink, 180.0);
        let start = if self.icon.is_empty() { 6.0 } else { ROW - 1.0 };
        let width = if self.words.is_empty() {
            ROW
        } else {
            start + words.size().x + if self.icon.is_empty() { 6.0 } else { 9.0 }
        };
        let (rect, response) =
            ui.allocate_exact_size(vec2(width, ROW), if self.is_disabled { Sense::hover() } else { Sense::click() });
        response.widget_info(|| WidgetInfo::labeled(WidgetType::Button, !self.is_disabled, self.name));
        let is_lit = !self.is_disabled && (response.hovered() || response.has_focus());
        if self.is_primary && !self.is_disabled {
            ui.painter().rect_filled(
                rect,
                6,
                palette.accent.lerp_to_gamma(palette.text, if is_lit { 0.15 } else { 0.0 }),
            );
        } else if is_lit || self.is_on || self.is_primary {
            ui.painter().rect_filled(rect, 6, palette.raised);
        }
        let font = if self.is_primary { fonts::filled_icons(13.0) } else { fonts::icons(16.0) };
        ui.painter().text(rect.left_center() + vec2(ROW / 2.0, 0.0), Align2::CENTER_CENTER, self.icon, font, ink);
        ui.painter().galley(rect.left_center() + vec2(start, -words.size().y / 2.0), words, ink);
        if response.hovered() && (self.words != self.name || !self.keys.is_empty()) {
            Tip { title: self.name, aside: self.keys, ..Tip::default() }.show(ui, rect, None);
        }
        response
    }
}

/// A row of a list or a menu.
pub fn row(
    ui: &mut Ui,
    (icon, color): (&str, Color32),
    name: &str,
    aside: &str,
    is_lit: bool,
    sense: Sense,
) -> Response {
    let palette = Palette::current(ui);
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW), sense);
    response.widget_info(|| WidgetInfo::labeled(WidgetType::Button, true, name));
    if ui.is_rect_visible(rect) {
        if is_lit || response.hovered() || response.has_focus() {
            ui.painter().rect_filled(rect, 6, palette.raised);
        }
        ui.painter().text(rect.left_center() + vec2(15.0, 0.0), Align2::CENTER_CENTER, icon, fonts::icons(15.0), color);
        let aside = text::line(ui.painter(), aside, FontId::proportional(11.5), palette.muted, rect.width() * 0.4);
        let placed = Align2::RIGHT_CENTER.anchor_size(rect.right_center() - vec2(8.0, 0.0), aside.size());
        text::paint_line(
            ui.painter(),
            rect.with_min_x(rect.left() + 30.0).with_max_x(placed.left()),
            name,
            FontId::proportional(13.0),
            palette.text,
        );
        ui.painter().galley(placed.min, aside, palette.muted);
    }
    response
}

pub fn heading(ui: &mut Ui, words: &str) {
    ui.add_space(8.0);
    paragraph(ui, words, fonts::strong(12.5), Palette::current(ui).text);
}

pub fn quiet(ui: &mut Ui, words: &str) {
    paragraph(ui, words, FontId::proportional(11.5), Palette::current(ui).muted);
}

/// Text to be read letter by letter, such as a traceback or a command. Of a very long one, the end.
pub fn verbatim(ui: &mut Ui, words: &str, edge: Color32) {
    let palette = Palette::current(ui);
    let start = words.ceil_char_boundary(words.len().saturating_sub(20_000));
    egui::Frame::new().fill(palette.panel).stroke((1.0, edge)).corner_radius(6).inner_margin(8).show(ui, |ui| {
        ui.set_width(ui.available_width());
        let words = format!("{}{}", if start > 0 { "…" } else { "" }, words[start..].trim_end());
        ui.add(
            egui::Label::new(egui::RichText::new(words).font(FontId::monospace(11.0)).color(palette.text))
                .wrap()
                .selectable(true),
        );
    });
}

pub fn centred(ui: &mut Ui, room: Rect, title: &str, words: &str) {
    let (palette, area) =
        (Palette::current(ui), Rect::from_center_size(room.center(), vec2(room.width().min(380.0), 150.0)));
    let area = area.with_min_y(area.top().max(room.top()));
    let height = readout::paint_words(ui, area, title, fonts::strong(17.0), palette.text, Align::Center);
    readout::paint_words(
        ui,
        area.with_min_y(area.top() + height + 8.0),
        words,
        FontId::proportional(13.0),
        palette.muted,
        Align::Center,
    );
}

/// A live playhead glides, and so trails the newest firing by less than this many seconds.
const LIVE_LAG: f64 = 0.5;

/// How the run stands, with a dot in its colour.
pub fn standing(ui: &mut Ui, board: &GraphBoard, moment: &Moment) {
    let (palette, (mut words, mut level)) = (Palette::current(ui), look::standing(board));
    let is_live = board.run.phase == Phase::Running && moment.lag < LIVE_LAG;
    if !moment.is_latest && !is_live {
        (words, level) = ("Replay".into(), None);
    }
    let step = if board.run.phase == Phase::Running || !moment.is_latest {
        moment.step()
    } else {
        Some(board.run.step.into())
    };
    if let Some(step) = step.filter(|_| board.run.phase != Phase::Idle && board.problems.is_empty()) {
        words += &format!(", step {step}");
    }
    let color = level.map_or(palette.muted, |level| palette.level(level));
    let galley = text::line(
        ui.painter(),
        &words,
        fonts::figures(&FontId::proportional(12.5)),
        color,
        ui.available_width() - 20.0,
    );
    let (rect, response) = ui.allocate_exact_size(vec2(galley.size().x + 20.0, ROW), Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(WidgetType::Label, true, &words));
    ui.painter().circle_filled(rect.left_center() + vec2(10.0, 0.0), 3.5, palette.mark(color));
    ui.painter().galley(rect.left_center() + vec2(20.0, -galley.size().y / 2.0), galley, color);
}
