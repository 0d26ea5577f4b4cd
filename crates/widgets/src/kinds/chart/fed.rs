//! A chart of a world's scalar layers, up to the playhead or whole.

use egui::Ui;
use serde_json::Value;

use super::{Form, axis::Axis, legend, plot::Plot, reading, scatter::Cloud, series::Series, source};
use crate::{
    cards::{Content, FeedData, Mark, Reader, Stage},
    text,
    theme::Palette,
};

/// The plot has no series: they come with each drawing.
pub struct Fed {
    plot: Plot,
    is_whole: bool,
}

impl Fed {
    pub fn read(form: Form, data: &Value, reader: &mut Reader) -> Self {
        let suits = matches!(form, Form::Line | Form::Area | Form::Scatter | Form::Sparkline);
        if !suits {
            reader.warn("A chart of layers is a line, area, scatter or sparkline, so this one is a line".into());
        }
        Self {
            plot: reading::blank(if suits { form } else { Form::Line }, data, reader),
            is_whole: data["whole"] == true,
        }
    }
}

impl Content for Fed {
    fn columns(&self) -> u32 {
        self.plot.columns()
    }

    fn height(&self, width: f32) -> Option<f32> {
        self.plot.height(width)
    }

    fn show(&self, ui: &mut Ui, stage: &mut Stage) {
        let (mut series, mut end) = (Vec::new(), 1.0_f64);
        for feed in stage.feeds {
            let FeedData::Series { points, until } = &feed.data else {
                let problem = format!("A chart needs scalar layers, and {:?} is not one", feed.path);
                ui.colored_label(Palette::current(ui).warning, problem);
                return;
            };
            let drawable = points.iter().filter(|point| point.iter().all(|number| number.abs() <= source::LARGEST));
            series.push(Series::new(text::caption(feed.path), feed.unit.into(), drawable.copied().collect()));
            end = end.max(*until);
        }
        let plot = Plot {
            form: self.plot.form,
            axis: Axis::Numbers("s".into()),
            keys: legend::keys(series.iter().map(|one| &one.name)),
            captions: self.plot.captions.clone(),
            limits: self.plot.limits,
            reach: [0.0, end.min(source::LARGEST)],
            gap: 0.01,
            seeks: !series.is_empty(),
            cursor: stage.playhead.filter(|_| self.is_whole),
            clouds: series.iter().filter(|_| self.plot.form == Form::Scatter).map(Cloud::new).collect(),
            series,
            ..Default::default()
        };
        plot.show(ui, stage);
    }

    fn marks(&self) -> Option<Mark> {
        self.is_whole.then_some(Mark::Cursor)
    }

    fn markdown(&self) -> String {
        "A chart of a world's layers.".into()
    }
}
