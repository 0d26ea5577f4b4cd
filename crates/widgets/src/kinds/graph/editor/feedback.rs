//! The graph with what the pointer is doing to it: what is chosen, dragged, offered or refused.

use std::time::Duration;

use egui::{Align2, CursorIcon, Pos2, Rect, Stroke, StrokeKind, Ui, vec2};

use super::{Editor, End, Gesture, Hit, Popup, sentence};
use crate::{
    cards::Stage,
    fonts,
    kinds::graph::{
        look::{self, Hue},
        paint::{Emphases, Picture, curve::Curve},
        panels::parts::Tip,
        plan::{Role, Side},
        replay::Moment,
        values,
    },
    theme::Palette,
};

/// A tip would hide the ports that the pointer is on its way to.
const TIP_SECONDS: f64 = 0.4;

impl Editor {
    pub(super) fn paint(&self, ui: &Ui, moment: &Moment, stage: &mut Stage) {
        let (plan, palette) = (&*self.document.plan, Palette::current(ui));
        let (loose, lifted) = match (&self.gesture, &self.popup) {
            (Gesture::Wire { from, lifted }, _) => (self.pointer.map(|at| (from, at)), lifted.line(plan)),
            (_, Some(Popup::Finder { at, wire: Some(from), .. })) => (Some((from, *at)), None),
            _ => (None, None),
        };
        let looks = self.popup.is_none()
            && matches!(
                self.gesture,
                Gesture::None | Gesture::Pressed { .. } | Gesture::Wire { .. } | Gesture::Grant(_)
            );
        let hit = self
            .pointer
            .filter(|_| looks)
            .map(|at| self.hit(at, loose.map(|(from, _)| from.sought())))
            .unwrap_or_default();
        let far = loose.map(|(from, _)| self.port_of(from));
        let mut chosen = vec![false; plan.blocks.len()];
        self.chosen.iter().filter_map(|id| plan.find(id)).for_each(|at| chosen[at] = true);
        let emphases = Emphases {
            chosen,
            shift: self.shift().unwrap_or_default(),
            hovered: hit.block().and_then(|id| plan.find(id)),
            marked_lines: [self.chosen_line.line(plan), hit.line(plan).filter(|_| loose.is_none())],
            marked_grant: self.chosen_line.grant(plan).or(hit.grant(plan)),
            lifted,
            seeking: loose
                .zip(far.as_ref())
                .and_then(|((from, _), far)| Some((plan.find(&from.node)?, far, from.sought()))),
            hides_grants: self.hides_grants,
            is_editable: !self.board().read_only,
        };
        let picture = Picture::new(ui, self.room(), plan, self.view, (moment, &self.board().run), &emphases);
        picture.paint_grid();
        picture.paint(stage);

        let painter = ui.painter_at(self.room());
        loose.into_iter().for_each(|(from, at)| _ = self.paint_loose_wire(ui, from, at, &hit));
        let cursor = match (&self.gesture, self.pointer) {
            (Gesture::Box { from, .. }, Some(at)) => {
                let (area, fill) =
                    (Rect::from_two_pos(self.view.point(*from), at), palette.accent.gamma_multiply(0.08));
                painter.rect(area, 2, fill, (1.0, palette.accent), StrokeKind::Inside);
                CursorIcon::Crosshair
            }
            (Gesture::Grant(container), Some(at)) => {
                let node = hit.block().and_then(|id| plan.block(id)).filter(|block| !block.is_container());
                let from = plan.block(container).map_or(at, |block| self.view.point(block.handle()));
                let curve = Curve::grant(
                    from,
                    node.map_or(Rect::from_pos(at), |node| self.view.rect(node.rect)),
                    self.view.zoom,
                );
                curve.paint_dashed(&painter, Stroke::new(2.0, Hue::Violet.color(ui)), 6.0);
                CursorIcon::Crosshair
            }
            (Gesture::Pan | Gesture::Move { .. } | Gesture::Carry(..), _) => CursorIcon::Grabbing,
            (Gesture::None, Some(at)) => {
                match (self.explain(&hit, at, moment), self.stirred + TIP_SECONDS - self.now) {
                    (Some(_), wait) if wait > 0.0 => stage.draw_again_in(Duration::from_secs_f64(wait + 0.02)),
                    (Some((anchor, tip)), _) => tip.show(ui, anchor, Some(stage)),
                    (None, _) => {}
                }
                if matches!(hit, Hit::Port(_) | Hit::Handle(_)) { CursorIcon::Crosshair } else { return }
            }
            _ => return,
        };
        ui.ctx().set_cursor_icon(cursor);
    }

