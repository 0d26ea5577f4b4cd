//! Starting the web server, which a crate further down provides.

use std::{net::SocketAddr, sync::Arc};

use anyhow::Result;
use canvas_engine::Handle;
use canvas_model::{Outcome, Reply, SharingReply, WebPort};

pub type OpenSite = Arc<dyn Fn(&Handle, WebPort) -> Result<Site> + Send + Sync>;

pub struct Site {
    pub address: SocketAddr,
    /// What links begin with.
    pub url: String,
    /// It serves until this is dropped.
    pub server: Box<dyn Send>,
}

pub struct Web {
    pub open: OpenSite,
    /// Served for as long as the engine runs. Without it, a client may ask for one.
    pub port: Option<WebPort>,
}

/// For a client, whose connection holds the site.
pub(crate) fn open_for(held: &mut Option<Site>, open: &OpenSite, engine: &Handle, port: WebPort) -> Outcome {
    let site = held.insert(open(engine, port).map_err(|error| format!("{error:#}"))?);
    Ok(Reply::Sharing(SharingReply::Serving { address: site.address, url: site.url.clone() }))
}
