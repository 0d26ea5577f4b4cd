//! OTLP over HTTP, on threads of its own. A request is answered once its spans are stored.

use std::{
    io::Read,
    net::{IpAddr, SocketAddr, TcpListener},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result};
use axum::{
    Router,
    body::Body,
    extract::{Request, State},
    http::{HeaderMap, HeaderName, Method, StatusCode, header, uri::Authority},
    response::{IntoResponse, Response},
    serve::ListenerExt,
};
use canvas_model::Span;
use futures_util::StreamExt;
use prost::Message;
use serde_json::json;
use tokio::{
    runtime::Runtime,
    sync::{OwnedSemaphorePermit, Semaphore},
};

use crate::{Batch, Encoding};

/// Of a request, packed or unpacked. The specification recommends it.
const MOST_BYTES: usize = 64 << 20;
/// Of all the requests that wait to be stored.
const WAITING_BYTES: usize = 256 << 20;
/// What a request counts for beside its body, which bounds their number.
const POSTAGE: u32 = 256 << 10;
/// So many requests are decoded and stored at once.
const WORKERS: usize = 4;
const PATIENCE: Duration = Duration::from_secs(60);

type Store = Box<dyn Fn(Vec<Span>) -> Result<(), String> + Send + Sync>;

struct Door {
    store: Store,
    is_on_loopback: bool,
    room: Arc<Semaphore>,
}

/// It serves until it is dropped.
pub struct Receiver {
    pub address: SocketAddr,
    runtime: Option<Runtime>,
}

pub fn bind(address: SocketAddr) -> Result<TcpListener> {
    TcpListener::bind(address).with_context(|| format!("cannot take OTLP on {address}"))
}

impl Receiver {
    /// `store` returns once the spans would survive a crash. If it fails, the sender is told to try again.
    pub fn start(
        socket: TcpListener,
        store: impl Fn(Vec<Span>) -> Result<(), String> + Send + Sync + 'static,
    ) -> Result<Self> {
        socket.set_nonblocking(true)?;
        let address = socket.local_addr()?;
        let room = Arc::new(Semaphore::new(WAITING_BYTES));
        let door = Door { store: Box::new(store), is_on_loopback: address.ip().is_loopback(), room };
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        let runtime =
            runtime.worker_threads(1).max_blocking_threads(WORKERS).thread_name("otlp").enable_all().build()?;
        let socket = {
            let _within = runtime.enter();
            tokio::net::TcpListener::from_std(socket)?.tap_io(|connection| _ = connection.set_nodelay(true))
        };
        runtime.spawn(axum::serve(socket, Router::new().fallback(answer).with_state(Arc::new(door))).into_future());
        Ok(Self { address, runtime: Some(runtime) })
    }
}

impl Drop for Receiver {
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

struct Refusal(StatusCode, String);

fn refusal(status: StatusCode, why: impl Into<String>) -> Refusal {
    Refusal(status, why.into())
}

fn too_large() -> Refusal {
    refusal(StatusCode::PAYLOAD_TOO_LARGE, format!("a request holds at most {} MiB, unpacked", MOST_BYTES >> 20))
}

/// `google.rpc.Status`, and also a partial success, whose fields have the same numbers and forms.
#[derive(Message)]
struct Remark {
    #[prost(int64, tag = "1")]
    number: i64,
    #[prost(string, tag = "2")]
    text: String,
}

#[derive(Message)]
struct Exported {
    #[prost(message, optional, tag = "1")]
    partial_success: Option<Remark>,
}

fn text(headers: &HeaderMap, name: HeaderName) -> String {
    headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).trim().to_lowercase()).unwrap_or_default()
}

async fn answer(State(door): State<Arc<Door>>, request: Request) -> Response {
    let encoding = match text(request.headers(), header::CONTENT_TYPE).split(';').next().unwrap_or_default().trim() {
        "application/x-protobuf" | "application/protobuf" => Some(Encoding::Protobuf),
        "application/json" => Some(Encoding::Json),
        _ => None,
    };
    let (status, protobuf, json) = match take(door, request, encoding).await {
        Ok(None) => (StatusCode::OK, Vec::new(), json!({})),
        Ok(Some(remark)) => {
            let mut partial = json!({ "errorMessage": remark.text });
            if remark.number > 0 {
                partial["rejectedSpans"] = remark.number.to_string().into();
            }
            let protobuf = Exported { partial_success: Some(remark) }.encode_to_vec();
            (StatusCode::OK, protobuf, json!({ "partialSuccess": partial }))
        }
        Err(Refusal(status, text)) => {
            let json = json!({ "message": text });
            (status, Remark { number: 0, text }.encode_to_vec(), json)
        }
    };
    let mut response = match encoding {
        Some(Encoding::Protobuf) => {
            (status, [(header::CONTENT_TYPE, "application/x-protobuf")], protobuf).into_response()
        }
        _ => (status, axum::Json(json)).into_response(),
    };
    match status {
        StatusCode::SERVICE_UNAVAILABLE => response.headers_mut().insert(header::RETRY_AFTER, 1.into()),
        StatusCode::METHOD_NOT_ALLOWED => {
            response.headers_mut().insert(header::ALLOW, const { header::HeaderValue::from_static("POST") })
        }
        _ => None,
    };
    response
}

