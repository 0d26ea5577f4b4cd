//! CDR, ROS 1, IDL, protobuf and JSON.

use canvas_model::LayerKind::{Image, Points};
use prost_reflect::{
    prost::Message,
    prost_types::{
        DescriptorProto, FieldDescriptorProto, FileDescriptorProto, FileDescriptorSet,
        field_descriptor_proto::{Label, Type},
    },
};

use crate::{
    row,
    write::{Cdr, Channel, Log, pose_stamped, poses},
};

const MSG: &str = "# A comment = 1\r\nuint8 MODE = 3\r\nstring NAME=a # b\r\nbool ok true\r\nfloat64[] none\r\nint16[2] pair\r\n\
    string<=8 note \"a=b\"\r\nPart[<=2] parts\r\nstd_msgs/Empty nothing\r\nuint64 last\r\n=====\r\nMSG: mine/msg/Part\r\nfloat64 mass";
const IDL: &str = r#"
================================================================================
IDL: mine/msg/All
#include "mine/msg/Part.idl"
module mine { module msg {
  typedef short int16__2[2];
  module All_Constants { const string NAME = "a;\"}"; };
  @verbatim (language="comment", text="it's (all) here")
  struct All { // };
    @default (value=TRUE) boolean ok;
    sequence<double> none; int16__2 pair; string<8> note; /* struct { */
    sequence<mine::msg::Part, 2> parts; std_msgs::msg::Empty nothing; unsigned long long last;
  };
}; };
================================================================================
IDL: mine/msg/Part
module mine { module msg { struct Part { double mass; }; }; };"#;

#[test]
fn cdr_is_read_in_both_byte_orders_and_by_both_languages() {
    for (start, language, definition) in [(Cdr::new(), "ros2msg", MSG), (Cdr::big_endian(), "ros2idl", IDL)] {
        let message = start.put(&[1_u8]).list::<f64>(&[]).put(&[-2_i16, 3]).text("abcde").list(&[0.5, 1.5]);
        let channel = Channel { language, ..Channel::cdr("/all", "mine/msg/All", definition) };
        let mut read = Log::new().add(&channel, 0, &message.put(&[0_u8]).put(&[1_u64 << 40]).0).read();
        let found = ["ok", "pair[0]", "parts[1].mass", "last"].map(|name| read.field(&format!("all/{name}"))[0]);
        assert_eq!((found, read.warnings), ([1.0, -2.0, 1.5, 2_f64.powi(40)], vec![]));
    }
}

#[test]
fn ros_1_has_no_padding() {
    let definition =
        b"Header header\nbyte sign\nfloat64 value\n===\nMSG: std_msgs/Header\nuint32 seq\ntime stamp\nstring frame_id";
    let channel = Channel { topic: "/a", schema: "mine/A", encoding: "ros1", language: "ros1msg", definition };
    let mut read =
        Log::new().add(&channel, 0, &[&[0; 12][..], b"\x02\0\0\0ab\xff", &2.5_f64.to_le_bytes()].concat()).read();
    assert_eq!([read.field("a/sign"), read.field("a/value")], [[-1.0], [2.5]]);
}

#[test]
fn an_actions_feedback_is_read_by_the_actions_definition() {
    let channel = Channel::cdr("/go", "mine/action/Go_FeedbackMessage", "string goal\n---\n---\nfloat32 left");
    let mut read = Log::new().add(&channel, 0, &Cdr::new().put(&[7_u8; 16]).put(&[4_f32]).0).read();
    assert_eq!(read.field("go/feedback.left"), [4.0]);
}

#[test]
fn a_standard_type_with_a_wrong_definition_is_read_as_the_standard_has_it() {
    let channel = Channel { definition: b"std_msgs/Header header", ..poses() };
    assert_eq!(Log::new().add(&channel, 0, &pose_stamped(3.0)).read().field("pose/pose.position.x"), [3.0]);
}

