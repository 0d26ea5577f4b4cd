//! Two agents' sections in two columns, each beside its like.

use canvas_digest::Glance;
use canvas_model::attribute;
use egui::{Align, CursorIcon, Layout, Rect, Sense, Ui, UiBuilder, WidgetInfo, WidgetType, vec2};

use super::{
    Inspected, Room, Section,
    look::{self, SMALL},
};
use crate::{cards::Stage, fonts, text, theme::Palette};

/// Between the columns.
const GUTTER: f32 = 24.0;
/// What led to the action comes first.
const SECTIONS: [Section; 8] = {
    use Section::*;
    [Span, Firings, Thinking, ToolCalls, Memories, Context, Overview, Flame]
};

/// Draws a row of two columns, as tall as the taller.
pub fn two_columns(
    ui: &mut Ui,
    name: impl std::hash::Hash + std::fmt::Debug + Copy,
    mut add: impl FnMut(&mut Ui, usize),
) {
    let room = ui.available_rect_before_wrap();
    let (width, mut bottom) = ((room.width() - GUTTER) / 2.0, room.top());
    for side in 0..2 {
        let corner = room.min + vec2(side as f32 * (width + GUTTER), 0.0);
        let place = UiBuilder::new().max_rect(Rect::from_min_size(corner, vec2(width, room.height().max(0.0))));
        let column = &mut ui.new_child(place.id(ui.id().with((name, side))).layout(Layout::top_down(Align::Min)));
        add(column, side);
        bottom = bottom.max(column.min_rect().bottom());
    }
    ui.painter().vline(room.center().x.round() - 0.5, room.top()..=bottom, (1.0, Palette::current(ui).border));
    look::strip(ui, bottom - room.top());
}

fn node<'a>(glance: &Glance<'a>, item: usize) -> Option<&'a str> {
    glance.entry(item).span.attributes.get(attribute::NODE)?.as_str()
}

/// In the present step, the firing of the same node as `item` of the other agent.
fn twin(other: &Glance, item: usize, own: &Glance) -> Option<usize> {
    let wanted = node(other, item)?;
    own.firings().iter().copied().find(|firing| node(own, *firing) == Some(wanted))
}

/// Of A's firings in the present step, the first whose twin gave something else.
fn first_difference(a: &Glance, b: &Glance) -> Option<usize> {
    let gave = |glance: &Glance, item: usize| glance.entry(item).span.attributes.get(attribute::OUTPUTS).cloned();
    // A graph may be very large, and this is asked at each frame.
    let mut firings =
        a.firings().iter().copied().take(200).filter(|_| a.beat.map(|own| own.moment) == b.beat.map(|own| own.moment));
    firings.find(|item| twin(a, *item, b).is_some_and(|twin| gave(a, *item) != gave(b, twin)))
}

/// `absences` say why an agent has no spans. To choose a firing opens it, and the other agent's of the same node.
pub fn side_by_side(ui: &mut Ui, stage: &mut Stage, both: [Inspected; 2], absences: [&str; 2]) {
    let (palette, glances) = (Palette::current(ui), both.map(|inspected| inspected.glance));
    let has_spans = glances.map(|glance| glance.is_some_and(|glance| !glance.digest.items.is_empty()));
    if has_spans.contains(&false) {
        heading(ui, "Thinking");
        two_columns(ui, "absences", |ui, side| {
            let words = if has_spans[side] { "" } else { absences[side] };
            ui.add(egui::Label::new(egui::RichText::new(words).font(look::BODY).color(palette.muted)).wrap());
            look::strip(ui, 10.0);
        });
    }
    let chosen = [0, 1].map(|side| {
        let (own, other) = (glances[side]?, glances[1 - side]);
        let firing = own.chosen.filter(|item| node(&own, *item).is_some());
        firing.or_else(|| twin(&other?, other?.chosen?, &own))
    });
    let at_playhead = [0, 1].map(|side| {
        let glance = glances[side].map(|own| match chosen[side] {
            Some(_) => Glance { chosen: None, round: own.rounds().last(), ..own },
            None => own,
        });
        // The camera's picture is shown above.
        Inspected { glance, sights: None, assistant: None }
    });
    let opened = [0, 1].map(|side| {
        let glance = glances[side].filter(|_| chosen[side].is_some()).map(|own| Glance { chosen: chosen[side], ..own });
        Inspected { glance, ..both[side] }
    });
    let is_call = at_playhead.iter().flat_map(|own| own.glance).all(|glance| glance.chosen.is_none());
    for section in SECTIONS {
        if section != Section::Firings {
            row(
                ui,
                stage,
                (if section == Section::Span && is_call { "Model call" } else { section.title() }, section),
                at_playhead,
            );
            continue;
        }
        let listed = [0, 1].map(|side| Inspected { glance: opened[side].glance.or(glances[side]), ..both[side] });
        let free = row(ui, stage, (section.title(), section), listed);
        if let (Some(free), [Some(a), Some(b)]) = (free, glances)
            && let Some(item) = first_difference(&a, &b)
        {
            let words = format!("First different output: {}", a.entry(item).title);
            let rest = look::paint_right(ui.painter(), free, &words, fonts::strong(11.5), palette.warning);
            let rect = free.with_min_x(rest.right());
            let link =
                ui.interact(rect, ui.id().with("difference"), Sense::CLICK).on_hover_cursor(CursorIcon::PointingHand);
            link.widget_info(|| WidgetInfo::labeled(WidgetType::Button, true, &words));
            link.clicked().then(|| look::choose(stage, &a, Some(item)));
        }
        let shown = row(ui, stage, ("The chosen firing", Section::Span), opened);
        stage.remember(ui.id(), |last: &mut [Option<usize>; 2], _| {
            let is_new = std::mem::replace(last, chosen) != chosen;
            shown.filter(|_| is_new).into_iter().for_each(|heading| ui.scroll_to_rect(heading, Some(Align::Center)));
        });
    }
}

/// Returns what is left of its row.
fn heading(ui: &mut Ui, title: &str) -> Rect {
    let (row, palette) = (look::strip(ui, 30.0), Palette::current(ui));
    ui.painter().hline(ui.clip_rect().x_range(), row.top(), (1.0, palette.border));
    row.with_min_x(look::say(ui, row, title, fonts::strong(11.5), palette.muted).right() + 12.0)
}

/// Returns what is left of the heading's row, unless neither agent has this section.
fn row(ui: &mut Ui, stage: &mut Stage, (title, section): (&str, Section), both: [Inspected; 2]) -> Option<Rect> {
    let has = both.each_ref().map(|inspected| section.tally(inspected).is_some());
    let free = has.contains(&true).then(|| heading(ui, title))?;
    let height = match section {
        Section::Flame => 176.0,
        Section::Firings => 480.0,
        _ => 280.0,
    };
    two_columns(ui, title, |ui, side| {
        if has[side] {
            section.show(ui, stage, &both[side], Room { height, is_its_own: false, takes_wheel: false });
        } else {
            let (row, muted) = (look::strip(ui, 22.0), Palette::current(ui).muted);
            text::paint_line(ui.painter(), row, "None", SMALL, muted);
        }
        look::strip(ui, 8.0);
    });
    Some(free)
}
