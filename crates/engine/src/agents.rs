//! Routes an agent's call, and answers those that only read or arrange.

use anyhow::{Context, Result, bail, ensure};
use canvas_model::*;
use glam::{DQuat, EulerRot};

use crate::{
    arrange,
    canvas::Canvas,
    commands::outcome,
    handle::{ClientId, Respond},
};

/// Whose call it is, and the board that it means.
#[derive(Clone)]
pub(crate) struct Caller {
    pub agent: String,
    pub canvas: String,
    /// The call named the board.
    pub named: bool,
}

impl Caller {
    pub fn board_id(&self) -> String {
        Board::id_of(&self.agent, &self.canvas)
    }
}

/// For an error: the first few of `names`.
pub(crate) fn listed<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let names: Vec<_> = names.take(21).map(|name| format!("{name:?}")).collect();
    match names.len() {
        0 => "there are none".into(),
        21 => format!("there are {} and more", names[..20].join(", ")),
        _ => format!("there are {}", names.join(", ")),
    }
}

impl Canvas {
    pub fn serve_agent(&mut self, client: ClientId, AgentCall { agent, canvas, act }: AgentCall, respond: Respond) {
        self.note_call(client, &agent);
        let named = canvas.is_some();
        let canvas = canvas.unwrap_or_else(|| self.default_board(&agent, &act));
        let mut caller = Caller { agent, canvas, named };
        let done = |result: Result<()>| result.map(|()| Body::Done);
        let body = match act {
            Act::Events { wait_ms, prompt } => return self.await_events(client, caller, prompt, wait_ms, respond),
            Act::AwaitWindow { wait_ms } => return self.await_window(client, caller, wait_ms, respond),
            Act::Screenshot(request) => return self.order_shot(caller, request, respond),
            Act::World(act) => return self.serve_world(caller, act, respond),
            Act::Set { title, template, audience, components } => {
                self.set_components(&caller, title, template, audience, components).map(Body::Components)
            }
            Act::Add { board_title, components } => self.add(&caller, board_title, components).map(Body::Components),
            Act::Replace(components) => self.replace(&caller, components).map(Body::Components),
            Act::Update(update) => self.update(&caller, *update).map(Body::Component),
            Act::Tour(act) => self.serve_tour(&caller.agent, act),
            Act::Eval { act, workspace } => return self.serve_eval(caller, act, workspace, respond),
            Act::Graph { order, workspace } => return self.serve_graph(caller, order, workspace, respond),
            Act::Remove(id) => done(self.remove(&caller, id)),
            Act::Get => {
                let today = || self.today_of(&caller.agent).filter(|_| caller.canvas == TODAY);
                Ok(Body::Board(self.boards.get(&caller.board_id()).cloned().or_else(today).map(Box::new)))
            }
            Act::GetComponent(id) => self.component(&caller, &id).map(|one| Body::Component(Some(one.clone().into()))),
            Act::List => Ok(self.listing(&caller.agent)),
            Act::Clear => self.clear(&caller).map(Body::Existed),
            Act::Restore => self.restore(&caller).map(Body::Components),
            Act::Place(placing) => self.place(&caller, placing),
            Act::Prompt(prompt) => done(self.ask(&caller, prompt)),
            Act::Withdraw(id) => self.withdraw(&caller, id).map(Body::Existed),
            Act::Acknowledge(ids) => done(self.acknowledge(&caller.agent, ids)),
            Act::FlyTo(target) => self.fly_to(&caller, target).map(Body::Flight),
            Act::Summon { new_session, has_display } => Ok(self.summon(&caller, new_session, has_display)),
            Act::Library(act) => self.serve_library(&mut caller, *act),
            Act::Run { started } => {
                self.begin_run(client, &caller.agent, started);
                Ok(Body::Done)
            }
        };
        self.answer(caller, body, respond);
    }

    pub fn answer(&self, caller: Caller, body: Result<Body>, respond: Respond) {
        let watched = self.windows.is_any_open();
        let template = self.boards.get(&caller.board_id()).and_then(|placed| placed.board.template);
        respond(outcome(body.map(|body| Reply::Agent(AgentReply { canvas: caller.canvas, template, watched, body }))));
    }

    /// The board that the agent loaded, or that a person has open, or else `main`. A component that only one other
    /// board has is looked for there, because the person may have moved on since it was pushed.
    fn default_board(&self, agent: &str, act: &Act) -> String {
        let open = self.windows.open_boards().filter_map(|id| self.boards.get(id));
        let usual = open.filter(|board| board.agent.as_deref() == Some(agent)).map(PlacedBoard::name).next();
        let stands = |name: &&str| *name == DEFAULT_BOARD || self.boards.contains_key(&Board::id_of(agent, name));
        let usual = self.library.loaded(agent).filter(stands).or(usual).unwrap_or(DEFAULT_BOARD);
        let holds = |placed: &&PlacedBoard| match act {
            Act::Update(update) => placed.board.component(&update.id).is_some(),
            Act::Remove(id) | Act::GetComponent(id) => placed.board.component(id).is_some(),
            Act::Withdraw(id) => placed.prompts.iter().any(|prompt| prompt.id == *id),
            Act::FlyTo(Target::Board { component: Some(id) }) => placed.board.component(id).is_some(),
            Act::Screenshot(ShotRequest { target: Target::Board { component: Some(id) }, .. }) => {
                placed.board.component(id).is_some()
            }
            _ => false,
        };
        if self.boards.get(&Board::id_of(agent, usual)).as_ref().is_some_and(holds) {
            return usual.into();
        }
        let holders: Vec<_> = self.boards_of(agent).filter(holds).take(2).collect();
        if let [only] = holders[..] { only.name().into() } else { usual.into() }
    }

