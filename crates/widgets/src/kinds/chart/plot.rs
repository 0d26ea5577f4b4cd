//! Every chart that has a horizontal axis.

use egui::{Color32, Rect, Sense, Ui, WidgetInfo, WidgetType, vec2};

use super::{
    Form,
    axis::{Axis, figure, widened},
    bars::{self, Bars},
    brief,
    frame::Frame,
    hover,
    legend::{self, Key, Legend},
    lines, note,
    scatter::Cloud,
    series::{Series, Span, span},
    sideways, tabulate,
    view::View,
};
use crate::{
    cards::{Content, Intent, Stage, Tabulation},
    fonts, text,
    theme::Palette,
};

#[derive(Default)]
pub struct Plot {
    pub form: Form,
    pub axis: Axis,
    pub series: Vec<Series>,
    pub keys: Vec<Key>,
    /// For x and for y.
    pub captions: [String; 2],
    /// The agent's bottom and top.
    pub limits: [Option<f64>; 2],
    /// From the first x to the last.
    pub reach: Span,
    /// The least distance between two xs.
    pub gap: f64,
    /// Between ticks: 1 if every x is a whole number.
    pub least_step: f64,
    /// Whether bars lie on their side, unless that is left to the room that their names have.
    pub sideways: Option<bool>,
    /// Each series is one value, and the axis names them.
    pub apart: bool,
    /// The axis is a world's time, and a click goes there.
    pub seeks: bool,
    /// Where a line marks the playhead, on a plot that goes on past it.
    pub cursor: Option<f64>,
    pub bars: Bars,
    /// For a scatter plot, one for each series.
    pub clouds: Vec<Cloud>,
}

/// What all of `items` are, if they are the same.
pub fn shared<T: PartialEq>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|first| items.all(|item| item == *first))
}

impl Plot {
    pub fn color(&self, palette: &Palette, index: usize) -> Color32 {
        super::color(palette, index, self.series[index].color)
    }

    pub fn unit(&self, shown: &[usize]) -> Option<&str> {
        shared(shown.iter().map(|index| brief(&self.series[*index].unit)))
    }

    fn lies_down(&self, width: f32) -> bool {
        matches!(self.form, Form::Bar | Form::StackedBar) && sideways::suits(self, width)
    }

    /// The axis with no zoom: the data, and room for the marks at its ends.
    fn whole(&self) -> Span {
        let [from, to] = self.reach;
        let margin = match self.form {
            Form::Histogram => 0.0,
            Form::Bar | Form::StackedBar => self.gap / 2.0,
            _ if from == to => self.gap / 2.0,
            Form::Sparkline => 0.0,
            _ if matches!(self.axis, Axis::Names(_)) => self.gap / 2.0,
            Form::Scatter => (to - from) * 0.03,
            _ => 0.0,
        };
        widened([from - margin, to + margin])
    }

    /// What the vertical axis must hold of lines and scattered points.
    fn values(&self, shown: &[usize], window: Span) -> Span {
        let points = shown.iter().map(|index| &self.series[*index]).flat_map(|one| {
            let ends = window.map(|x| one.crossing(x).filter(|_| self.form != Form::Scatter));
            one.extremes(one.within(window)).into_iter().flatten().chain(ends.into_iter().flatten())
        });
        span(points.map(|point| point[1]).chain((self.form == Form::Area).then_some(0.0)))
    }

    fn header(&self, ui: &mut Ui, stage: &mut Stage, legend: &mut Legend) {
        let palette = Palette::current(ui);
        if self.series.len() > 1 && !self.apart {
            let mixed = shared(self.series.iter().map(|one| brief(&one.unit))).is_none();
            legend.show(ui, stage, &self.keys, |index| {
                let (name, unit) = (&self.keys[index].0, brief(&self.series[index].unit));
                (
                    if mixed && !unit.is_empty() { format!("{name} ({unit})") } else { name.clone() },
                    self.color(palette, index),
                )
            });
        } else if let (Form::Sparkline, [one]) = (self.form, &self.series[..])
            && let Some(last) = one.points.last()
        {
            let words = figure(last[1], &one.unit);
            let galley = text::line(ui.painter(), &words, fonts::strong(13.0), palette.text, ui.available_width());
            let corner = stage.take_header(ui, galley.size().x).min;
            ui.painter().galley(corner, galley, palette.text);
        }
    }