/// Gives what the sender should know of a request that was taken.
async fn take(door: Arc<Door>, request: Request, encoding: Option<Encoding>) -> Result<Option<Remark>, Refusal> {
    let (head, body) = request.into_parts();
    let late = |_| Err(refusal(StatusCode::REQUEST_TIMEOUT, "the body took too long to come"));
    let received = tokio::time::timeout(PATIENCE, receive(body, &door.room)).await.unwrap_or_else(late);
    let ((is_gzip, encoding), (bytes, place)) = (door.admit(&head, encoding)?, received?);
    if !head.uri.path().trim_end_matches('/').ends_with("/traces") {
        // An error would have SDKs that send every signal complain each few seconds.
        return Ok(Some(Remark { number: 0, text: "Agent Canvas keeps only traces; these were dropped".into() }));
    }
    let work = move || {
        let _place = place;
        let bytes = if is_gzip { unpack(&bytes)? } else { bytes };
        let batch = Batch::of_request(&bytes, encoding, crate::export::exporter_id());
        let Batch { spans, rejected, why, .. } = batch.map_err(|why| refusal(StatusCode::BAD_REQUEST, why.0))?;
        drop(bytes);
        if !spans.is_empty() {
            (door.store)(spans).map_err(|why| refusal(StatusCode::SERVICE_UNAVAILABLE, why))?;
        }
        Ok(why.map(|text| Remark { number: rejected as i64, text }))
    };
    let failed = |_| Err(refusal(StatusCode::SERVICE_UNAVAILABLE, "the receiver is closing"));
    tokio::task::spawn_blocking(work).await.unwrap_or_else(failed)
}

impl Door {
    /// Gives whether the body is packed, and its encoding.
    fn admit(
        &self,
        head: &axum::http::request::Parts,
        encoding: Option<Encoding>,
    ) -> Result<(bool, Encoding), Refusal> {
        // Browsers name an origin on every post, and SDKs never do.
        if head.headers.contains_key(header::ORIGIN) {
            return Err(refusal(StatusCode::FORBIDDEN, "web pages may not send traces here"));
        }
        if self.is_on_loopback && !is_local(&text(&head.headers, header::HOST)) {
            return Err(refusal(StatusCode::FORBIDDEN, "this port answers only to localhost and loopback addresses"));
        }
        if !["/v1/traces", "/v1/metrics", "/v1/logs"].contains(&head.uri.path().trim_end_matches('/')) {
            return Err(refusal(StatusCode::NOT_FOUND, "this is Agent Canvas; post OTLP to /v1/traces"));
        }
        if head.method != Method::POST {
            return Err(refusal(StatusCode::METHOD_NOT_ALLOWED, "OTLP is sent with POST"));
        }
        let unsupported = |why| refusal(StatusCode::UNSUPPORTED_MEDIA_TYPE, why);
        let encoding =
            encoding.ok_or_else(|| unsupported("Content-Type is application/x-protobuf or application/json"))?;
        match &*text(&head.headers, header::CONTENT_ENCODING) {
            "gzip" => Ok((true, encoding)),
            "" | "identity" | "none" => Ok((false, encoding)),
            _ => Err(unsupported("Content-Encoding is gzip or absent")),
        }
    }
}

/// Any other name may be one that a stranger's site has pointed here, but for those that containers have for their host.
fn is_local(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        ["localhost", "host.docker.internal", "host.containers.internal"].contains(&name)
            || name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback() || address.is_unspecified())
    })
}

/// Gives the body and its share of the room. A refused one is still read to its end, unless that is far off: a sender
/// that is cut off while it writes sees a broken connection, and never the reason.
async fn receive(body: Body, room: &Arc<Semaphore>) -> Result<(Vec<u8>, OwnedSemaphorePermit), Refusal> {
    // Not 429, which some SDKs do not retry.
    let busy = |_| refusal(StatusCode::SERVICE_UNAVAILABLE, "spans come faster than they are stored; try again");
    let mut held = room.clone().try_acquire_many_owned(POSTAGE).map(|place| (Vec::new(), place)).map_err(busy);
    let (mut chunks, mut length) = (body.into_data_stream(), 0);
    while length <= 2 * MOST_BYTES
        && let Some(chunk) = chunks.next().await
    {
        let chunk = chunk.map_err(|_| refusal(StatusCode::BAD_REQUEST, "the body is cut short"))?;
        length += chunk.len();
        held = held.and_then(|(mut bytes, mut place)| {
            if length > MOST_BYTES {
                return Err(too_large());
            }
            place.merge(room.clone().try_acquire_many_owned(chunk.len() as u32).map_err(busy)?);
            bytes.extend_from_slice(&chunk);
            Ok((bytes, place))
        });
    }
    held
}

fn unpack(packed: &[u8]) -> Result<Vec<u8>, Refusal> {
    let mut bytes = Vec::new();
    let unpacked = flate2::read::MultiGzDecoder::new(packed).take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes);
    unpacked.map_err(|error| refusal(StatusCode::BAD_REQUEST, format!("the body is not whole gzip: {error}")))?;
    if bytes.len() > MOST_BYTES { Err(too_large()) } else { Ok(bytes) }
}