    pub fn boards_of<'a>(&'a self, agent: &str) -> impl Iterator<Item = &'a PlacedBoard> + use<'a> {
        let prefix = Board::id_of(agent, "");
        let theirs = self.boards.range(prefix.clone()..).take_while(move |(id, _)| id.starts_with(&prefix));
        theirs.map(|(_, board)| board)
    }

    pub fn own_board(&self, caller: &Caller) -> Result<&PlacedBoard> {
        self.boards.get(&caller.board_id()).with_context(|| {
            let known = listed(self.boards_of(&caller.agent).map(PlacedBoard::name));
            format!("canvas_id: this agent has no board {:?}; {known}", caller.canvas)
        })
    }

    pub fn component(&self, caller: &Caller, id: &str) -> Result<&Component> {
        let board = self.boards.get(&caller.board_id()).map(|placed| &placed.board);
        board.and_then(|board| board.component(id)).with_context(|| match self.own_board(caller) {
            Ok(placed) => {
                let known = listed(placed.board.components.iter().map(|component| component.id.as_str()));
                format!("board {:?} has no component with the id {id:?}; {known}", caller.canvas)
            }
            Err(error) => format!("there is no component with the id {id:?}: {error}"),
        })
    }

    /// The newest of that name, or the one whose id follows `#`.
    pub fn world_named(&self, name: &str) -> Result<&World> {
        let by_id = || self.worlds.get(&WorldId(name.strip_prefix('#')?.parse().ok()?));
        self.worlds.values().rfind(|world| world.info.name == name).or_else(by_id).with_context(|| {
            format!(
                "there is no world {name:?}; {}",
                listed(self.worlds.values().map(|world| world.info.name.as_str()))
            )
        })
    }

    pub fn find_board(&self, name: &str, agent: &str) -> Result<&PlacedBoard> {
        if let Some(board) = self.boards.get(&Board::id_of(agent, name)).or(self.boards.get(name)) {
            return Ok(board);
        }
        let named: Vec<_> = self.boards.values().filter(|board| board.name() == name).collect();
        match named[..] {
            [only] => Ok(only),
            [] => bail!("there is no board {name:?}; {}", listed(self.boards.keys().map(String::as_str))),
            _ => bail!(
                "several agents have a board {name:?}, so give a whole id; {}",
                listed(named.iter().map(|placed| placed.board.id.as_str()))
            ),
        }
    }

    pub fn summary(&self, placed: &PlacedBoard) -> BoardSummary {
        let run = placed.agent.as_ref().and_then(|agent| self.library.runs.get(agent));
        BoardSummary {
            name: placed.name().into(),
            title: placed.board.title.clone(),
            audience: placed.audience,
            components: placed.board.components.len(),
            prompts: placed.prompts.len(),
            updated: placed.updated,
            seen: placed.seen >= placed.updated,
            open: self.windows.open_boards().any(|id| *id == placed.board.id),
            keeping: placed.keeping.clone(),
            refreshed: placed.refreshed.clone(),
            lifecycle: placed.lifecycle().name().into(),
            agent_ran: run.map(|run| run.finished),
        }
    }

    fn listing(&self, agent: &str) -> Body {
        let mut boards: Vec<_> = self.boards_of(agent).map(|placed| self.summary(placed)).collect();
        boards.sort_by_key(|board| !board.keeping.pinned);
        Body::Listing {
            boards,
            worlds: self.worlds.values().map(|world| world.info.name.clone()).collect(),
            most_boards: self.settings.limits.boards_per_agent,
        }
    }

    fn place(&mut self, caller: &Caller, placing: Placing) -> Result<Body> {
        let placed = self.own_board(caller)?;
        let (mut placement, columns) = (placed.placement, placing.columns.unwrap_or(placed.board.columns));
        placement.scale = placing.scale.unwrap_or(placement.scale);
        if let Some(name) = &placing.beside {
            placement = match self.boards.get(&Board::id_of(&caller.agent, name)) {
                Some(other) => arrange::beside_board(other, columns, placement.scale),
                None => {
                    let world = self.world_named(name).context("beside: it is none of this agent's boards")?;
                    let others = self.boards.values().filter(|other| other.board.id != placed.board.id);
                    arrange::beside_world(world, others, columns, placing.scale)
                }
            };
        }
        placement.position = placing.position.unwrap_or(placement.position);
        if placing.yaw.is_some() || placing.lean.is_some() {
            let (yaw, pitch, _) = placement.rotation.to_euler(EulerRot::YXZ);
            let (yaw, lean) = (placing.yaw.map_or(yaw, f64::to_radians), placing.lean.map_or(-pitch, f64::to_radians));
            placement.rotation = DQuat::from_euler(EulerRot::YXZ, yaw, -lean, 0.0);
        }
        placement.check()?;
        let by_person = placed.placed_by_person;
        ensure!(
            !by_person || placement == placed.placement,
            "a person has placed board {:?}, so it stays",
            caller.canvas
        );
        ensure!(
            !placed.sized_by_person || columns == placed.board.columns,
            "columns: a person has set the width of board {:?}, so it stays",
            caller.canvas
        );
        self.change_board(&caller.board_id(), vec![Change::Place { placement, by_person }, Change::Columns(columns)])?;
        Ok(Body::Placed { placement, columns })
    }
}
