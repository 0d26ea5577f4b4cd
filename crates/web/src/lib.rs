//! The REST API, and a read-only web page for each shared board.
//!
//! It runs in the engine's process, on threads of its own. Boards are written through the agents' tools, and changed
//! by a person's commands, so the same checks apply.

mod api;
mod app;
mod attempts;
mod caller;
mod failure;
mod guard;
mod listener;
mod live;
mod names;
mod pages;

use std::{net::SocketAddr, path::Path, sync::Arc};

use anyhow::{Context, Result};
pub use api::{share_json, timestamp};
use axum::{Router, extract::DefaultBodyLimit, middleware, serve::ListenerExt};
use canvas_engine::{Handle, Home};
use canvas_gateway::Site;
use canvas_model::WebPort;
pub use names::public_url;
use tokio::{net::TcpListener, runtime::Runtime};

use crate::{app::App, listener::Port, names::Names};

const FORM_BYTES: usize = 4 << 10;
/// Those that wait for the engine, write or draw.
const BLOCKING_THREADS: usize = 32;

struct Server {
    app: Arc<App>,
    runtime: Option<Runtime>,
}

impl Drop for Server {
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
        self.app.desk.close();
    }
}

/// `program` is this one, which the tools would start if they found no engine.
pub fn serve(engine: &Handle, home: &Home, program: &Path, port: &WebPort) -> Result<Site> {
    let socket = std::net::TcpListener::bind(port.address);
    let socket = socket.with_context(|| format!("cannot serve pages on {}", port.address))?;
    socket.set_nonblocking(true)?;
    let address = socket.local_addr()?;
    let names = Names::new(address, port.public_url.as_deref())?;
    let url = names.url.clone();

    let mut server = Server { app: Arc::new(App::new(engine, home, program, names)?), runtime: None };
    let routes = Router::new()
        .nest("/api", api::routes())
        .merge(pages::routes())
        .layer(DefaultBodyLimit::max(FORM_BYTES))
        .layer(middleware::from_fn_with_state(server.app.clone(), guard::guard))
        .with_state(server.app.clone());
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    runtime.worker_threads(2).max_blocking_threads(BLOCKING_THREADS).thread_name("web").enable_all();
    let runtime = server.runtime.insert(runtime.build()?);
    let socket = {
        let _within = runtime.enter();
        Port::new(TcpListener::from_std(socket)?).tap_io(|connection| connection.send_at_once())
    };
    runtime.spawn_blocking(pages::prepare);
    runtime.spawn(axum::serve(socket, routes.into_make_service_with_connect_info::<SocketAddr>()).into_future());
    Ok(Site { address, url, server: Box::new(server) })
}
