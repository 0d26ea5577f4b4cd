//! Lines and areas, at a cost that depends on their width and not on their points.

use egui::{Color32, Mesh, Painter, Pos2, Rangef, Shape, Stroke, pos2};

use super::{
    frame::Frame,
    series::{Point, Series},
};

const WIDTH: f32 = 1.8;
/// A line that climbs and falls more than this for each point across is drawn as the band that it fills.
const BUSIEST: f32 = 14.0;

pub fn paint(painter: &Painter, frame: &Frame, series: &Series, color: Color32, fill: Option<f32>) {
    let runs = runs(frame, series);
    let travel: f32 = runs.iter().flat_map(|run| run.windows(2)).map(|pair| (pair[1].y - pair[0].y).abs()).sum();
    let points: usize = runs.iter().map(Vec::len).sum();
    let busy = travel > BUSIEST * frame.rect.width() && points as f32 > frame.rect.width() * 0.75;
    let base = frame.rect.y_range().clamp(frame.at([frame.x[0], 0.0]).y);
    let shade =
        |top: &[Pos2]| fill.map(|fill| painter.add(area(top, base, frame.rect.y_range(), color.gamma_multiply(fill))));
    for run in runs {
        if let [only] = run[..] {
            painter.circle_filled(only, 2.2, color);
        } else if busy {
            let band = band(frame, &run);
            let farthest = |span: &Rangef| if span.center() < base { span.min } else { span.max };
            shade(&band.iter().map(|(x, span)| pos2(*x, farthest(span))).collect::<Vec<_>>());
            painter.add(envelope(&band, color.gamma_multiply(0.85), 1.0 / painter.pixels_per_point()));
        } else {
            shade(&run);
            painter.add(Shape::line(run, Stroke::new(WIDTH, color)));
        }
    }
}

/// The unbroken stretches in sight. Of each column they keep the first, lowest, highest and last point.
fn runs(frame: &Frame, series: &Series) -> Vec<Vec<Pos2>> {
    let mut kept: Vec<Point> = series.crossing(frame.x[0]).into_iter().collect();
    for range in series.columns(frame.x, frame.rect.width()) {
        let points = &series.points[range.clone()];
        if points.len() <= 2 {
            kept.extend(points);
        } else {
            let peaks = series.extremes(range).map(|[a, b]| if a[0] <= b[0] { [a, b] } else { [b, a] });
            kept.extend([points[0]].into_iter().chain(peaks.into_iter().flatten()).chain([points[points.len() - 1]]));
        }
    }
    kept.extend(series.crossing(frame.x[1]));
    let on_screen = |run: &[Point]| {
        let mut run: Vec<_> = run.iter().map(|point| frame.at(*point)).collect();
        run.dedup_by(|next, last| next.distance_sq(*last) < 0.5);
        run
    };
    kept.split(|point| point[1].is_nan()).filter(|run| !run.is_empty()).map(on_screen).collect()
}

/// What a pen that follows `run` covers of each column.
fn band(frame: &Frame, run: &[Pos2]) -> Vec<(f32, Rangef)> {
    let left = frame.rect.left() + (run[0].x - frame.rect.left()).floor();
    let column = |x: f32| (x - left) as usize;
    let mut spans = vec![Rangef::NOTHING; column(run[run.len() - 1].x) + 1];
    for pair in run.windows(2) {
        let (a, b) = (pair[0], pair[1]);
        let mut entry = a.y;
        for (index, span) in spans.iter_mut().enumerate().take(column(b.x) + 1).skip(column(a.x)) {
            let edge = left + index as f32 + 1.0;
            let exit = if edge < b.x { egui::remap(edge, a.x..=b.x, a.y..=b.y) } else { b.y };
            *span = Rangef::new(span.min.min(entry).min(exit), span.max.max(entry).max(exit));
            entry = exit;
        }
    }
    // Each edge between two columns takes in both, so that a spike keeps some width.
    let edge = |index: usize| {
        let (a, b) = (spans[index.saturating_sub(1)], spans[index.min(spans.len() - 1)]);
        (left + index as f32, Rangef::new(a.min.min(b.min), a.max.max(b.max)).expand(0.4))
    };
    (0..=spans.len()).map(edge).collect()
}

fn envelope(band: &[(f32, Rangef)], color: Color32, pixel: f32) -> Mesh {
    let mut mesh = Mesh::default();
    for (index, &(x, span)) in (0..).zip(band) {
        let clear = Color32::TRANSPARENT;
        for (y, color) in [(span.min - pixel, clear), (span.min, color), (span.max, color), (span.max + pixel, clear)] {
            mesh.colored_vertex(pos2(x, y), color);
        }
        // Soft edges matter only where the band is as thin as a line.
        let strips = if span.span() < 6.0 { 0..3 } else { 1..2 };
        for corner in strips.filter(|_| index > 0).map(|strip| 4 * index + strip) {
            mesh.add_triangle(corner - 4, corner - 3, corner);
            mesh.add_triangle(corner - 3, corner, corner + 1);
        }
    }
    mesh
}

/// Fills between `top` and the level `base`, fading towards it.
fn area(top: &[Pos2], base: f32, within: Rangef, color: Color32) -> Mesh {
    let (mut mesh, reach) = (Mesh::default(), (base - within.min).max(within.max - base));
    let mut rib = |at: Pos2| {
        let corner = mesh.vertices.len() as u32;
        mesh.colored_vertex(at, color.gamma_multiply(0.15 + 0.85 * ((at.y - base).abs() / reach).min(1.0)));
        mesh.colored_vertex(pos2(at.x, base), color.gamma_multiply(0.15));
        if corner > 0 {
            mesh.add_triangle(corner - 2, corner - 1, corner);
            mesh.add_triangle(corner - 1, corner, corner + 1);
        }
    };
    rib(top[0]);
    for pair in top.windows(2) {
        if (pair[0].y - base) * (pair[1].y - base) < 0.0 {
            rib(pair[0].lerp(pair[1], (base - pair[0].y) / (pair[1].y - pair[0].y)));
        }
        rib(pair[1]);
    }
    mesh
}
