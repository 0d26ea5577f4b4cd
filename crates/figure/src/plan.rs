//! The view from above: paths, marks, numbers and the scale bar.

use canvas_export::{Sheet, markup::Paint};
use egui::{Color32, Pos2, Rect, Stroke, Vec2, pos2, vec2};
use glam::DVec3;

use crate::{
    Episode,
    badges::{self, Room},
    crop::Crop,
    ink::{self, MARK_RADIUS, PENS, Pen, REFERENCE},
    strip::Strip,
};

/// Corners nearer than this to the last, in points, would not show.
const FINEST: f32 = 0.25;
/// Of the panel's width.
const LONGEST_BAR: f64 = 0.24;
const MOST_ARROWS: f32 = 5.0;

/// Within the panel, whose corner is at (0, 0).
pub fn draw(sheet: &mut Sheet, episode: &Episode, strips: &[Strip], crop: &Crop, em: f32) -> String {
    let panel = Rect::from_min_size(Pos2::ZERO, crop.size);
    let (mut room, mut markup) = (Room::new(panel), String::new());
    let on_storey = |place: DVec3, mark: String| if episode.is_on_storey(place) { mark } else { ink::faint(&mark) };
    let goals: Vec<_> = episode.goals.iter().filter(|goal| panel.contains(crop.project(**goal))).collect();
    if let Some(radius) = ring_radius(episode, crop, em) {
        markup.extend(goals.iter().map(|goal| ink::goal_ring(crop.project(**goal), radius, em)));
    }
    let seen = || {
        let numbered = strips.iter().flat_map(|strip| strip.numbered().map(|one| (PENS[strip.walk].color, one)));
        numbered.filter_map(|(color, (number, one))| Some((number, color, crop.project(one.place?), one.sight)))
    };
    for (_, color, at, sight) in seen() {
        if let Some((ahead, half_angle)) = sight {
            markup += &ink::wedge(at, crop.direction(ahead), half_angle, color, em);
            room.add_line(&[at, at + crop.direction(ahead) * 1.1 * em]);
        }
    }
    markup += &lines(episode, crop, &mut room, em);

    // Numbers tell the direction of the other paths.
    let unnumbered =
        episode.walks.iter().enumerate().filter(|(index, _)| strips.iter().all(|strip| strip.walk != *index));
    for (index, walk) in unnumbered {
        let points = thinned(walk.positions.iter().map(|place| crop.project(*place)));
        let phase = (index + 1) as f32 / (episode.walks.len() + 1) as f32;
        markup.extend(arrows(&points, phase, em).into_iter().map(|(at, ahead)| PENS[index].arrowhead(at, ahead, em)));
    }

    let mut marks = String::new();
    for (_, color, at, _) in seen() {
        marks += &ink::circle(at, 0.22 * em, Paint(color, Stroke::new(0.06 * em, Color32::WHITE)));
        room.add_mark(at, 0.3 * em);
    }
    let starts = episode.starts.iter().map(|start| (*start, ink::start(crop.project(*start), em)));
    let goals = goals.into_iter().map(|goal| (*goal, ink::goal(crop.project(*goal), em)));
    let ends = episode
        .walks
        .iter()
        .zip(PENS)
        .map(|(walk, pen)| (walk.end(), ink::end(crop.project(walk.end()), pen.color, em)));
    // A path that ends on its goal must not hide the star.
    for (place, mark) in ends.chain(starts).chain(goals) {
        marks += &on_storey(place, mark);
        room.add_mark(crop.project(place), MARK_RADIUS * em);
    }
    let bar = scale_bar(sheet, crop, &mut room, em);
    let (radius, mut badges) = (Strip::badge_radius(strips, em), String::new());
    for (number, color, at, _) in seen() {
        let place = room.beside(at, radius);
        markup += &ink::stroked(&[at, place], Stroke::new(0.07 * em, color), "");
        badges += &ink::badge(sheet, number, place, radius, color);
    }
    markup + &marks + &bar + &badges + &if crop.holds_all { String::new() } else { ink::border(panel, em) }
}

