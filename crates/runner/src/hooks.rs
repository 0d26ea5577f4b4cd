//! A graph's shell commands. An event reaches one as JSON on its standard input, and never as part of the command.

use std::{
    io::{Read, Seek, Write},
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use canvas_graph::{FlatNode, Graph, Hook, Json, ScopedHook, Settings};
use canvas_system::processes::{Apart, kill_with_children, shell};
use serde::Deserialize;

const LONGEST: Duration = Duration::from_secs(600);
const ANSWER_BYTES: u64 = 1 << 20;
const POLL: Duration = Duration::from_millis(2);

/// What a person must allow, each once.
pub fn hook_commands(graph: &Graph) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    let commands = graph.all_hooks().into_iter().filter(|one| one.hook.enabled).map(|one| one.hook.command);
    commands.filter(|command| seen.insert(command.clone())).collect()
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Answer {
    pub action: Action,
    pub modified_data: Option<Settings>,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Action {
    #[default]
    Continue,
    Block,
    Modify,
}

pub(crate) struct Hooks {
    commands: Vec<String>,
    allowed: Vec<ScopedHook>,
    folder: PathBuf,
}

impl Hooks {
    pub fn new(graph: &Graph, allowed: &[String], folder: &Path) -> Self {
        let mut hooks = Self { commands: allowed.into(), allowed: Vec::new(), folder: folder.into() };
        hooks.follow(graph);
        hooks
    }

    /// Takes those of this graph whose commands were allowed when the run started.
    pub fn follow(&mut self, graph: &Graph) {
        self.allowed = graph.all_hooks();
        self.allowed.retain(|one| one.hook.enabled && self.commands.contains(&one.hook.command));
    }

    /// A warning for each that would silently never run.
    pub fn strays(&self, nodes: &[Arc<FlatNode>]) -> Vec<String> {
        let has_occasion = |one: &ScopedHook| match &*one.hook.event {
            "PreNodeExecute" | "PostNodeExecute" => nodes.iter().any(|node| one.matches(Some(&**node))),
            "GraphStart" | "GraphComplete" | "GraphError" => one.matches(None),
            _ => false,
        };
        let warning = |Hook { command, event, .. }: &Hook| {
            format!("The hook `{command:.200}` does not run: nothing that it matches has the event {event:.100}")
        };
        self.allowed.iter().filter(|one| !has_occasion(one)).map(|one| warning(&one.hook)).collect()
    }

    pub fn has_any(&self) -> bool {
        !self.allowed.is_empty()
    }

    /// Runs those that match, until one blocks. One that fails is left out, and `warn` hears why.
    pub fn run(
        &self,
        event: &str,
        node: Option<&FlatNode>,
        mut input: Json,
        is_called_off: &dyn Fn() -> bool,
        mut warn: impl FnMut(String),
    ) -> Answer {
        input["event"] = event.into();
        input["node_id"] = node.map(|node| node.id.as_str()).into();
        input["node_type"] = node.map(|node| node.node_type.as_str()).into();
        let mut changes = Settings::new();
        for ScopedHook { hook, .. } in self.allowed.iter().filter(|one| one.hook.event == event && one.matches(node)) {
            match self.call(hook, &input, is_called_off) {
                Ok(answer) if answer.action == Action::Block => return answer,
                Ok(Answer { action: Action::Modify, modified_data }) => {
                    changes.extend(modified_data.unwrap_or_default())
                }
                Ok(_) => {}
                // It may be a guard, which has not agreed.
                Err(_) if is_called_off() => return Answer { action: Action::Block, modified_data: None },
                Err(error) => warn(format!("The hook `{:.200}` was passed over: {error:#}", hook.command)),
            }
        }
        Answer { action: Action::Continue, modified_data: Some(changes) }
    }

    fn call(&self, hook: &Hook, input: &Json, is_called_off: &dyn Fn() -> bool) -> Result<Answer> {
        // Files, so that a command which reads nothing, or leaves a child behind, blocks no pipe.
        let (mut stdin, mut stdout, mut stderr) = (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
        stdin.write_all(input.to_string().as_bytes()).and_then(|()| stdin.rewind())?;
        let mut shell = shell(&hook.command);
        shell.current_dir(&self.folder).apart();
        let mut child = shell.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
        let patience = Duration::from_millis(hook.timeout_ms).min(LONGEST);
        let deadline = Instant::now() + patience;
        let mut wait = || loop {
            let status = child.try_wait()?;
            let printed = stdout.metadata()?.len().max(stderr.metadata()?.len());
            ensure!(printed <= ANSWER_BYTES, "it printed more than {} MB", ANSWER_BYTES >> 20);
            match status {
                Some(status) => return Ok(status),
                None if is_called_off() => bail!("the run was stopped"),
                None if Instant::now() > deadline => bail!("it took longer than {} ms", patience.as_millis()),
                None => std::thread::sleep(POLL),
            }
        };
        let status = wait().inspect_err(|_| {
            kill_with_children(&child);
            _ = child.wait();
        });
        stderr.rewind().and_then(|()| canvas_workers::relay(&shell, stderr.take(ANSWER_BYTES)))?;
        let status = status?;
        ensure!(status.success(), "it ended with {status}");
        let mut answer = String::new();
        stdout.rewind().and_then(|()| stdout.read_to_string(&mut answer))?;
        if answer.trim().is_empty() {
            return Ok(Answer::default());
        }
        serde_json::from_str(&answer).context("what it printed is not an answer")
    }
}
