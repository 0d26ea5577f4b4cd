//! A worker, written from `docs/wire.md`.

use super::*;

pub struct Dealer {
    pub socket: zmq::Socket,
    /// Of the last message that was sent.
    pub seq: u64,
}

/// In a header, names a raw frame.
pub fn frame(index: u32) -> Value {
    json!({"frame": index})
}

/// MessagePack, in which [`frame`] is extension type 1 and `{"bin": [..]}` is bytes.
pub fn pack(value: &Value) -> Vec<u8> {
    fn convert(value: &Value) -> rmpv::Value {
        let number = |value: &Value| value.as_u64().unwrap();
        match (value, value.get("frame"), value.get("bin").and_then(Value::as_array)) {
            (_, Some(index), _) => rmpv::Value::Ext(1, (number(index) as u32).to_le_bytes().into()),
            (.., Some(bytes)) => rmpv::Value::Binary(bytes.iter().map(|byte| number(byte) as u8).collect()),
            (Value::Array(items), ..) => items.iter().map(convert).collect(),
            (Value::Object(map), ..) => {
                map.iter().map(|(k, v)| (k.as_str().into(), convert(v))).collect::<Vec<_>>().into()
            }
            _ => rmpv::ext::to_value(value).unwrap(),
        }
    }
    rmp_serde::to_vec(&convert(value)).unwrap()
}

pub fn hello(stream: u32) -> Value {
    json!({"type": "hello", "stream": format!("{stream:032x}"), "name": format!("worker {stream}")})
}

pub fn ipc(home: &Home) -> String {
    format!("ipc://{}", home.socket().unwrap().with_file_name("workers.sock").display())
}

impl Dealer {
    pub fn connect(address: &str) -> Self {
        let socket = zmq::Context::new().socket(zmq::DEALER).unwrap();
        socket.set_linger(0).unwrap();
        socket.set_rcvtimeo(PATIENCE.as_millis() as i32).unwrap();
        // A test's engine is the only one that it may reach, so it does not come back to a port that was freed.
        socket.set_reconnect_ivl(-1).unwrap();
        socket.connect(address).unwrap();
        Self { socket, seq: 0 }
    }

    /// Goes on from where `welcome` says.
    pub fn greeting(home: &Home, stream: u32) -> Self {
        let mut dealer = Self::connect(&ipc(home));
        dealer.send(&hello(stream), &[]);
        dealer.seq = dealer.expect("welcome")["seq"].as_u64().unwrap();
        dealer
    }

    pub fn send(&self, header: &Value, frames: &[Vec<u8>]) {
        let mut versioned = json!({"v": 1});
        versioned.as_object_mut().unwrap().extend(header.as_object().unwrap().clone());
        self.socket.send_multipart(std::iter::once(&pack(&versioned)).chain(frames), 0).unwrap();
    }

    pub fn numbered(&mut self, header: Value, frames: &[Vec<u8>]) {
        self.seq += 1;
        let mut numbered = json!({"seq": self.seq});
        numbered.as_object_mut().unwrap().extend(header.as_object().unwrap().clone());
        self.send(&numbered, frames);
    }

    pub fn receive(&self) -> (Value, Vec<Vec<u8>>) {
        let mut frames = self.socket.recv_multipart(0).unwrap();
        let header: Value = rmp_serde::from_slice(&frames.remove(0)).unwrap();
        assert_eq!(header["v"], 1);
        (header, frames)
    }

    /// The next message but for acknowledgements, which must be of this type.
    pub fn expect(&self, kind: &str) -> Value {
        let header = std::iter::repeat_with(|| self.receive().0).find(|header| header["type"] != "ack").unwrap();
        assert_eq!(header["type"], kind, "{header}");
        header
    }

    pub fn opened(&self) -> PathBuf {
        self.expect("opened")["recording"].as_str().unwrap().into()
    }

    pub fn open(&mut self, world: u32, name: &str) -> PathBuf {
        self.numbered(json!({"type": "open", "world": world, "info": {"name": name, "up": "y"}}), &[]);
        let recording = self.opened();
        self.settle();
        recording
    }

    pub fn log(&mut self, world: u32, entries: Value) {
        self.numbered(json!({"type": "log", "world": world, "entries": entries}), &[]);
    }

    pub fn close(&mut self, world: u32) {
        self.numbered(json!({"type": "close", "world": world}), &[]);
        assert_eq!(self.settle(), [""; 0]);
    }

    /// Waits until all is acknowledged, and returns the errors that came.
    pub fn settle(&self) -> Vec<String> {
        let replies = std::iter::repeat_with(|| self.receive().0);
        let before = replies.take_while(|header| header["type"] != "ack" || header["seq"] != self.seq);
        before.filter_map(|header| Some(header["error"].as_str()?.into())).collect()
    }
}
