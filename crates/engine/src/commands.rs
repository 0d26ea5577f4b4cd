//! What each command does. Commands arrive here already checked.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use canvas_model::*;
use canvas_recording::{Writer, WriterOptions, read_range};

use crate::{
    archive, arrange,
    canvas::Canvas,
    compare, demo,
    handle::{ClientId, Respond},
    import,
    recorder::Recorder,
};

/// The most that one query returns.
const QUERY_ROWS: usize = 1_000_000;
const QUERY_BULKY_ROWS: usize = 64;

pub(crate) fn outcome(result: Result<Reply>) -> Outcome {
    result.map_err(|error| format!("{error:#}"))
}

impl Canvas {
    pub fn apply(&mut self, client: ClientId, command: Command, respond: Respond) {
        let respond = crate::traces::told(&command, respond);
        let done = |result: Result<()>| result.map(|()| Reply::Done);
        let result = match command {
            Command::Log { world, entries } => match self.recorder(world) {
                Ok(recorder) => return recorder.log(entries, respond),
                Err(error) => Err(error),
            },
            Command::FinishWorld(world) => match self.recorder(world) {
                Ok(recorder) => return recorder.finish_then(respond),
                Err(error) => Err(error),
            },
            Command::Query { world, layer, from, to } => match self.world(world) {
                Ok(world) => return query(world.recording.clone(), layer, from, to, respond),
                Err(error) => Err(error),
            },
            Command::OpenFile { path, .. }
                if path.extension().is_some_and(|end| end.eq_ignore_ascii_case(CANVAS_ENDING)) =>
            {
                return archive::open(self, path, respond);
            }
            Command::OpenFile { path, up, reading } => {
                let import = move |canvas: &mut Self, path, respond| import::start(canvas, path, up, reading, respond);
                return self.open_graph_or(path, respond, import);
            }
            Command::Compare { reference, estimate, align } => {
                return compare::start(self, [reference, estimate], align, respond);
            }
            Command::Traces(order) => return self.order_traces(client, order, respond),
            Command::Plot { world, path, shown } => done(self.plot(world, &path, shown)),
            Command::StartDemo(options) => return demo::start(self, options, None, respond),
            Command::Agent(call) => return self.serve_agent(client, call, respond),
            Command::NextShot => return self.next_shot(respond),
            Command::Developed(photo) => {
                self.developed(photo);
                Ok(Reply::Done)
            }
            Command::Attend(presence) => done(self.attend(client, presence)),
            Command::FindBoard { name, agent } => {
                self.find_board(&name, &agent).map(|board| Reply::Board(board.clone().into()))
            }
            Command::Tell { board, deed: deed @ (Deed::Clicked { .. } | Deed::Submitted { .. }) }
                if self.is_assisted(&board) =>
            {
                return self.send_on_errand(board, deed, respond);
            }
            Command::Tell { board, deed } => done(self.tell(&board, deed)),
            // The board may have been cleared meanwhile, which is no concern of the person's.
            Command::Saw { board, .. } if !self.boards.contains_key(&board) => Ok(Reply::Done),
            Command::Saw { board, updated } => done(self.change_board(&board, vec![Change::Seen(updated)])),

            Command::OpenWorld { info, record_to } => self.open_world(info, record_to).map(Reply::World),
            Command::Drive { world, control } => return self.drive(world, control, respond),
            Command::Steer { name, control } => return self.steer(&name, control, respond),
            Command::Worker { name, order } => return self.order_worker(&name, order, respond),
            Command::PutBoard { board, world } => done(self.show_board(board, world)),
            Command::Arrange { steps, by } => self.arrange(steps, &by).map(Reply::Arranged),
            Command::Chat(order) => return self.order_chat(order, respond),
            Command::Showcase => return crate::showcase::stage(self, respond),
            Command::Present(news) => self.present(client, news),
            Command::Tabs(order) => done(self.order_tabs(order)),
            Command::Navigate(address) => return self.navigate(address, respond),
            Command::Library(order) => self.order_library(order),
            Command::Refresh(order) => self.order_refresh(order),
            Command::Sharing(order) => self.order_sharing(order),
            Command::SaveCanvas(request) => return archive::save(self, request, respond),
            Command::Run(RunOrder::Branchable { recording, step }) => {
                return self.offer_branch(recording, step, respond);
            }
            Command::Run(RunOrder::Branch(order)) => return self.start_branch(order, respond),
            Command::Run(RunOrder::Compare { a, b }) => return self.compare_runs(a, b, respond),
            Command::Run(RunOrder::Contrast { board, episode }) => return self.contrast(board, episode, respond),
            Command::Run(RunOrder::Replay { board, episode }) => return self.replay(board, episode, respond),
            Command::Run(RunOrder::Variant { board, run }) => return self.open_variant(&board, &run, respond),
            Command::Graph { board, order } => return self.order_graph(board, order, respond),
            Command::SaveView(view) => done(self.save_view(view)),
            Command::Stop => {
                self.stopping = true;
                Ok(Reply::Done)
            }
        };
        respond(outcome(result));
    }

