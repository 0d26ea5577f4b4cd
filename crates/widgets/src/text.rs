//! Numbers, times and single lines of text.

use std::sync::Arc;

use egui::{
    Align2, Color32, FontId, Galley, Painter, Pos2, Rect, pos2,
    text::{LayoutJob, TextWrapping},
    vec2,
};

use crate::fonts;

/// 1204 reads "1,204".
pub fn grouped(count: usize) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", grouped(count / 1000), count % 1000) }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// With `decimals`, or else about four significant figures.
pub fn number(value: f64, decimals: Option<usize>) -> String {
    let size = value.abs();
    if value.is_nan() {
        return "–".into();
    } else if value.is_infinite() {
        return if value > 0.0 { "∞" } else { "−∞" }.into();
    }
    let text = match decimals {
        _ if size >= 1e9 => format!("{value:.3e}"),
        Some(decimals) => format!("{value:.*}", decimals.min(9)),
        None if value.fract() == 0.0 || size >= 1000.0 => format!("{:.0}", value),
        None if size < 1e-3 => format!("{value:.2e}"),
        None => {
            let fixed = format!("{value:.*}", (3.0 - size.log10().floor().max(0.0)) as usize);
            fixed.trim_end_matches('0').trim_end_matches('.').into()
        }
    };
    let rounds_to_zero = !text.contains(|digit| ('1'..='9').contains(&digit));
    text.replace('-', if rounds_to_zero { "" } else { "−" })
}

/// With its sign. Where the mean difference is `clear` of zero, it has the decimals that it takes to show that.
pub fn difference(value: f64, decimals: usize, clear: Option<f64>) -> String {
    let needed = clear.map_or(0, |mean| (-mean.abs().log10()).ceil() as usize);
    let words = number(value, Some(decimals.max(needed)));
    if value > 0.0 && words.contains(|digit| ('1'..='9').contains(&digit)) { format!("+{words}") } else { words }
}

/// A measured length, to the millimetre or finer.
pub fn length(metres: f64) -> String {
    match metres.abs() {
        ..0.1 => format!("{} mm", number(metres * 1e3, Some(1))),
        _ => format!("{} m", number(metres, Some(3))),
    }
}

/// Minutes, seconds and tenths, with hours when there are any.
pub fn clock(seconds: f64) -> String {
    let tenths = (seconds.max(0.0) * 10.0).round() as u64;
    let (minutes, rest) = (tenths / 600, format!("{:02}.{}", tenths / 10 % 60, tenths % 10));
    if minutes < 60 { format!("{minutes}:{rest}") } else { format!("{}:{:02}:{rest}", minutes / 60, minutes % 60) }
}

/// Seconds since 1970 on the local clock, with the date unless it is today's.
pub fn moment(seconds: i64) -> String {
    let now = jiff::Zoned::now();
    let then = jiff::Timestamp::from_second(seconds).unwrap_or_default().to_zoned(now.time_zone().clone());
    then.strftime(if then.date() == now.date() { "%H:%M:%S" } else { "%-d %b %Y, %H:%M" }).to_string()
}

/// "metrics/distance_to_goal" reads "Distance to goal".
pub fn caption(path: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or(path).replace('_', " ");
    let mut letters = name.chars();
    letters.next().map(|first| first.to_uppercase().chain(letters).collect()).unwrap_or_default()
}

/// As [`caption`], but the navigation metrics are written as papers write them.
pub fn metric_name(name: &str) -> String {
    let known = [("spl", "SPL"), ("soft_spl", "Soft SPL"), ("ndtw", "nDTW"), ("sdtw", "SDTW")];
    known.iter().find(|(own, _)| *own == name).map_or_else(|| caption(name), |(_, title)| (*title).into())
}

/// One line, ending in an ellipsis if it is wider than `width`.
pub fn line(painter: &Painter, text: &str, font: FontId, color: Color32, width: f32) -> Arc<Galley> {
    let mut job = LayoutJob::simple_singleline(text.chars().take(400).collect(), font, color);
    job.wrap = TextWrapping::truncate_at_width(width.max(0.0));
    painter.layout_job(job)
}

/// Paints [`line`] from the left of `rect`, centred in its height.
pub fn paint_line(painter: &Painter, rect: Rect, text: &str, font: FontId, color: Color32) -> Rect {
    let galley = line(painter, text, font, color, rect.width());
    let placed = Align2::LEFT_CENTER.anchor_size(rect.left_center(), galley.size());
    painter.galley(placed.min, galley, color);
    placed
}

/// Paints text whose digits all have one width, so that a changing figure holds still.
pub fn paint_figures(painter: &Painter, at: Pos2, anchor: Align2, text: &str, font: FontId, color: Color32) -> Rect {
    let digits = fonts::figures(&font);
    let layout = |letter: char| {
        painter.layout_no_wrap(letter.into(), if letter.is_ascii_digit() { &digits } else { &font }.clone(), color)
    };
    let digit = layout('0').size();
    let cells: Vec<_> = (text.chars().take(64))
        .map(|letter| (layout(letter), letter.is_ascii_digit()))
        .map(|(galley, is_digit)| (if is_digit { digit.x * 0.97 } else { galley.size().x }, galley))
        .collect();
    let rect = anchor.anchor_size(at, vec2(cells.iter().map(|(width, _)| width).sum(), digit.y));
    let mut left = rect.left();
    for (width, galley) in cells {
        painter.galley(pos2(left + (width - galley.size().x) / 2.0, rect.top()), galley, color);
        left += width;
    }
    rect
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_times_read_naturally() {
        let numbers = [0.0, -0.0, 12.0, 0.91, -1.23456, 99.999, 12345.6, 0.00001, 2e12, f64::INFINITY];
        let wanted = ["0", "0", "12", "0.91", "−1.235", "100", "12346", "1.00e−5", "2.000e12", "∞"];
        assert_eq!(numbers.map(|value| number(value, None)), wanted);
        assert_eq!([0.0, 59.96, 3725.25].map(clock), ["0:00.0", "1:00.0", "1:02:05.3"]);
    }
}
