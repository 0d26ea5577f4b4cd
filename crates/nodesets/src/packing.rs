//! Values as MessagePack, with each array in a frame of its own. `agent_canvas/nodes/packing.py` is the other side.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use canvas_graph::{Tensor, Value, Values, WireKind, limits};
use rmpv::Value as Packed;

/// The extension type of an array. It holds the array's dtype, shape and frame.
const ARRAY: i8 = 1;

/// The values whose bytes follow a header.
#[derive(Default)]
pub struct Frames(Vec<Value>);

impl Frames {
    pub fn bytes(&self) -> Vec<&[u8]> {
        fn of(value: &Value) -> &[u8] {
            match value {
                Value::Image(image) => &image.data,
                Value::Depth(depth) => bytemuck::cast_slice(&depth.metres),
                Value::Tensor(tensor) => &tensor.bytes,
                _ => &[],
            }
        }
        self.0.iter().map(of).collect()
    }

    pub fn pack_all(&mut self, values: &Values) -> Packed {
        Packed::Map(values.iter().map(|(name, value)| (name.into(), self.pack(value))).collect())
    }

    pub fn pack(&mut self, value: &Value) -> Packed {
        let mut array = |dtype: &str, shape: &[usize]| {
            self.0.push(value.clone());
            Packed::Ext(ARRAY, rmp_serde::to_vec(&(dtype, shape, self.0.len() - 1)).unwrap_or_default())
        };
        match value {
            Value::Null => Packed::Nil,
            Value::Bool(value) => (*value).into(),
            Value::Int(value) => (*value).into(),
            Value::Float(value) => (*value).into(),
            Value::Text(text) => (**text).into(),
            Value::Image(image) => array("|u1", &[image.height as usize, image.width as usize, 3]),
            Value::Depth(depth) => array("<f4", &[depth.height as usize, depth.width as usize]),
            Value::Tensor(tensor) => array(&tensor.dtype, &tensor.shape),
            Value::Pose(_) | Value::Control(_) => self.pack(&value.to_json().into()),
            Value::Metrics(all) => {
                Packed::Map(all.iter().map(|(name, value)| ((**name).into(), (*value).into())).collect())
            }
            Value::List(items) => Packed::Array(items.iter().map(|item| self.pack(item)).collect()),
            Value::Record(fields) => self.pack_all(fields),
            Value::Opaque(shared) => self.pack(&shared.0.to_plain()),
        }
    }
}

/// Takes the frames that it names. On an IMAGE or DEPTH wire, an array becomes that at once, which saves a copy.
pub fn unpack(packed: Packed, frames: &mut [Vec<u8>], kind: WireKind) -> Result<Value> {
    unpack_within(packed, frames, kind, limits::VALUE_DEPTH)
}

fn unpack_within(packed: Packed, frames: &mut [Vec<u8>], kind: WireKind, depth: usize) -> Result<Value> {
    let depth = depth.checked_sub(1).context("the value is nested too deeply")?;
    Ok(match packed {
        Packed::Nil => Value::Null,
        Packed::Boolean(value) => value.into(),
        Packed::Integer(_) | Packed::F32(_) | Packed::F64(_) => {
            packed.as_i64().map_or(Value::Float(packed.as_f64().unwrap_or(f64::NAN)), Value::Int)
        }
        Packed::String(text) => text.as_str().context("the text is not UTF-8")?.into(),
        Packed::Array(items) => {
            items.into_iter().map(|item| unpack_within(item, frames, kind, depth)).collect::<Result<_>>()?
        }
        Packed::Map(fields) => {
            let field = |(name, value): (Packed, _)| {
                let name: Arc<str> = name.as_str().context("a key is not text")?.into();
                Ok((name, unpack_within(value, frames, WireKind::Any, depth)?))
            };
            Values(fields.into_iter().map(field).collect::<Result<_>>()?).into()
        }
        Packed::Ext(ARRAY, facts) => {
            let (dtype, shape, frame): (String, Vec<usize>, usize) = rmp_serde::from_slice(&facts)?;
            let bytes = std::mem::take(frames.get_mut(frame).context("an array's frame is missing")?);
            let item: Option<usize> = dtype.get(2..).and_then(|width| width.parse().ok());
            let length = item.and_then(|item| shape.iter().try_fold(item, |all, side| all.checked_mul(*side)));
            ensure!(length == Some(bytes.len()), "an array's bytes do not fit its shape");
            let tensor = Tensor { dtype, shape, bytes: bytes.into() };
            match kind {
                WireKind::Image | WireKind::Depth => tensor.into_picture(kind).map_err(anyhow::Error::msg)?,
                _ => tensor.into(),
            }
        }
        Packed::Binary(_) | Packed::Ext(..) => bail!("the value is of no known kind"),
    })
}
