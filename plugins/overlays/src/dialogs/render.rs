use egui::Ui;

use super::{Desk, Dialog, decision, head};
use crate::{
    actions::Action,
    controls::{choice, fact, property, tick_box},
    rendering::{Order, Product},
};

const PRODUCTS: [(Product, &str); 4] = [
    (Product::Picture, "Picture"),
    (Product::WorldVideo, "Video of an episode"),
    (Product::TourVideo, "Video of the tour"),
    (Product::Figure, "Figure"),
];
/// Videos take the first four.
const SIZES: [[u32; 2]; 6] = [[854, 480], [1280, 720], [1920, 1080], [3840, 2160], [7680, 4320], [15360, 8640]];

pub(super) fn order(product: Product) -> Order {
    Order { product, format: product.formats()[0], size: SIZES[2], is_transparent: false, view: "fit", inches: 6.9 }
}

impl Dialog for Order {
    fn width(&self) -> f32 {
        440.0
    }

    fn show(&mut self, ui: &mut Ui, desk: &mut Desk) -> bool {
        head(ui, "Make a picture, a video or a figure");
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            for (product, name) in PRODUCTS {
                ui.selectable_label(self.product == product, name).clicked().then(|| *self = order(product));
            }
        });
        let job = self.job(desk.shell);
        match &job {
            Ok((_, subject)) => fact(ui, "Of", subject),
            Err(lack) => _ = ui.weak(*lack),
        }
        let formats: Vec<_> = self.product.formats().iter().map(|format| (*format, format.0.into())).collect();
        (formats.len() > 1).then(|| choice(ui, "Format", &mut self.format, &formats));
        let sizes = SIZES.map(|size| (size, format!("{} × {}", size[0], size[1])));
        match self.product {
            Product::Figure => {
                let widths = [(3.3, "One column, 3.3 in"), (5.5, "5.5 in"), (6.9, "Two columns, 6.9 in")];
                choice(ui, "Width", &mut self.inches, &widths.map(|(inches, name)| (inches, name.into())));
            }
            Product::Picture => {
                choice(ui, "Size", &mut self.size, &sizes);
                property(ui, "", |ui| tick_box(ui, &mut self.is_transparent, "Transparent background"));
            }
            Product::WorldVideo | Product::TourVideo => choice(ui, "Size", &mut self.size, &sizes[..4]),
        }
        if self.product == Product::WorldVideo {
            let views = [("fit", "All of it"), ("follow", "Following the agent"), ("top", "From above")];
            choice(ui, "View", &mut self.view, &views.map(|(view, name)| (view, name.into())));
        }
        let decided = decision(ui, "Save…", job.is_ok());
        let wanted = self.job(desk.shell).ok().filter(|_| decided == Some(true));
        desk.asked.extend(wanted.map(|(job, _)| Action::Run(job.into())));
        decided.is_some()
    }
}
