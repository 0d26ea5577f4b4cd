//! Which tools a turn may use, which of them the model is told of, and running them.

use anyhow::{Context, Result, anyhow, bail, ensure};
use canvas_model::*;
use canvas_providers::{Model, Settings, ToolCall, ToolSpec};
use canvas_traces::Writing;
use serde_json::{Value, json};

use super::{
    catalogue::{self, ESCALATE, REQUEST_TOOLS},
    memory,
    servers::Outside,
};
use crate::{
    canvas::Hands,
    turn::{Consent, ToolResult, Turn, shorten},
};

/// A model with less context gets a smaller core, in fewer words.
const SMALL_CONTEXT: u32 = 24_000;
const FOUND_AT_ONCE: usize = 4;
/// The ids of the cards that spoken turns draw begin with this.
const VOICE: &str = "voice-";
const MEND: &str = "canvas_update";
const TRACED_BYTES: usize = 64 << 10;

pub(super) struct Toolbox<'a> {
    turn: &'a Turn,
    settings: &'a Settings,
    /// The one that it writes as.
    pub agent: &'a str,
    pub hands: Hands,
    /// All that an orchestrator may use.
    scope: Option<Vec<String>>,
    is_small: bool,
    core: Vec<String>,
    /// On request, the latest last. The conversation keeps them.
    loaded: Vec<String>,
    /// Of the servers that have been needed.
    outside: Vec<Outside>,
    last_push: Option<Value>,
}

impl<'a> Toolbox<'a> {
    pub fn new(turn: &'a Turn, settings: &'a Settings, board: Option<&PlacedBoard>) -> Result<Self> {
        let errand = turn.job.errand.as_ref();
        ensure!(errand.is_none() || board.is_some(), "the board is gone");
        let agent = errand.map_or(ASSISTANT, |errand| errand.parts().0);
        let own = board.filter(|placed| placed.agent.as_deref() == Some(agent) && !turn.job.is_spoken);
        let scope = errand.and_then(|errand| match errand.deed.dispatch()? {
            Dispatch::Orchestrator { tools: Some(listed), .. } => Some(listed.clone()),
            Dispatch::Orchestrator { tools: None, .. } => {
                let is_harmless =
                    |name: &String| catalogue::is_read_only(name) || catalogue::CARD_TOOLS.contains(&name.as_str());
                Some(catalogue::built_in(false).map(|tool| tool.name.clone()).filter(is_harmless).collect())
            }
            _ => None,
        });
        let hands = Hands::new(turn, agent, own.map(|placed| placed.name().into()))?;
        let (core, outside, loaded) = (Vec::new(), Vec::new(), turn.state()?);
        Ok(Self { turn, settings, agent, hands, scope, is_small: false, core, loaded, outside, last_push: None })
    }

    pub async fn prepare(&mut self, model: &Model, useful: &[&str]) {
        self.is_small = model.context() < SMALL_CONTEXT;
        let core = if self.is_small { catalogue::SMALL_CORE } else { catalogue::CORE };
        let core = core.iter().chain(useful).filter(|name| **name != "view_screenshot" || model.takes_images());
        self.core = core.map(|name| name.to_string()).collect();
        if let Some(Dispatch::Orchestrator { tools: Some(listed), .. }) =
            self.turn.job.errand.as_ref().and_then(|errand| errand.deed.dispatch())
        {
            self.core.extend_from_slice(listed);
        }
        for name in [&self.core[..], &self.loaded].concat() {
            if let Err(error) = self.reach_server_of(&name).await {
                self.turn.add(Said::Note(Level::Warning, format!("{error:#}")));
                break;
            }
        }
    }

    pub fn is_scoped(&self) -> bool {
        self.scope.is_some()
    }

    fn may_use(&self, name: &str) -> bool {
        self.scope.as_ref().is_none_or(|scope| catalogue::is_listed(scope, name))
    }

    fn may_reach(&self, server: &str) -> bool {
        self.scope
            .as_ref()
            .is_none_or(|scope| scope.iter().any(|name| name.split_once("__").is_some_and(|(its, _)| its == server)))
    }

    fn usable(&self) -> impl Iterator<Item = &ToolSpec> {
        let built_in = catalogue::built_in(self.is_small).map(|tool| -> &ToolSpec { tool });
        built_in.chain(self.outside.iter().map(|tool| &tool.spec)).filter(|tool| self.may_use(&tool.name))
    }

