//! What all requests share.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::Result;
use canvas_engine::{Handle, Home, sharing::Desk};
use tokio::sync::Semaphore;

use crate::{attempts::Attempts, failure::Failure, live::Live, names::Names};

/// Each may hold a large body. More wait their turn.
const WRITES_AT_ONCE: usize = 8;

pub(crate) type Shared = axum::extract::State<Arc<App>>;

pub(crate) struct App {
    pub desk: Desk,
    pub names: Names,
    pub live: Arc<Live>,
    pub attempts: Attempts,
    pub writes: Arc<Semaphore>,
    pub home: Home,
    pub program: PathBuf,
}

impl App {
    pub fn new(engine: &Handle, home: &Home, program: &Path, names: Names) -> Result<Self> {
        let live = Arc::new(Live::default());
        let listener = live.clone();
        Ok(Self {
            desk: Desk::open(engine, names.url.clone(), move |news| listener.hear(news))?,
            names,
            live,
            attempts: Attempts::default(),
            writes: Arc::new(Semaphore::new(WRITES_AT_ONCE)),
            home: home.clone(),
            program: program.into(),
        })
    }

    /// Does `work` on a thread that may wait for the engine.
    pub async fn ask<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Desk) -> Result<T> + Send + 'static,
    ) -> Result<T, Failure> {
        let app = self.clone();
        Ok(tokio::task::spawn_blocking(move || work(&app.desk)).await.map_err(Failure::internal)??)
    }
}