#[test]
fn what_cannot_be_decoded_is_named_once_and_the_rest_opens() {
    let mut log = Log::new();
    let endless = Channel::cdr("/endless", "a/Loop", "Loop again");
    let hollow = Channel { encoding: "ros1", ..Channel::cdr("/hollow", "a/B", "C[] all\n===\nMSG: a/C") };
    for step in 0..3 {
        log.add(&endless, step, &Cdr::new().0).add(&hollow, step, &[0xff; 4]);
        log.add(&Channel { encoding: "flatbuffer", ..Channel::cdr("/flat", "a.B", "") }, step, b"?");
        log.add(&poses(), step, &pose_stamped(1.0)[..if step == 1 { 76 } else { 30 }]);
    }
    let mut read = log.read();
    assert_eq!(read.field("pose/pose.position.x"), [1.0]);
    for words in ["/endless: a message is left out: it is nested", "more values", "\"flatbuffer\"", "/pose: a message"]
    {
        read.warns_once(words);
    }
}

fn descriptors(name: &str, fields: &[(&str, Type, Label)]) -> Vec<u8> {
    let field = |(&(name, kind, label), number): (&(&str, Type, Label), i32)| FieldDescriptorProto {
        name: Some(name.into()),
        number: Some(number),
        label: Some(label.into()),
        r#type: Some(kind.into()),
        type_name: Some("Inner".into()),
        ..Default::default()
    };
    let message = |name: &str, fields: &[_]| DescriptorProto {
        name: Some(name.into()),
        field: fields.iter().zip(1..).map(field).collect(),
        ..Default::default()
    };
    let message_type = vec![message(name, fields), message("Inner", &[("x", Type::Float, Label::Optional)])];
    let file = FileDescriptorProto { package: Some("foxglove".into()), message_type, ..Default::default() };
    FileDescriptorSet { file: vec![file] }.encode_to_vec()
}

#[test]
fn protobuf_leaves_out_zeros_and_packs_lists() {
    let (one, many) = (Label::Optional, Label::Repeated);
    let fields =
        [("a", Type::Int32, one), ("b", Type::Sint32, many), ("c", Type::Float, many), ("d", Type::Message, one)];
    let definition = &descriptors("Mine", &fields);
    let channel =
        Channel { topic: "t", schema: "foxglove.Mine", encoding: "protobuf", language: "protobuf", definition };
    let [two, three] = [2_f32, 3.0].map(f32::to_le_bytes);
    let full =
        [&[8][..], &[0xff; 9], &[1, 0x12, 2, 3, 4, 0x1a, 4], &two, &[0x1d], &three, &[0x22, 5, 0x0d], &two, &[0x78, 1]];
    let mut read = Log::new().add(&channel, 0, &full.concat()).add(&channel, 1, &[]).read();
    let found = ["a", "b[0]", "b[1]", "c[1]", "d.x"].map(|name| read.field(&format!("t/{name}")));
    assert_eq!(found, [vec![-1.0, 0.0], vec![-2.0], vec![2.0], vec![3.0], vec![2.0]]);
}

#[test]
fn a_protobuf_image_may_name_its_frame_after_its_pixels() {
    let fields = [
        ("width", Type::Uint32),
        ("height", Type::Uint32),
        ("data", Type::Bytes),
        ("encoding", Type::String),
        ("frame_id", Type::String),
    ];
    let definition = &descriptors("RawImage", &fields.map(|(name, kind)| (name, kind, Label::Optional)));
    let channel =
        Channel { topic: "eye", schema: "foxglove.RawImage", encoding: "protobuf", language: "protobuf", definition };
    let message = [&[8, 64, 0x10, 32, 0x1a, 0x80, 0x10][..], &[9; 2048], b"\x22\x05mono8\x2a\x04head"].concat();
    let read = Log::new().add(&channel, 0, &message).read();
    assert_eq!(read.spec("eye", Image).frame.as_deref(), Some("tf/head"));
    assert_eq!(row!(Image, read.last("eye", Image)).data[..], [9; 3 * 2048]);
}

#[test]
fn json_may_hold_pythons_infinity() {
    let channel =
        Channel { topic: "scan", schema: "foxglove.LaserScan", encoding: "json", language: "", definition: b"" };
    let message = br#"{"frame_id": "NaN \"", "start_angle": 0, "end_angle": 1, "ranges": [2, Infinity, NaN]}"#;
    let read = Log::new().add(&channel, 0, message).read();
    assert_eq!(read.spec("scan", Points).frame.as_deref(), Some("tf/NaN \""));
    assert_eq!(row!(Points, read.last("scan", Points)).positions[..], [glam::Vec3::X * 2.0]);
}
