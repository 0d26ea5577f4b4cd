//! The names that this server answers to.

use std::net::{Ipv4Addr, SocketAddr};

use anyhow::{Context, Result, ensure};
use url::{Host, Url};

pub(crate) struct Names {
    /// What links begin with: a scheme, a host and a port.
    pub url: String,
    host: Option<Host>,
    is_on_loopback: bool,
}

/// In the form that browsers give as `Origin`.
pub fn public_url(text: &str) -> Result<String> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.context("give a URL such as https://boards.example.com")?;
    let origin = url.origin().ascii_serialization();
    ensure!(url.as_str() == format!("{origin}/"), "give only a scheme, a host and a port, as in {origin}");
    Ok(origin)
}

impl Names {
    pub fn new(address: SocketAddr, public: Option<&str>) -> Result<Self> {
        let ip = Some(address.ip()).filter(|ip| !ip.is_unspecified()).unwrap_or(Ipv4Addr::LOCALHOST.into());
        let url = public_url(public.unwrap_or(&format!("http://{}", SocketAddr::new(ip, address.port()))))?;
        let host = Url::parse(&url)?.host().map(|host| host.to_owned());
        Ok(Self { url, host, is_on_loopback: address.ip().is_loopback() })
    }

    /// Any other name may be one that a stranger's site has pointed here. The port may be a tunnel's.
    pub fn is_own_host(&self, header: &str) -> bool {
        let url = Url::parse(&format!("http://{header}")).ok().filter(|_| !header.contains(['/', '\\', '@', '?', '#']));
        url.as_ref().and_then(Url::host).is_some_and(|host| match host {
            _ if Some(host.to_owned()) == self.host => true,
            Host::Domain(name) => name == "localhost",
            Host::Ipv4(ip) => ip.is_loopback() || !self.is_on_loopback,
            Host::Ipv6(ip) => ip.is_loopback() || !self.is_on_loopback,
        })
    }

    pub fn is_own_origin(&self, origin: &str, host: &str) -> bool {
        let is_downgraded = self.url.strip_prefix("https://") == Some(host);
        origin == self.url || origin.strip_prefix("http://") == Some(host) && !is_downgraded
    }

    /// Browsers do not tell ports apart when they keep cookies, so the name does.
    pub fn cookie(&self) -> String {
        let port = self.url.rsplit(':').next().filter(|port| port.parse::<u16>().is_ok());
        format!("agent_canvas{}", port.map(|port| format!("_{port}")).unwrap_or_default())
    }
}