    /// It snaps to a port that would take it, and says why one would not.
    fn paint_loose_wire(&self, ui: &Ui, from: &End, at: Pos2, hit: &Hit) -> Option<()> {
        let (plan, palette, wire) = (&self.document.plan, Palette::current(ui), self.port_of(from).wire);
        let place =
            |end: &End| end.pin(plan).map(|(block, row)| self.view.point(plan.blocks[block].anchor(end.side, row)));
        let is_back =
            |to: &End| matches!(&self.gesture, Gesture::Wire { lifted: Hit::Wire([_, held]), .. } if held == to);
        let tried = |to: End| if is_back(&to) { Ok(to) } else { self.connection(from, &to).map(|_| to) };
        let (tip, color) = match self.landing(from, hit).map(|landing| landing.and_then(tried)) {
            Some(Ok(to)) => (place(&to)?, Hue::of_wire(wire).color(ui)),
            Some(Err(cause)) => {
                let tip = Tip { title: &sentence(&cause), color: Some(palette.bad), ..Tip::default() };
                tip.show(ui, Rect::from_pos(at).expand(12.0), None);
                (at, palette.bad)
            }
            None => (at, Hue::of_wire(wire).color(ui)),
        };
        let (painter, zoom) = (ui.painter_at(self.room()), self.view.zoom);
        let (output, input) = if from.side == Side::Out { (place(from)?, tip) } else { (tip, place(from)?) };
        Curve::wire(output, input, zoom).paint(&painter, Stroke::new((2.2 * zoom).max(1.5), color));
        look::paint_port(&painter, tip, 5.5 * zoom.max(0.7), wire, color, color);
        Some(())
    }

    fn explain<'a>(&'a self, hit: &Hit, at: Pos2, moment: &Moment<'a>) -> Option<(Rect, Tip<'a>)> {
        let (plan, near) = (&*self.document.plan, Rect::from_pos(at).expand(12.0));
        let block = hit.block().and_then(|id| plan.block(id));
        let tip = match hit {
            Hit::Port(End { port: None, .. }) => {
                Tip { title: "Drop any wire here to make a port for it", ..Tip::default() }
            }
            Hit::Handle(_) => Tip { title: "Drag to a node to let it read and write these states", ..Tip::default() },
            Hit::Port(end) | Hit::Wire([end, _]) => {
                let (block, socket) = (plan.block(&end.node)?, end.socket(plan)?);
                let value = moment.output(block, socket).filter(|_| end.side == Side::Out);
                let problems = block
                    .problems
                    .iter()
                    .filter(|(port, _)| end.side == Side::In && port.as_deref() == Some(&socket.port.name));
                let truth =
                    socket.port.privileged.then(|| "Privileged: it comes from the simulator's ground truth.".into());
                let lines = [socket.port.about.clone()]
                    .into_iter()
                    .chain(truth)
                    .chain(problems.map(|(_, message)| sentence(message)));
                let need = match end.side {
                    Side::In if socket.port.required => ", required",
                    Side::In => ", optional",
                    Side::Out => "",
                };
                Tip {
                    title: &socket.label,
                    aside: format!("{}{need}", socket.port.wire),
                    lines: lines.chain(value.map(values::full)).collect(),
                    thumbnail: value.and_then(values::Thumbnail::of),
                    color: None,
                }
            }
            Hit::Block(_) => {
                let block = block?;
                let is_on_head =
                    at.y < self.view.point(block.rect.min + vec2(0.0, canvas_graph::layout::HEADER_HEIGHT as f32)).y;
                let is_wanted = is_on_head
                    && (!block.problems.is_empty() || block.role == Role::Placeholder)
                    && !self.chosen.contains(&block.id);
                let line = |(port, message): &(Option<String>, String)| {
                    port.as_ref().map_or(sentence(message), |port| format!("{port}: {message}"))
                };
                is_wanted.then(|| Tip {
                    title: &block.title,
                    lines: block.problems.iter().take(6).map(line).collect(),
                    ..Tip::default()
                })?
            }
            _ => return None,
        };
        Some((near, tip))
    }

    /// What is being dragged out of the catalogue.
    pub(super) fn paint_carried(&self, ui: &Ui) {
        let (Gesture::Carry(entry, from), Some(at)) = (&self.gesture, self.pointer) else { return };
        if from.distance(at) > 4.0 {
            let (palette, hue) = (Palette::current(ui), entry.badge.hue.color(ui));
            let rect = Rect::from_min_size(at - vec2(24.0, 16.0), vec2(canvas_graph::layout::NODE_WIDTH as f32, 33.0));
            ui.painter().rect(
                rect,
                9,
                palette.card.lerp_to_gamma(hue, 0.16),
                (1.5, palette.accent),
                StrokeKind::Inside,
            );
            ui.painter().text(
                rect.left_center() + vec2(10.0, 0.0),
                Align2::LEFT_CENTER,
                entry.badge.icon,
                fonts::icons(15.0),
                hue,
            );
            crate::text::paint_line(
                ui.painter(),
                rect.with_min_x(rect.left() + 32.0),
                &entry.title,
                fonts::strong(13.0),
                palette.text,
            );
        }
    }
}