    fn draw(&self, ui: &mut Ui, stage: &mut Stage, area: Rect, shown: &[usize], view: &mut View) {
        let (palette, response) =
            (Palette::current(ui), ui.interact(area, ui.id().with("plot"), Sense::click_and_drag()));
        response.widget_info(|| WidgetInfo::labeled(WidgetType::Image, true, "Chart"));
        let window = match self.form {
            Form::Sparkline => self.whole(),
            _ => view.steer(ui, &response, stage, self.whole(), self.gap * 2.0),
        };
        let bars = self.form.has_bars().then(|| self.bars.in_sight(self, shown, window, area.width()));
        let values = match &bars {
            Some(bars) => span(bars.iter().flat_map(|bar| bar.y)),
            None => self.values(shown, window),
        };
        let frame = Frame::paint(ui.painter(), palette, self, area, window, values, self.unit(shown).unwrap_or(""));
        view.across = Some(frame.rect.x_range());

        let overhang = if bars.is_some() { 0.0 } else { 4.0 };
        let painter = &ui.painter().with_clip_rect(frame.rect.expand2(vec2(overhang, overhang + 0.5)));
        let pointer = response.hover_pos().filter(|_| !response.dragged());
        let all_shown = || shown.iter().map(|index| (*index, &self.series[*index], self.color(palette, *index)));
        if let Some(bars) = &bars {
            let opacity = if self.form == Form::Histogram && shown.len() > 1 { 0.6 } else { 1.0 };
            bars::paint(painter, &frame, bars, |index| self.color(palette, index).gamma_multiply(opacity));
        } else if self.form == Form::Scatter {
            let crowd = all_shown().map(|(_, one, _)| one.within(window).len()).sum();
            all_shown().for_each(|(index, one, color)| self.clouds[index].paint(painter, &frame, one, color, crowd));
        } else {
            let fill = (self.form != Form::Line).then_some(if shown.len() > 1 { 0.25 } else { 0.35 });
            for (_, one, color) in all_shown() {
                lines::paint(painter, &frame, one, color, fill);
                let last = one.points.last().filter(|last| last[0] <= window[1] && !last[1].is_nan());
                last.filter(|_| pointer.is_none() && self.cursor.is_none())
                    .map(|last| painter.circle_filled(frame.at(*last), 3.0, color));
            }
        }
        if let Some(now) = self.cursor {
            painter.vline(frame.at([now, frame.y[0]]).x, frame.rect.y_range(), (1.0, palette.text));
        }
        if !view.reset_button(ui, frame.rect)
            && let Some(pointer) = pointer
        {
            hover::show(ui, painter, self, &frame, shown, pointer);
        }
        if let Some(pointer) = response.interact_pointer_pos().filter(|_| self.seeks && response.clicked()) {
            stage.state.intents.push(Intent::Seek(frame.x_at(pointer.x).min(self.reach[1]).max(0.0)));
        }
    }
}

impl Content for Plot {
    fn columns(&self) -> u32 {
        if self.form == Form::Sparkline { 3 } else { 6 }
    }

    fn height(&self, width: f32) -> Option<f32> {
        Some(match self.form {
            Form::Sparkline => 64.0,
            _ if self.lies_down(width) => sideways::height(self),
            _ => (width * 0.44).clamp(150.0, 250.0),
        })
    }

    fn printed_height(&self, width: f32) -> Option<f32> {
        let height = if self.lies_down(width) { sideways::whole_height(self) } else { self.height(width)? };
        Some(height + if self.apart { 0.0 } else { legend::printed_growth(self.keys.len(), width) })
    }

    fn show(&self, ui: &mut Ui, stage: &mut Stage) {
        stage.remember(ui.id(), |(legend, view): &mut (Legend, View), stage| {
            self.header(ui, stage, legend);
            let shown = if self.apart { (0..self.series.len()).collect() } else { legend.shown(&self.keys) };
            let area = ui.available_rect_before_wrap();
            if !self.seeks && self.series.iter().all(|one| one.extremes(0..one.points.len()).is_none()) {
                note(ui, area, "No data yet");
            } else if shown.is_empty() {
                note(ui, area, "Every series is hidden");
            } else if self.lies_down(area.width()) {
                sideways::show(ui, stage, self, area, &shown);
            } else {
                self.draw(ui, stage, area, &shown, view);
            }
        });
    }

    fn markdown(&self) -> String {
        self.tabulation().map_or("No data yet.".into(), |table| table.markdown())
    }

    fn tabulation(&self) -> Option<Tabulation> {
        tabulate::table(self)
    }
}
