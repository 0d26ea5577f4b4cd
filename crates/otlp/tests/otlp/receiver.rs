use std::sync::{Arc, Mutex, RwLock};

use canvas_otlp::{Receiver, bind};
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceResponse;

use crate::*;

const JSON: (&str, &str) = ("Content-Type", "application/json; charset=utf-8");
const PROTOBUF: (&str, &str) = ("Content-Type", "application/x-protobuf");
const GZIP: (&str, &str) = ("Content-Encoding", "gzip");

struct Port {
    receiver: Receiver,
    stored: Arc<Mutex<Vec<Span>>>,
    /// What the store answers. It waits while this is held.
    disk: Arc<RwLock<Result<(), String>>>,
}

type Answer = ureq::http::Response<Vec<u8>>;

impl Port {
    fn new() -> Self {
        let (stored, disk) = (Arc::<Mutex<Vec<Span>>>::default(), Arc::new(RwLock::new(Ok(()))));
        let (its_stored, its_disk) = (stored.clone(), disk.clone());
        let store = move |spans| its_disk.read().unwrap().clone().map(|()| its_stored.lock().unwrap().extend(spans));
        Self { receiver: Receiver::start(bind(([127, 0, 0, 1], 0).into()).unwrap(), store).unwrap(), stored, disk }
    }

    fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &[u8]) -> Answer {
        let request =
            ureq::http::Request::builder().method(method).uri(format!("http://{}{path}", self.receiver.address));
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().new_agent();
        agent.run(request.body(body).unwrap()).unwrap().map(|mut body| body.read_to_vec().unwrap())
    }

    fn post(&self, headers: &[(&str, &str)], body: impl AsRef<[u8]>) -> Answer {
        self.send("POST", "/v1/traces", headers, body.as_ref())
    }

    fn take(&self) -> Vec<Span> {
        std::mem::take(&mut self.stored.lock().unwrap())
    }
}

fn json_of(answer: &Answer) -> Value {
    serde_json::from_slice(answer.body()).unwrap()
}

#[test]
fn both_encodings_are_taken_and_answered_in_kind() {
    let (port, json, protobuf) = (Port::new(), as_json().to_string().into_bytes(), as_protobuf(&[expected()]));
    for (kind, body, reply) in [(JSON, json, "{}"), (PROTOBUF, protobuf, "")] {
        for answer in [port.post(&[kind], &body), port.post(&[kind, GZIP], gzip(&body))] {
            assert_eq!((answer.status().as_u16(), &**answer.body()), (200, reply.as_bytes()));
            assert!(kind.1.starts_with(answer.headers()["content-type"].to_str().unwrap()));
        }
        assert_eq!(port.take(), [expected(), expected()]);
        assert_eq!(port.post(&[kind], reply).status(), 200);
    }
}

#[test]
fn good_spans_are_kept_and_bad_ones_counted() {
    let port = Port::new();
    let spans = [Span { id: SpanId(0), ..expected() }, expected(), Span { start: 0, end: None, ..expected() }];
    let answer = port.post(&[PROTOBUF], as_protobuf(&spans));
    let partial = ExportTraceServiceResponse::decode(&**answer.body()).unwrap().partial_success.unwrap();
    assert_eq!((answer.status().as_u16(), partial.rejected_spans, port.take()), (200, 2, vec![expected()]));
    assert!(partial.error_message.contains("ids must not be zero"));

    let answer = port.post(&[JSON], as_json().to_string().replace("eee19b7ec3c1b174", "abc"));
    assert_eq!((&json_of(&answer)["partialSuccess"]["rejectedSpans"], port.take()), (&json!("1"), vec![]));
}

#[test]
fn a_bad_request_gets_its_status_and_stores_nothing() {
    let (port, good) = (Port::new(), as_json().to_string().into_bytes());
    let deep = (0..60).fold(json!(1), |inner, _| json!([inner]));
    let deep = as_protobuf(&[Span { attributes: [("deep".into(), deep)].into_iter().collect(), ..expected() }]);
    let hollow = format!(r#"{{"resourceSpans": [{}{{}}]}}"#, "{},".repeat(500_000));
    let bomb = gzip(&vec![b' '; 1 << 20]).repeat(65);
    let cases: [(&[_], &[u8], u16, &str); 13] = [
        (&[JSON], b"{\n\"resourceSpans\": 1}", 400, "line 2, column 18"),
        (&[JSON], b"", 400, "cut short"),
        (&[JSON], b"[]", 400, "resourceSpans"),
        (&[JSON], hollow.as_bytes(), 400, "far more values"),
        (&[PROTOBUF], &good, 400, "byte 0"),
        (&[PROTOBUF], &deep, 400, "nested"),
        (&[JSON, GZIP], &good, 400, "gzip"),
        (&[JSON, GZIP], &bomb, 413, "64 MiB"),
        (&[JSON], &vec![b' '; 65 << 20], 413, "64 MiB"),
        (&[("Content-Type", "text/plain")], &good, 415, "Content-Type"),
        (&[JSON, ("Content-Encoding", "br")], &good, 415, "Content-Encoding"),
        (&[JSON, ("Origin", "https://example.com")], &good, 403, "web pages"),
        (&[JSON, ("Host", "localhost.example.com:4318")], &good, 403, "localhost"),
    ];
    for (headers, body, status, cause) in cases {
        let answer = port.post(headers, body);
        let said = String::from_utf8_lossy(answer.body());
        assert!(answer.status() == status && said.contains(cause), "{cause}: {} {said}", answer.status());
    }
    assert_eq!(port.send("POST", "/v2/traces", &[JSON], &good).status(), 404);
    assert_eq!(port.send("PUT", "/v1/traces", &[JSON], &good).headers()["allow"], "POST");
    let metrics = port.send("POST", "/v1/metrics", &[JSON], &good);
    assert!(metrics.status() == 200 && json_of(&metrics)["partialSuccess"]["errorMessage"].is_string());
    assert_eq!(port.take(), []);
}

#[test]
fn what_cannot_be_stored_is_to_be_sent_again() {
    let port = Port::new();
    *port.disk.write().unwrap() = Err("the disk is full".into());
    let answer = port.post(&[JSON], as_json().to_string());
    assert_eq!((answer.status().as_u16(), json_of(&answer)), (503, json!({"message": "the disk is full"})));
    assert_eq!(answer.headers()["retry-after"], "1");
}

#[test]
fn a_store_that_is_behind_turns_senders_away_and_loses_nothing_that_was_taken() {
    let port = Port::new();
    // An unknown field of 60 MiB: five such requests are more than may wait.
    let padded = [as_protobuf(&[expected()]), vec![0x7a, 0x80, 0x80, 0x80, 30], vec![0; 60 << 20]].concat();
    let (sender, statuses) = std::sync::mpsc::channel();
    std::thread::scope(|threads| {
        let stalled = port.disk.write().unwrap();
        (0..5).for_each(|_| drop(threads.spawn(|| sender.send(port.post(&[PROTOBUF], &padded).status()))));
        assert_eq!(statuses.recv().unwrap(), 503);
        drop(stalled);
    });
    let taken = statuses.try_iter().filter(|status| *status == 200).count();
    assert!(taken > 0 && port.take().len() == taken);
}
