//! Nodes and containers.

use canvas_graph::{
    Wire,
    board::Phase,
    layout::{HEADER_HEIGHT, ROW_HEIGHT},
};
use egui::{
    Align, Align2, Color32, CornerRadius, FontId, Pos2, Rect, Sense, Shape, Stroke, StrokeKind, Vec2, WidgetInfo,
    WidgetType, pos2, text::LayoutJob, vec2,
};
use egui_phosphor::regular as icon;

use super::{Detail, Picture, stands_for};
use crate::{
    fonts,
    kinds::graph::{
        entries,
        look::{self, Hue},
        plan::{Block, Role, Side},
        values,
    },
    text,
};

const RADIUS: f32 = 9.0;
const PORT_RADIUS: f32 = 4.4;
const INSET: f32 = 13.0;

impl Picture<'_> {
    pub(super) fn block(&self, at: usize) {
        let (block, rect, zoom, palette) = (&self.plan.blocks[at], self.rect(at), self.view.zoom, self.palette);
        let (hue, glow) = (block.badge.hue.color(self.ui), self.glow(at));
        let is_next = self.run.phase == Phase::Paused && self.moment.is_latest;
        let is_next = is_next && self.run.next.as_deref().is_some_and(|next| stands_for(block, next));
        let alarm = self.failure(at).map(|_| palette.bad).or(is_next.then_some(palette.warning_fill));
        let leak = block.leaks.then(|| self.tint(palette.warning_fill, 0.65));
        let ring = alarm.or(self.is_chosen(at).then_some(palette.accent)).or(leak);
        let fill = match (&block.role, self.detail) {
            (Role::Note(_), _) => self.tint(palette.warning_fill, 0.1),
            (_, Detail::All) => palette.card,
            _ => self.tint(hue, if self.detail == Detail::Title { 0.28 } else { 0.45 }).lerp_to_gamma(hue, 0.3 * glow),
        };
        if self.detail == Detail::Shape {
            let flagged =
                (!block.problems.is_empty() && block.role != Role::Placeholder).then_some(palette.warning_fill);
            self.painter.add(flat(rect, ring.or(flagged).unwrap_or(fill)));
            return;
        }
        let (radius, hairline) = (RADIUS * zoom, if self.is_printed { zoom } else { zoom.max(1.0).round() });
        let edge =
            palette.border.lerp_to_gamma(palette.muted, if self.emphases.hovered == Some(at) { 0.6 } else { 0.2 });
        if block.role == Role::Composite {
            let behind = rect.translate(Vec2::splat(5.0 * zoom));
            self.painter.rect(behind, radius, palette.panel, (hairline, edge), StrokeKind::Inside);
        }
        if let Some(halo) = alarm.or((glow > 0.0).then(|| palette.good.gamma_multiply(glow))) {
            self.painter.rect_stroke(
                rect,
                radius,
                (5.0 * zoom.clamp(0.6, 1.2), halo.gamma_multiply(0.25)),
                StrokeKind::Outside,
            );
        }
        self.painter.rect_filled(rect, radius, fill);
        if self.detail == Detail::All {
            self.header(at, rect, self.tint(hue, 0.16 + 0.16 * glow));
        }
        match ring {
            Some(color) => _ = self.painter.rect_stroke(rect, radius, (2.0 * hairline, color), StrokeKind::Middle),
            None if matches!(block.role, Role::Placeholder | Role::Container(_)) => {
                self.dashed_outline(rect, Stroke::new(hairline, hue.gamma_multiply(0.8)));
            }
            // An outline is most of a node's triangles, and from afar its tint sets it off.
            None if self.detail == Detail::Title && self.emphases.hovered != Some(at) && glow == 0.0 => {}
            None => {
                _ = self.painter.rect_stroke(
                    rect,
                    radius,
                    (hairline, edge.lerp_to_gamma(palette.good, glow)),
                    StrokeKind::Inside,
                )
            }
        }
        if block.breakpoint {
            self.painter.circle(
                rect.min + Vec2::splat(2.0 * zoom),
                (5.5 * zoom).max(3.5),
                palette.bad,
                (1.5, palette.ground),
            );
        }
        self.announce(rect.with_max_y(rect.top() + HEADER_HEIGHT as f32 * zoom), || format!("Node {}", block.title));
        if self.detail == Detail::Title {
            return self.large_title(block, rect);
        }
        match &block.role {
            Role::Note(words) => self.note(words, rect),
            Role::Container(states) => self.states(at, states),
            _ => self.sockets(at, rect),
        }
    }

    /// Gives screen readers what is drawn.
    pub(super) fn announce(&self, rect: Rect, words: impl Fn() -> String) {
        if self.ui.ctx().accesskit_node_builder(self.ui.unique_id(), |_| ()).is_some() {
            let id = self.ui.id().with((words(), rect.min.x.to_bits(), rect.min.y.to_bits()));
            self.ui
                .interact(rect, id, Sense::hover())
                .widget_info(|| WidgetInfo::labeled(WidgetType::Other, true, words()));
        }
    }

    fn dashed_outline(&self, rect: Rect, stroke: Stroke) {
        let (mut path, zoom) = (Vec::new(), self.view.zoom);
        egui::epaint::tessellator::path::rounded_rectangle(&mut path, rect, (RADIUS * zoom).into());
        path.extend(path.first().copied());
        self.painter.extend(Shape::dashed_line(&path, stroke, (6.0 * zoom).max(5.0), (4.0 * zoom).max(4.0)));
    }

    fn header(&self, at: usize, rect: Rect, fill: Color32) {
        let (block, zoom, palette) = (&self.plan.blocks[at], self.view.zoom, self.palette);
        let head = rect.with_max_y(rect.top() + (HEADER_HEIGHT as f32 - 3.0) * zoom);
        if !matches!(block.role, Role::Note(_)) {
            self.painter.rect_filled(head, CornerRadius { sw: 0, se: 0, ..(RADIUS * zoom).into() }, fill);
        }
        let symbol = |at: Pos2, anchor, symbol, color| {
            self.painter.text(at, anchor, symbol, fonts::icons(self.text_size(15.0)), color)
        };
        let mut row = head.shrink2(vec2(10.0 * zoom, 0.0));
        row.min.x = symbol(row.left_center(), Align2::LEFT_CENTER, block.badge.icon, block.badge.hue.color(self.ui))
            .right()
            + 7.0 * zoom;
        if !block.problems.is_empty() {
            row.max.x =
                symbol(row.right_center(), Align2::RIGHT_CENTER, icon::WARNING, palette.warning).left() - 4.0 * zoom;
        } else if let Some(activity) =
            self.activities[at].as_ref().filter(|activity| activity.count > 0 || activity.span.end.is_none())
        {
            let words = if activity.span.end.is_none() { "working…".into() } else { format!("×{}", activity.count) };
            let font = fonts::figures(&FontId::proportional(self.text_size(11.0)));
            row.max.x = self.painter.text(row.right_center(), Align2::RIGHT_CENTER, words, font, palette.muted).left()
                - 4.0 * zoom;
        }
        let title = fonts::strong(self.text_size(if block.role == Role::Placeholder { 12.0 } else { 13.0 }));
        if block.role != Role::Placeholder {
            text::paint_line(&self.painter, row, &block.title, title, palette.text);
            return;
        }
        let (upper, lower) = row.shrink2(vec2(0.0, 3.0 * zoom)).split_top_bottom_at_fraction(0.56);
        text::paint_line(&self.painter, upper, &block.title, title, palette.text);
        let missing = if block.title == block.node_type { "Not installed" } else { &block.node_type };
        text::paint_line(&self.painter, lower, missing, FontId::proportional(self.text_size(9.5)), palette.muted);
    }

    /// From afar, the title grows to fill its node.
    fn large_title(&self, block: &Block, rect: Rect) {
        let is_flagged = !block.problems.is_empty() && block.role != Role::Placeholder;
        let size = self.text_size(22.0).min(12.0 / self.ui.pixels_per_point().min(1.0));
        let color = if is_flagged { self.palette.warning } else { self.palette.text };
        let mut job =
            LayoutJob::simple(block.title.chars().take(60).collect(), fonts::strong(size), color, rect.width() * 0.94);
        (job.halign, job.wrap.max_rows) = (Align::Center, ((rect.height() / size / 1.25) as usize).clamp(1, 3));
        let galley = self.painter.layout_job(job);
        self.painter.galley(rect.center() - vec2(0.0, galley.size().y / 2.0), galley, color);
    }

    fn note(&self, words: &str, rect: Rect) {
        let (zoom, color) = (self.view.zoom, self.palette.text);
        let body = rect.with_min_y(rect.top() + (HEADER_HEIGHT as f32 - 2.0) * zoom).shrink2(vec2(12.0 * zoom, 0.0));
        let plain =
            words.lines().map(|line| line.trim_start_matches('#').trim_start().replace("**", "").replace('`', ""));
        let plain: String = Vec::from_iter(plain.take(40)).join("\n").chars().take(2000).collect();
        let mut job = LayoutJob::simple(plain, FontId::proportional(self.text_size(12.5)), color, body.width());
        job.wrap.max_rows = ((body.height() - 4.0 * zoom) / (1.25 * self.text_size(12.5))) as usize;
        self.painter.galley(body.min, self.painter.layout_job(job), color);
    }

    fn states(&self, at: usize, states: &[(String, &str)]) {
        let (block, zoom, font) = (&self.plan.blocks[at], self.view.zoom, FontId::proportional(self.text_size(12.0)));
        let row = |index| {
            let left = self.place(at, block.anchor(Side::In, index));
            Rect::from_x_y_ranges(self.rect(at).x_range().shrink(INSET * zoom), left.y..=left.y)
        };
        if states.is_empty() {
            text::paint_line(&self.painter, row(0), "No states yet", font.clone(), self.palette.muted);
        }
        for (index, (name, reducer)) in states
            .iter()
            .enumerate()
            .filter(|(index, _)| self.painter.clip_rect().expand(20.0 * zoom).intersects(row(*index)))
        {
            let (row, value) = (row(index), self.moment.state(&block.flat, name).map(values::brief));
            let name = text::paint_line(
                &self.painter,
                row.with_max_x(row.center().x + 24.0 * zoom),
                name,
                font.clone(),
                self.palette.text,
            );
            let color = if value.is_some() { Hue::Violet.color(self.ui) } else { self.palette.muted };
            let value = text::line(
                &self.painter,
                value.as_deref().unwrap_or(reducer),
                font.clone(),
                color,
                row.right() - name.right() - 8.0 * zoom,
            );
            self.painter.galley(Align2::RIGHT_CENTER.anchor_size(row.right_center(), value.size()).min, value, color);
        }
        let (handle, violet) = (self.place(at, block.handle()), Hue::Violet.color(self.ui));
        look::paint_port(&self.painter, handle, 5.5 * zoom, Wire::ANY, violet, violet);
        self.announce(Rect::from_pos(handle).expand(4.0), || format!("Grant {}", block.title));
    }

    fn sockets(&self, at: usize, rect: Rect) {
        let (block, zoom, palette) = (&self.plan.blocks[at], self.view.zoom, self.palette);
        let font = FontId::proportional(self.text_size(12.0));
        let is_dimmed = |side, port| {
            self.emphases.seeking.is_some_and(|(from, far, sought)| {
                from == at || side != sought || entries::fit(port, side, far).is_none()
            })
        };
        let reach = self.painter.clip_rect().y_range().expand(ROW_HEIGHT as f32 * zoom);
        for (side, anchor, inwards, word) in
            [(Side::In, Align2::LEFT_CENTER, 1.0, "Input"), (Side::Out, Align2::RIGHT_CENTER, -1.0, "Output")]
        {
            for (row, socket) in block.sockets(side).iter().enumerate() {
                let point = self.place(at, block.anchor(side, row));
                if !reach.contains(point.y) {
                    continue;
                }
                let fade = |color: Color32| if is_dimmed(side, &socket.port) { self.tint(color, 0.25) } else { color };
                let color = fade(Hue::of_wire(socket.port.wire).color(self.ui));
                let fill = if socket.is_wired { color } else { palette.card };
                look::paint_port(&self.painter, point, PORT_RADIUS * zoom, socket.port.wire, color, fill);
                let is_wrong = side == Side::In
                    && block.problems.iter().any(|(port, _)| port.as_deref() == Some(&socket.port.name));
                let ink = fade(match () {
                    () if is_wrong || socket.port.privileged => palette.warning,
                    () if socket.is_wired || socket.port.required => palette.text,
                    () => palette.muted,
                });
                let facing = block.sockets(if side == Side::In { Side::Out } else { Side::In }).get(row);
                let share = facing.map_or(1.0, |other| {
                    (socket.label.len() + 1) as f32 / (socket.label.len() + other.label.len() + 2) as f32
                });
                let label = text::line(
                    &self.painter,
                    &socket.label,
                    font.clone(),
                    ink,
                    (rect.width() - 2.0 * INSET * zoom) * share,
                );
                let placed = anchor.anchor_size(point + vec2(inwards * INSET * zoom, 0.0), label.size());
                self.painter.galley(placed.min, label, ink);
                if socket.port.privileged {
                    let beside = pos2(placed.left() - 4.0 * zoom, point.y);
                    self.painter.text(
                        beside,
                        Align2::RIGHT_CENTER,
                        icon::CROWN_SIMPLE,
                        fonts::icons(self.text_size(12.0)),
                        ink,
                    );
                }
                let truth = if socket.port.privileged { ", privileged" } else { "" };
                self.announce(Rect::from_pos(point).expand(4.0), || {
                    format!("{word} {} of {}{truth}", socket.label, block.title)
                });
            }
        }
        if block.grows && self.emphases.is_editable {
            let point = self.place(at, block.anchor(Side::In, block.inputs.len()));
            let is_sought = self.emphases.seeking.is_some_and(|(from, _, side)| from != at && side == Side::In);
            let ink = if is_sought { palette.text } else { self.tint(palette.muted, 0.75) };
            self.painter.circle(point, 6.0 * zoom, palette.card, (zoom.max(1.0), ink));
            self.painter.text(point, Align2::CENTER_CENTER, icon::PLUS, fonts::icons(self.text_size(9.0)), ink);
            self.painter.text(point + vec2(INSET * zoom, 0.0), Align2::LEFT_CENTER, "new", font, ink);
            self.announce(Rect::from_pos(point).expand(4.0), || format!("New input of {}", block.title));
        }
    }

    /// Below a node that has failed. It stays readable from afar.
    pub(super) fn cause(&self, at: usize) {
        let Some(cause) = self.failure(at) else { return };
        let (rect, scale) = (self.rect(at), if self.is_printed { self.view.zoom } else { self.view.zoom.max(0.9) });
        // A traceback ends with what went wrong.
        let cause =
            if cause.starts_with("Traceback") { cause.trim_end().lines().last().unwrap_or(cause) } else { cause };
        let words = if cause.is_empty() { "It failed".into() } else { cause.chars().take(400).collect() };
        let font = FontId::proportional((12.0 * scale * 4.0).ceil() / 4.0);
        let mut job = LayoutJob::simple(words, font, self.palette.text, rect.width().max(260.0 * scale));
        job.wrap.max_rows = 4;
        let galley = self.painter.layout_job(job);
        let note = Rect::from_min_size(rect.left_bottom() + vec2(8.0, 14.0) * scale, galley.size());
        let edge = (scale.min(1.0), self.palette.bad);
        self.painter.rect(
            note.expand2(vec2(8.0, 6.0) * scale),
            6.0 * scale,
            self.tint(self.palette.bad, 0.18),
            edge,
            StrokeKind::Inside,
        );
        self.announce(note, || format!("{} failed: {}", self.plan.blocks[at].title, galley.text()));
        self.painter.galley(note.min, galley, self.palette.text);
    }
}

/// Two triangles, where a smoothed rectangle has ten.
fn flat(rect: Rect, color: Color32) -> egui::Mesh {
    let mut mesh = egui::Mesh::default();
    mesh.add_colored_rect(Rect::from_min_size(rect.min, rect.size().max(Vec2::splat(1.5))), color);
    mesh
}