    pub fn offered(&self) -> Vec<ToolSpec> {
        let (offered, others): (Vec<_>, Vec<_>) =
            self.usable().partition(|tool| self.core.contains(&tool.name) || self.loaded.contains(&tool.name));
        let mut names: Vec<_> =
            others.iter().map(|tool| tool.name.clone()).filter(|name| !name.contains("__")).collect();
        if self.is_small && !self.is_scoped() {
            names = vec![
                "tools to change, save and arrange boards, for worlds, views, templates, graphs and memory".into(),
            ];
        }
        names.extend(
            self.settings
                .mcp
                .keys()
                .filter(|server| self.may_reach(server))
                .map(|server| format!("the tools of the server {server}")),
        );
        let more = (!names.is_empty()).then(|| catalogue::request_tools(&format!("There are: {}.", names.join(", "))));
        offered.into_iter().cloned().chain(more).chain(self.is_scoped().then(catalogue::escalate)).collect()
    }

    async fn reach_server_of(&mut self, tool: &str) -> Result<()> {
        let Some((name, _)) = tool.split_once("__") else { return Ok(()) };
        self.outside.retain(Outside::is_reachable);
        let is_new = self.may_reach(name) && self.outside.iter().all(|tool| tool.server != name);
        if let Some(server) = self.settings.mcp.get(name).filter(|_| is_new) {
            let (keeper, keys) = (&self.turn.keeper, self.settings.keys());
            let tools = keeper.servers.tools(name, server.get_ref(), &keys, &keeper.home.workspace(ASSISTANT)).await;
            self.outside.extend(tools.with_context(|| format!("the MCP server {name} cannot be used"))?);
        }
        Ok(())
    }

    /// Whatever is wrong with a call is its result, for the model to mend.
    pub async fn call(&mut self, parent: &Span, call: &ToolCall) -> ToolResult {
        let (turn, name) = (self.turn, call.name.as_str());
        let mut span = Span::tool_call(
            Some(parent),
            &shorten(name, 200),
            &call.id,
            &shorten(&call.arguments.to_string(), TRACED_BYTES),
        );
        turn.send(span.clone());
        let admitted = self.admit(call).await;
        let consent = match name {
            _ if admitted.is_err() => Consent::NotNeeded,
            ESCALATE => Consent::EachTime,
            _ if name.contains("__") && !catalogue::is_listed(&self.settings.allowed_tools, name) => {
                Consent::Remembered(name)
            }
            _ => Consent::NotNeeded,
        };
        let run = async {
            match admitted {
                Ok(arguments) => self.run(name, arguments).await,
                Err(refusal) => Err(refusal).into(),
            }
        };
        let result = turn.use_tool(name, &call.arguments, consent, run).await;
        let text = shorten(&result.text, TRACED_BYTES);
        turn.send(if result.is_error { span.fail(text) } else { span.set_result(&text).finish() }.clone());
        result
    }

    /// Returns the arguments that it is to run with. A tool need not be loaded to be called.
    async fn admit(&mut self, ToolCall { name, arguments, .. }: &ToolCall) -> Result<Value> {
        if name != REQUEST_TOOLS && !(name == ESCALATE && self.is_scoped()) {
            ensure!(self.may_use(name), "{name} is outside your scope. If the task needs it, call escalate");
            self.reach_server_of(name).await?;
            if self.usable().all(|tool| tool.name != *name) {
                let offered: Vec<_> = self.offered().into_iter().map(|tool| tool.name).collect();
                bail!("there is no tool {:?}. You have {}", shorten(name, 200), offered.join(", "));
            }
        }
        if !arguments.is_object() {
            let flaw = arguments.as_str().and_then(|text| serde_json::from_str::<Value>(text).err());
            let flaw = flaw.map(|flaw| format!(" ({flaw})")).unwrap_or_default();
            bail!("the arguments must be one JSON object{flaw}. You wrote: {}", shorten(&arguments.to_string(), 400));
        }
        // Small models repeat themselves, and each push would be one more card.
        let is_repeated = name == "canvas_push" && self.last_push.as_ref() == Some(arguments);
        ensure!(!is_repeated, "that card is on the board already. Now answer the person in words");
        self.last_push = None;
        if self.turn.job.is_spoken { spoken(name, arguments.clone()) } else { Ok(arguments.clone()) }
    }

