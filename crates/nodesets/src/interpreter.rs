//! One Python process, and the calls to it. `agent_canvas/nodes/serving.py` is the other side.

use std::{collections::HashMap, ops::Deref, path::Path, sync::Arc, time::Duration};

use anyhow::Result;
use canvas_graph::{NodeType, Settings};
use canvas_workers::Callee;
pub(crate) use canvas_workers::{Message, Patience, Raised};
use rmpv::Value as Packed;
use serde::Serialize;

use crate::sources::Sources;

const IMPORT_PATIENCE: Duration = Duration::from_secs(120);
const INITIALISE_PATIENCE: Duration = Duration::from_secs(30 * 60);

macro_rules! runtime {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../../python/agent_canvas/nodes/", $name)))),*]
    };
}
const RUNTIME: [(&str, &str); 7] =
    runtime!("__init__.py", "declaring.py", "describing.py", "importing.py", "packing.py", "policies.py", "serving.py");

#[derive(Serialize)]
#[serde(tag = "do", rename_all = "snake_case")]
pub(crate) enum Request<'a> {
    /// Each file's bytes are a frame.
    Load {
        name: &'a str,
        path: &'a Path,
        files: Vec<&'a Path>,
        policy: Option<&'a str>,
    },
    Initialise,
    Fire {
        instance: u64,
        node_type: &'a str,
        node: &'a str,
        execution: &'a str,
        step: u64,
        settings: &'a Settings,
        inputs: Packed,
        saved: Option<Packed>,
    },
    /// The inputs of each firing.
    Batch {
        node_type: &'a str,
        settings: &'a Settings,
        firings: Vec<Packed>,
    },
    Seed {
        seed: u64,
    },
    Save {
        instance: u64,
    },
    /// It gets no reply.
    Forget {
        instance: u64,
    },
    /// To what a firing node has asked.
    Answer {
        value: Packed,
        error: Option<String>,
    },
}

/// Dropping it runs the set's shutdown hook, and ends the process.
pub(crate) struct Interpreter {
    callee: Callee,
    /// The node types for which runs side by side share one interpreter, each with the size of its batches, if it takes any.
    pub shared: HashMap<String, Option<usize>>,
}

impl Deref for Interpreter {
    type Target = Callee;

    fn deref(&self) -> &Callee {
        &self.callee
    }
}

impl Interpreter {
    /// Starts it, and imports the set. `living` is dropped when the process has ended.
    pub fn start(
        sources: &Sources,
        log: Option<&Path>,
        living: Arc<()>,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<(Self, Vec<NodeType>)> {
        let (folder, socket) = Callee::folder()?;
        std::fs::create_dir(folder.path().join("nodes"))?;
        RUNTIME.iter().try_for_each(|(name, code)| std::fs::write(folder.path().join("nodes").join(name), code))?;
        std::fs::write(folder.path().join("start.py"), include_str!("start.py"))?;

        let mut command = sources.interpreter();
        command.arg(folder.path().join("start.py")).envs([("PYTHONUNBUFFERED", "1"), ("PYTHONFAULTHANDLER", "1")]);
        // A policy's own relative paths start where the person is.
        if sources.policy.is_none() {
            command.current_dir(sources.path.parent().unwrap_or(&sources.path));
        }
        let patience = Patience::of(IMPORT_PATIENCE, is_cancelled);
        let callee = Callee::start(command, &socket, log, patience, move |status| {
            let status = status.map_or_else(|error| error.to_string(), |status| status.to_string().replace(':', ""));
            let complaint = std::fs::read_to_string(folder.path().join("complaint"));
            drop((folder, living));
            complaint.unwrap_or_else(|_| format!("its worker ended with {status}"))
        })?;

        let (files, frames): (_, Vec<_>) = sources.files.iter().map(|(path, bytes)| (&**path, &**bytes)).unzip();
        let load = Request::Load { name: &sources.name, path: &sources.path, files, policy: sources.policy.as_deref() };
        let loaded = callee.call(&load, &frames, patience, &mut |_| Ok(()))?;
        Ok((Self { callee, shared: loaded.get("shared")? }, loaded.get("value")?))
    }

    /// Runs the set's hook, unless it has run.
    pub fn initialise(&self, is_cancelled: &dyn Fn() -> bool) -> Result<()> {
        self.call(&Request::Initialise, &[], Patience::of(INITIALISE_PATIENCE, is_cancelled), &mut |_| Ok(())).map(drop)
    }
}