    pub fn edit_world(&mut self, id: WorldId, edit: impl FnOnce(&mut World)) -> Result<()> {
        let mut world = self.world(id)?.clone();
        edit(&mut world);
        self.put_world(world)
    }

    /// A finished world in a free place, which is not yet on the canvas.
    pub fn draft_world(&self, id: WorldId, info: WorldInfo, recording: PathBuf) -> World {
        let mut world = World {
            id,
            info,
            placement: Placement::default(),
            look: WorldLook::default(),
            recording,
            recorded_bytes: 0,
            status: WorldStatus::Finished,
            imported_from: None,
            readings: None,
            is_log: false,
            is_sketch: false,
            warnings: Vec::new(),
            driver: None,
            reach: None,
            writer: None,
            placed_by_person: false,
            contrast: None,
            borrowed_styles: Default::default(),
        };
        world.placement = arrange::after(self.occupied(), world.canvas_bounds());
        world
    }

    pub fn open_world(&mut self, info: WorldInfo, record_to: Option<PathBuf>) -> Result<WorldId> {
        let id = self.store.next_world_id()?;
        let path = record_to.unwrap_or_else(|| self.home.new_recording(&info.name));
        let writer = Writer::create(&path, &info, &self.writer_options())?;
        let recorded_bytes = std::fs::metadata(&path)?.len();
        let path = path.canonicalize()?;
        self.forget_recording(&path)?;
        let spans = self.traces.tap.of_world(&info.name);
        self.put_world(World { status: WorldStatus::Live, recorded_bytes, ..self.draft_world(id, info, path) })?;
        self.recorders.insert(id, Recorder::start(id, writer, spans, self.handle.clone()));
        self.subscribers.publish(Event::Recordings(self.home.latest_recordings()));
        Ok(id)
    }

    pub fn writer_options(&self) -> WriterOptions {
        WriterOptions { disk_reserve: self.options.disk_reserve, shared: None }
    }

    pub fn show_board(&mut self, board: Board, world: Option<WorldId>) -> Result<()> {
        let beside = world.map(|id| self.world(id)).transpose()?.and_then(World::footprint);
        let placement = match self.boards.get(&board.id) {
            Some(known) => known.placement,
            None => arrange::board(self.occupied(), beside, &board),
        };
        self.put_own_board(board.clone(), placement, world)?;
        if let Some(recorder) = world.and_then(|id| self.recorders.get(&id)) {
            let path = format!("boards/{}", crate::home::file_stem(&board.id));
            recorder.log(Entry::fixed(&path, LayerData::Board(board.into()), Style::default()).into(), Box::new(drop));
        }
        Ok(())
    }

    fn save_view(&mut self, view: View) -> Result<()> {
        self.store.put_view(&view)?;
        let theme = view.theme;
        if self.view.replace(view).is_none_or(|old| old.theme != theme) {
            self.subscribers.publish(Event::Theme(theme));
        }
        Ok(())
    }

    fn recorder(&self, id: WorldId) -> Result<&Recorder> {
        let world = self.world(id)?;
        self.recorders.get(&id).with_context(|| match &world.status {
            WorldStatus::Stopped(cause) => format!("recording of {} stopped: {cause}", world.info.name),
            WorldStatus::Live => format!("{} is streamed by a worker, which alone logs to it", world.info.name),
            _ => format!("{} is no longer being recorded", world.info.name),
        })
    }

    pub fn occupied(&self) -> Option<Bounds> {
        self.occupied_by(self.boards.values())
    }

    /// Around all worlds and these boards.
    pub fn occupied_by<'a>(&'a self, boards: impl IntoIterator<Item = &'a PlacedBoard>) -> Option<Bounds> {
        arrange::occupied(self.worlds.values(), boards)
    }
}

fn query(recording: PathBuf, layer: LayerKey, from: u64, to: u64, respond: Respond) {
    let rows = move || {
        let most = if layer.kind.is_bulky() { QUERY_BULKY_ROWS } else { QUERY_ROWS };
        let track = read_range(&recording, &layer, from, to, most + 1)?;
        let track = track.with_context(|| format!("there is no layer {layer}"))?;
        let rows = track.rows(from, to).take(most + 1).collect::<Result<Vec<_>, _>>()?;
        ensure!(rows.len() <= most, "layer {layer} has more than {most} rows in that range; ask for a shorter one");
        Ok(Reply::Rows(rows))
    };
    std::thread::spawn(move || respond(outcome(rows())));
}