    async fn run(&mut self, name: &str, arguments: Value) -> ToolResult {
        let turn = self.turn;
        let text = |field: &str| arguments[field].as_str().with_context(|| format!("{field}: give it, as a string"));
        match name {
            REQUEST_TOOLS => async { self.request(text("query")?).await }.await.into(),
            ESCALATE => {
                self.scope = None;
                Ok("The person agreed. You may now use every tool.".into()).into()
            }
            "remember" => {
                let remember = |note| memory::remember(&turn.keeper.state().store, note, arguments["always"] == true);
                text("note").and_then(remember).map(|id| format!("Kept as note {id}.")).into()
            }
            "forget" => {
                let id = arguments["note"]
                    .as_u64()
                    .or_else(|| text("note").ok()?.parse().ok())
                    .context("note: give its number");
                id.and_then(|id| memory::forget_note(&turn.keeper.state().store, id))
                    .map(|()| "Forgotten.".into())
                    .into()
            }
            "read_board" => {
                let find =
                    Command::FindBoard { name: text("board").unwrap_or_default().into(), agent: self.agent.into() };
                match turn.command(find).await {
                    Ok(Reply::Board(mut placed)) => {
                        placed.board.components = placed.shown().into_iter().map(|shown| shown.component).collect();
                        Ok(canvas_tools::board_json(*placed).to_string()).into()
                    }
                    Ok(_) => Err(anyhow!("the engine gave no board")).into(),
                    Err(error) => Err(error).into(),
                }
            }
            _ => match self.outside.iter().find(|tool| tool.spec.name == name) {
                Some(tool) => tool.call(arguments).await.unwrap_or_else(|error| Err(error).into()),
                None => {
                    let mut result = self.hands.call(name, arguments.clone()).await;
                    // Pushing it again would leave the faulty card standing.
                    if name == "canvas_push" && result.text.contains(r#""warnings":"#) && self.may_use(MEND) {
                        self.core.push(MEND.into());
                        result.text += &format!(" Mend this card with {MEND}.");
                    }
                    self.last_push = (name == "canvas_push" && !result.is_error).then_some(arguments);
                    result
                }
            },
        }
    }

    async fn request(&mut self, query: &str) -> Result<String> {
        let mut lines = Vec::new();
        for server in self.settings.mcp.keys() {
            lines.extend(self.reach_server_of(&format!("{server}__")).await.err().map(|error| format!("{error:#}.")));
        }
        let named: Vec<_> = query.split(|letter: char| !letter.is_alphanumeric() && !"_-".contains(letter)).collect();
        let usable: Vec<_> = self.usable().collect();
        let mut found: Vec<_> =
            usable.iter().map(|tool| tool.name.clone()).filter(|name| named.contains(&name.as_str())).collect();
        if found.is_empty() {
            let gist = |tool: &&ToolSpec| {
                format!("{} {}", tool.name, tool.description.split(" Example: ").next().unwrap_or_default())
            };
            let gists: Vec<_> = usable.iter().map(gist).collect();
            let by_name = memory::relevance(query, usable.iter().map(|tool| tool.name.as_str()));
            let scores =
                memory::relevance(query, gists.iter().map(String::as_str)).into_iter().zip(by_name).map(|(a, b)| a + b);
            let mut ranked: Vec<_> = scores.zip(&usable).filter(|(score, _)| *score > 0.0).collect();
            ranked.sort_by(|(a, _), (b, _)| b.total_cmp(a));
            found.extend(ranked.into_iter().take(FOUND_AT_ONCE).map(|(_, tool)| tool.name.clone()));
        }
        lines.push(match found.is_empty() {
            true => format!(
                "No tool matches. There are: {}.",
                Vec::from_iter(usable.iter().map(|tool| &*tool.name)).join(", ")
            ),
            false => format!("You can now call: {}.", found.join(", ")),
        });
        let types = catalogue::card_types().filter(|(name, _)| self.is_small && named.contains(name));
        lines.extend(types.map(|(_, line)| format!("canvas_push takes the type {line}")));
        self.loaded.retain(|name| !found.contains(name));
        self.loaded.extend(found.into_iter().rev());
        self.loaded.drain(..self.loaded.len().saturating_sub(if self.is_small { 6 } else { 24 }));
        self.turn.set_state(&self.loaded)?;
        Ok(lines.join("\n"))
    }
}

/// A spoken turn draws on `main`, and replaces only what such turns drew.
fn spoken(tool: &str, mut arguments: Value) -> Result<Value> {
    const REFUSAL: &str = "while the person speaks you add cards with canvas_push, and change only those";
    match tool {
        "canvas_push" => {
            let given =
                arguments["id"].as_str().filter(|id| !id.is_empty()).map(|id| id.trim_start_matches(VOICE).to_owned());
            arguments["id"] =
                json!(format!("{VOICE}{}", given.unwrap_or_else(|| format!("{:06x}", fastrand::u32(..1 << 24)))));
            arguments["canvas_id"] = json!(DEFAULT_BOARD);
            arguments["canvas_title"] = Value::Null;
        }
        "canvas_update" | "canvas_remove" => {
            ensure!(arguments["component_id"].as_str().is_some_and(|id| id.starts_with(VOICE)), REFUSAL);
            arguments["canvas_id"] = json!(DEFAULT_BOARD);
        }
        "set_canvas"
        | "patch_canvas"
        | "clear_canvas"
        | "restore_canvas"
        | "canvas_delete_dashboard"
        | "skill_output"
        | "delete_skill_output"
        | "canvas_save" => bail!(REFUSAL),
        _ => {}
    }
    Ok(arguments)
}
