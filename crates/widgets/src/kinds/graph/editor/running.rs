//! Carries out commands.

use canvas_graph::{Op, board::Phase, layout};
use canvas_model::{GraphOrder, Transport};
use egui::{Ui, vec2};

use super::{
    Editor, Gesture, Hit, Tab,
    commands::Command::{self, *},
    gestures::snapped,
};
use crate::cards::Intent;

impl Editor {
    pub fn run(&mut self, ui: &Ui, command: Command) {
        if !self.can(command) {
            return;
        }
        self.finish_typing();
        let only = self.only_chosen().unwrap_or_default().to_owned();
        let inside = [self.document.path.clone(), vec![only.clone()]].concat();
        let zoom_by = |editor: &mut Self, factor| editor.fly_to(editor.view.zoomed(factor, editor.room().center()));
        match command {
            Add => self.open_finder(self.aim(), None),
            Catalogue => self.shows_catalogue = self.shows_catalogue.map(|shows| !shows),
            Copy | Cut => {
                let part = self.chosen_part();
                ui.ctx().copy_text(part.to_text());
                self.copied = Some(part.to_json());
                (command == Cut).then(|| self.run(ui, Delete));
            }
            Paste => self.paste(self.copied.clone().unwrap_or_default(), snapped(self.view.in_graph(self.aim()))),
            Duplicate => {
                let (part, below) = (self.chosen_part(), self.chosen_bounds().height() + 32.0);
                let corner = layout::top_left(&part);
                self.paste(part.to_json(), snapped(egui::pos2(corner.x as f32, corner.y as f32) + vec2(0.0, below)));
            }
            Delete if self.chosen.is_empty() => self.take_away(&self.chosen_line.clone()),
            Delete => self.edit_and_tidy(vec![Op::Remove { ids: self.chosen_ids() }]),
            SelectAll => self.choose(Vec::from_iter(self.document.plan.blocks.iter().map(|block| block.id.clone()))),
            Rename => (self.tab, self.is_renaming) = (Some(Tab::Settings), true),
            Group => {
                let ids = self.chosen.iter().filter(|id| self.document.level().node(id).is_some()).cloned().collect();
                self.edit(vec![Op::Group { ids, id: None, label: None }])
                    .into_iter()
                    .for_each(|made| self.choose(made));
            }
            Ungroup => self.edit(vec![Op::Ungroup { id: only }]).into_iter().for_each(|made| self.choose(made)),
            Enter => self.go_to(inside),
            SaveNode => {
                match self.document.level().node(&only).map(|node| node.label.clone()).filter(|name| !name.is_empty()) {
                    Some(name) => self.order(GraphOrder::SaveNode { node: inside, name }),
                    None => {
                        self.say("Give it a name to be found by, and then save it");
                        self.run(ui, Rename);
                    }
                }
            }
            Arrange => self.edit(vec![Op::Layout {}]).into_iter().for_each(|_| self.fit_all()),
            Undo => self.order(GraphOrder::Undo),
            Redo => self.order(GraphOrder::Redo),
            Save if self.board().file.is_some() => self.order(GraphOrder::Save(None)),
            Save | SaveAs => self.ask(Intent::SaveGraphAs(self.name().to_lowercase())),
            Play if self.board().run.phase == Phase::Running => self.steer_run(Transport::Pause),
            Play => self.steer_run(Transport::Play),
            StepFiring => self.steer_run(Transport::StepFiring),
            StepIteration => self.steer_run(Transport::StepIteration),
            Stop => self.order(GraphOrder::Steer(Transport::Stop)),
            Reset => self.order(GraphOrder::Steer(Transport::Reset)),
            Breakpoint => {
                let nodes: Vec<_> =
                    self.document.level().nodes.iter().filter(|node| self.chosen.contains(&node.id)).collect();
                let on = !nodes.iter().all(|node| node.breakpoint);
                self.edit(nodes.iter().map(|node| Op::Breakpoint { id: node.id.clone(), on }).collect());
            }
            Hurry => self.order(GraphOrder::Hurry(!self.board().run.hurried)),
            Watch => self.ask(Intent::Watch),
            Fit if self.chosen.len() > 1 => self.fly_to(self.fitting(self.chosen_bounds())),
            Fit => self.fit_all(),
            ZoomIn => zoom_by(self, 1.4),
            ZoomOut => zoom_by(self, 1.0 / 1.4),
            ActualSize => zoom_by(self, self.view.zoom.recip()),
            Grants => self.hides_grants ^= true,
            Back => self.back_out(),
        }
        self.chosen.retain(|id| self.document.plan.find(id).is_some());
        if self.chosen_line.line(&self.document.plan).is_none() && self.chosen_line.grant(&self.document.plan).is_none()
        {
            self.chosen_line = Hit::Nothing;
        }
    }

    pub fn name(&self) -> &str {
        let file = self.board().file.as_deref().and_then(|file| std::path::Path::new(file).file_stem()?.to_str());
        Some(self.document.root().name.as_str()).filter(|name| !name.is_empty()).or(file).unwrap_or("Untitled graph")
    }

    pub fn order(&mut self, order: GraphOrder) {
        self.ask(Intent::Graph(order));
    }

    /// A graph with problems does not start, so they are shown instead.
    fn steer_run(&mut self, transport: Transport) {
        let is_at_rest = matches!(self.board().run.phase, Phase::Idle | Phase::Ended);
        if is_at_rest && !self.document.is_ahead() && !self.board().problems.is_empty() {
            self.say("It cannot run until its problems are mended");
            return self.open_tab(Some(Tab::Problems));
        }
        self.order(GraphOrder::Steer(transport));
    }

    /// The view then follows the room again, as panels come and go.
    fn fit_all(&mut self) {
        self.fly_to(self.fitting(self.document.plan.bounds()));
        self.is_steered = false;
    }

    fn back_out(&mut self) {
        match () {
            () if !matches!(self.gesture, Gesture::None) => self.gesture = Gesture::None,
            () if self.popup.is_some() => self.popup = None,
            () if self.tab.is_some() || !self.chosen.is_empty() || self.chosen_line != Hit::Nothing => {
                self.choose([]);
                self.open_tab(None);
            }
            () => self.go_to(self.document.path.split_last().map_or(Vec::new(), |(_, outer)| outer.into())),
        }
    }
}
