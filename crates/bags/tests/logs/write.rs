//! Small logs. Most tests give ROS's types as JSON, which decodes to the same values as CDR and is easier to read.

use std::{collections::BTreeMap, io::Write};

use mcap::{Compression, WriteOptions, records::MessageHeader};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::seed;

pub const START: u64 = 1_700_000_000_000_000_000;

pub fn file(bytes: &[u8]) -> NamedTempFile {
    let mut file = NamedTempFile::with_suffix(".mcap").unwrap();
    file.write_all(bytes).unwrap();
    file
}

#[derive(Clone)]
pub struct Channel<'a> {
    pub topic: &'a str,
    pub schema: &'a str,
    pub encoding: &'a str,
    pub language: &'a str,
    pub definition: &'a [u8],
}

impl<'a> Channel<'a> {
    /// A standard type, or one with the given `.msg` text.
    pub fn cdr(topic: &'a str, schema: &'a str, definition: &'a str) -> Self {
        Self { topic, schema, encoding: "cdr", language: "ros2msg", definition: definition.as_bytes() }
    }
}

pub struct Log(mcap::Writer<std::io::Cursor<Vec<u8>>>);

impl Log {
    pub fn new() -> Self {
        Self::with(WriteOptions::new().compression(Some(Compression::Zstd)))
    }

    pub fn with(options: WriteOptions) -> Self {
        Self(options.create(Default::default()).unwrap())
    }

    pub fn declare(&mut self, channel: &Channel) -> u16 {
        let schema = self.0.add_schema(channel.schema, channel.language, channel.definition).unwrap();
        self.0.add_channel(schema, channel.topic, channel.encoding, &BTreeMap::new()).unwrap()
    }

    pub fn add(&mut self, channel: &Channel, millis: u64, data: &[u8]) -> &mut Self {
        self.add_at(channel, START + millis * 1_000_000, data)
    }

    pub fn add_at(&mut self, channel: &Channel, log_time: u64, data: &[u8]) -> &mut Self {
        let header = MessageHeader { channel_id: self.declare(channel), sequence: 0, log_time, publish_time: log_time };
        self.0.write_to_known_channel(&header, data).unwrap();
        self
    }

    pub fn json(&mut self, topic: &str, schema: &str, millis: u64, message: Value) -> &mut Self {
        let channel = Channel { topic, schema, encoding: "json", language: "jsonschema", definition: b"{}" };
        self.add(&channel, millis, message.to_string().as_bytes())
    }

    pub fn bytes(&mut self) -> Vec<u8> {
        let mut writer = std::mem::replace(self, Self::new()).0;
        writer.finish().unwrap();
        let log = writer.into_inner().into_inner();
        save_messages(&log);
        log
    }

    pub fn read(&mut self) -> crate::Read {
        crate::Read::of(&self.bytes())
    }
}

/// As a seed for the fuzzer, which puts them in a log again.
fn save_messages(log: &[u8]) {
    let (mut input, mut last) = (Vec::new(), None);
    for message in mcap::MessageStream::new(log).into_iter().flatten().map_while(Result::ok).take(20) {
        let channel = &message.channel;
        if let Some(schema) = channel.schema.as_ref().filter(|_| last.replace(channel.id) != Some(channel.id)) {
            let name = format!("{} {} {} {}", channel.topic, schema.name, schema.encoding, channel.message_encoding);
            input.extend(seed::part(&name, &schema.data));
        }
        input.extend(seed::part(&message.log_time.to_string(), &message.data));
    }
    seed::save(&input);
}

pub fn stamp(nanos: u64) -> Value {
    json!({"sec": nanos / 1_000_000_000, "nanosec": nanos % 1_000_000_000})
}

pub fn header(frame: &str) -> Value {
    json!({"stamp": stamp(0), "frame_id": frame})
}

pub fn xyz([x, y, z]: [f64; 3]) -> Value {
    json!({"x": x, "y": y, "z": z})
}

/// Turned about Z.
pub fn pose(position: [f64; 3], degrees: f64) -> Value {
    let (z, w) = (degrees.to_radians() / 2.0).sin_cos();
    json!({"position": xyz(position), "orientation": {"x": 0, "y": 0, "z": z, "w": w}})
}

/// A CDR message, field by field.
#[derive(Clone)]
pub struct Cdr(pub Vec<u8>);

impl Cdr {
    pub fn new() -> Self {
        Self(vec![0, 1, 0, 0])
    }

    pub fn big_endian() -> Self {
        Self(vec![0; 4])
    }

    pub fn put<T: bytemuck::Pod>(mut self, numbers: &[T]) -> Self {
        for number in numbers {
            self.0.resize(4 + (self.0.len() - 4).next_multiple_of(size_of::<T>()), 0);
            let start = self.0.len();
            self.0.extend(bytemuck::bytes_of(number));
            if self.0[1] == 0 {
                self.0[start..].reverse();
            }
        }
        self
    }

    pub fn list<T: bytemuck::Pod>(self, numbers: &[T]) -> Self {
        self.put(&[numbers.len() as u32]).put(numbers)
    }

    pub fn bytes(self, bytes: &[u8]) -> Self {
        Self([&self.put(&[bytes.len() as u32]).0, bytes].concat())
    }

    pub fn text(self, text: &str) -> Self {
        self.bytes(format!("{text}\0").as_bytes())
    }

    pub fn header(self, nanos: u64, frame: &str) -> Self {
        self.put(&[(nanos / 1_000_000_000) as u32, (nanos % 1_000_000_000) as u32]).text(frame)
    }
}

/// A `PoseStamped` at this x, with no stamp.
pub fn pose_stamped(x: f64) -> Vec<u8> {
    Cdr::new().header(0, "map").put(&[x, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]).0
}

pub fn poses() -> Channel<'static> {
    Channel::cdr("/pose", "geometry_msgs/msg/PoseStamped", "")
}

/// A square `mono8` image of one shade.
pub fn grey_image(nanos: u64, side: u32, shade: u8) -> Vec<u8> {
    let head = Cdr::new().header(nanos, "eye").put(&[side, side]).text("mono8").put(&[0_u8]).put(&[side]);
    head.bytes(&vec![shade; (side * side) as usize]).0
}
