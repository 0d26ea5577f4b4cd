//! Anonymous https requests that reach public addresses only.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ureq::config::Config;
use ureq::http::Uri;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{DefaultConnector, NextTimeout};
use ureq::{Agent, Error};
use url::Url;

const MOST_REDIRECTS: usize = 5;

#[derive(Clone)]
pub struct Fetcher {
    reach: Reach,
    roots: RootCerts,
    /// For the whole fetch: every redirect and the body.
    pub patience: Duration,
}

impl Fetcher {
    pub fn public() -> Self {
        Self { reach: Reach::Public, roots: RootCerts::WebPki, patience: Duration::from_secs(30) }
    }

    /// For tests: reaches these servers and nothing else, and trusts this DER certificate alone.
    pub fn confined_to(servers: &[SocketAddr], certificate: &[u8]) -> Self {
        Self {
            reach: Reach::Only(servers.to_vec()),
            roots: RootCerts::new_with_certs(&[Certificate::from_der(certificate).to_owned()]),
            ..Self::public()
        }
    }

    pub fn fetch(&self, url: &str, most_bytes: u64) -> Result<Vec<u8>, String> {
        let url = https_url(url)?;
        self.follow(url.clone(), most_bytes).map_err(|why| format!("{url} was not fetched: {why}."))
    }

    /// Follows redirects here rather than in ureq, so that each one meets every rule.
    fn follow(&self, mut url: Url, most_bytes: u64) -> Result<Vec<u8>, String> {
        let deadline = Instant::now() + self.patience;
        for _ in 0..=MOST_REDIRECTS {
            let agent = self.agent(deadline.saturating_duration_since(Instant::now()));
            let response = agent.get(url.as_str()).call().map_err(explain)?;
            let status = response.status();
            if status.is_success() {
                return crate::read_at_most(response.into_body().into_reader(), most_bytes);
            }
            let location = response.headers().get("location");
            url = location
                .filter(|_| status.is_redirection())
                .and_then(|location| url.join(location.to_str().ok()?).ok())
                .ok_or_else(|| format!("the server answered {status}"))?;
            if let Some(fault) = fault(&url) {
                return Err(format!("it redirects to an address that {fault}"));
            }
        }
        Err(format!("it redirects more than {MOST_REDIRECTS} times"))
    }

    /// A new agent for each request carries nothing over from the last.
    fn agent(&self, time_left: Duration) -> Agent {
        #[allow(deprecated, reason = "ring has no post-quantum key exchange, which public files do not need")]
        let ring = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(ring).root_certs(self.roots.clone()).build();
        let config = Config::builder()
            .https_only(true)
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .user_agent(concat!("agent-canvas/", env!("CARGO_PKG_VERSION")))
            .timeout_global(Some(time_left))
            .timeout_connect(Some(Duration::from_secs(10)))
            .tls_config(tls)
            .build();
        Agent::with_parts(config, DefaultConnector::new(), self.reach.clone())
    }
}

/// Parses an address that `fetch` would try. Where it leads is known only on connecting.
pub fn https_url(text: &str) -> Result<Url, String> {
    let mut url = Url::parse(text).map_err(|why| format!("{text} is not an address: {why}."))?;
    url.set_fragment(None);
    let Some(fault) = fault(&url) else {
        return Ok(url);
    };
    // The refusal is shown and stored, so it leaves the credentials out.
    _ = (url.set_username(""), url.set_password(None));
    Err(format!("{url} is refused: it {fault}."))
}

fn fault(url: &Url) -> Option<&'static str> {
    if url.scheme() != "https" {
        Some("is not https")
    } else if !url.username().is_empty() || url.password().is_some() {
        Some("holds a user name or password")
    } else {
        None
    }
}

fn explain(error: Error) -> String {
    match error {
        // Alike, so that a refusal does not tell which names a private network has.
        Error::HostNotFound => "its host has no public address".into(),
        Error::Timeout(_) => "the server took too long".into(),
        Error::Io(error) => error.to_string(),
        other => other.to_string(),
    }
}

/// As the resolver, this sees the very addresses that are connected to: a name cannot answer
/// one way to the check and another way to the connection.
#[derive(Clone, Debug)]
enum Reach {
    Public,
    Only(Vec<SocketAddr>),
}

impl Resolver for Reach {
    fn resolve(&self, uri: &Uri, config: &Config, timeout: NextTimeout) -> Result<ResolvedSocketAddrs, Error> {
        let found = DefaultResolver::default().resolve(uri, config, timeout);
        let mut allowed = self.empty();
        for address in found.iter().flat_map(|found| found.iter()) {
            let is_allowed = match self {
                Self::Public => crate::is_public(address.ip()),
                Self::Only(servers) => servers.contains(address),
            };
            if is_allowed {
                allowed.push(*address);
            }
        }
        if allowed.is_empty() {
            return Err(Error::HostNotFound);
        }
        Ok(allowed)
    }
}