/// In points, unless the goal's star would hide it.
pub fn ring_radius(episode: &Episode, crop: &Crop, em: f32) -> Option<f32> {
    let radius = episode.goal_radius.map(|metres| (metres / crop.metres_per_point) as f32);
    radius.filter(|radius| *radius > MARK_RADIUS * em && !episode.goals.is_empty())
}

/// The paths' halos lie under all their lines, so that one path shows through the dashes of another.
fn lines(episode: &Episode, crop: &Crop, room: &mut Room, em: f32) -> String {
    let reference = episode.reference.iter().map(|line| (&line.positions, REFERENCE));
    let walks = episode.walks.iter().zip(PENS).map(|(walk, pen)| (&walk.positions, pen));
    let mut trace = |all: Vec<(&Vec<DVec3>, Pen)>| {
        let [mut elsewhere, mut halos, mut lines] = [const { String::new() }; 3];
        for (positions, pen) in all {
            let mut start = 0_usize;
            for part in positions.chunk_by(|a, b| episode.is_on_storey(*a) == episode.is_on_storey(*b)) {
                let points = thinned(
                    positions[start.saturating_sub(1)..start + part.len()].iter().map(|place| crop.project(*place)),
                );
                start += part.len();
                room.add_line(&points);
                if episode.is_on_storey(part[0]) {
                    halos += &pen.halo(&points, em);
                    lines += &pen.line(&points, em);
                } else {
                    elsewhere += &ink::faint(&pen.line(&points, em));
                }
            }
        }
        elsewhere + &halos + &lines
    };
    trace(reference.collect()) + &trace(walks.collect())
}

/// Places on straight stretches, with their directions. `phase` keeps those of two lines apart.
fn arrows(points: &[Pos2], phase: f32, em: f32) -> Vec<(Pos2, Vec2)> {
    let spacing = (badges::length(points) / MOST_ARROWS).max(8.0 * em);
    let (mut found, mut next) = (Vec::new(), phase * spacing);
    for (index, five) in badges::resampled(points, 0.3 * em).windows(5).enumerate() {
        if index as f32 * 0.3 * em >= next && five[0].distance(five[4]) > 1.15 * em {
            found.push((five[2], (five[3] - five[1]).normalized()));
            next = index as f32 * 0.3 * em + spacing;
        }
    }
    found
}

fn thinned(points: impl Iterator<Item = Pos2>) -> Vec<Pos2> {
    let mut points: Vec<_> = points.collect();
    let last = points.pop();
    points.dedup_by(|next, kept| next.distance(*kept) < FINEST);
    points.extend(last);
    points
}

fn scale_bar(sheet: &mut Sheet, crop: &Crop, room: &mut Room, em: f32) -> String {
    let most = LONGEST_BAR * f64::from(crop.size.x) * crop.metres_per_point;
    let power = 10_f64.powf(most.log10().floor());
    let metres = [5.0, 2.0].map(|step| step * power).into_iter().find(|metres| *metres <= most).unwrap_or(power);
    let name = match metres {
        ..0.0099 => format!("{} mm", (metres * 1e5).round() / 100.0),
        ..0.99 => format!("{:.0} cm", metres * 100.0),
        ..999.0 => format!("{metres:.0} m"),
        _ => format!("{:.0} km", metres / 1000.0),
    };
    let (words, length) = (sheet.words("", &name, ink::TEXT, crop.size.x), (metres / crop.metres_per_point) as f32);
    let (pad, tick) = (0.4 * em, vec2(0.0, 0.22 * em));
    let place = room.corner_for(vec2(length + words.size.x + 3.0 * pad, words.size.y + 0.3 * pad), 0.55 * em);
    let (left, stroke) = (pos2(place.left() + pad, place.center().y), Stroke::new(0.1 * em, ink::TEXT));
    let right = left + vec2(length, 0.0);
    let strokes = [[left, right], [left - tick, left + tick], [right - tick, right + tick]];
    ink::rectangle(place, Color32::from_white_alpha(230), Stroke::NONE)
        + &String::from_iter(strokes.iter().map(|ends| ink::stroked(ends, stroke, "")))
        + &words.at(right + vec2(pad, -words.size.y / 2.0))
}
