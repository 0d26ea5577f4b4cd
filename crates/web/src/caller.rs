//! Who a request is from, and what they may do.

use std::{
    net::{IpAddr, SocketAddr},
    sync::Arc,
};

use axum::{
    extract::{ConnectInfo, FromRequestParts},
    http::{HeaderMap, StatusCode, header, request::Parts},
};
use canvas_engine::sharing::{Credential, Denial};
use canvas_model::{AccessKey, Clearance};

use crate::{app::App, failure::Failure};

pub(crate) const TOO_MANY_ATTEMPTS: &str = "too many wrong keys came from this address; wait a minute";

/// Anyone, with whatever they showed.
pub(crate) struct Visitor {
    pub credential: Credential,
    pub address: IpAddr,
}

/// The holder of a key that works.
pub(crate) struct Caller(pub AccessKey);

/// The token in the sign-in cookie.
pub(crate) fn sign_in_token(app: &App, headers: &HeaderMap) -> Option<String> {
    let (cookies, start) = (headers.get_all(header::COOKIE).iter(), format!("{}=", app.names.cookie()));
    let mut pairs = cookies.flat_map(|line| line.as_bytes().split(|byte| *byte == b';'));
    pairs.find_map(|pair| Some(str::from_utf8(pair).ok()?.trim().strip_prefix(&start)?.into()))
}

impl FromRequestParts<Arc<App>> for Visitor {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, Failure> {
        let peer = ConnectInfo::<SocketAddr>::from_request_parts(parts, app).await.map_err(Failure::internal)?;
        let authorization = parts.headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
        let credential = match authorization.and_then(|text| text.split_once(' ')) {
            Some((scheme, key)) if scheme.eq_ignore_ascii_case("bearer") => Credential::Key(key.trim().into()),
            // A browser sends its cookie unasked, so that is good only for reading.
            _ if parts.method.is_safe() => {
                sign_in_token(app, &parts.headers).map_or(Credential::None, Credential::SignIn)
            }
            _ => Credential::None,
        };
        Ok(Self { credential, address: peer.ip() })
    }
}

impl Visitor {
    /// Counts a wrong key. A right one is never held up by these, since behind a proxy all have one address.
    pub fn note<T>(&self, app: &App, verdict: Result<T, Denial>) -> Result<Result<T, Denial>, Failure> {
        if let (Credential::Key(_), Err(Denial::SignInRequired)) = (&self.credential, &verdict) {
            if app.attempts.are_spent(self.address) {
                return Err(Failure(StatusCode::TOO_MANY_REQUESTS, TOO_MANY_ATTEMPTS.into()));
            }
            app.attempts.count_failure(self.address);
        }
        Ok(verdict)
    }

    pub async fn identify(&self, app: &Arc<App>) -> Result<Result<AccessKey, Denial>, Failure> {
        let credential = self.credential.clone();
        self.note(app, app.ask(move |desk| desk.identify(credential)).await?)
    }
}

impl FromRequestParts<Arc<App>> for Caller {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, Failure> {
        let visitor = Visitor::from_request_parts(parts, app).await?;
        visitor.identify(app).await?.map(Self).map_err(|denial| {
            let cause = match (denial, visitor.credential) {
                (Denial::KeyRevoked, _) => "this key has been revoked",
                (_, Credential::Key(_)) => "this key is not known",
                _ => "give a key in the header `Authorization: Bearer KEY`",
            };
            Failure(StatusCode::UNAUTHORIZED, cause.into())
        })
    }
}

impl Caller {
    /// Returns all that it may do with the agent's boards.
    pub fn needs(&self, least: Clearance, agent: &str) -> Result<Clearance, Failure> {
        self.0.clearance(Some(agent)).filter(|has| *has >= least).ok_or_else(|| {
            Failure::forbidden(match least {
                _ if self.0.is_personal() => format!("this takes a key that {} the agent {agent:?}", least.name()),
                Clearance::Owns => "only a person can pin, share or delete in bulk; this is an agent's key".into(),
                _ => "an agent's key reaches only that agent's boards".into(),
            })
        })
    }
}
