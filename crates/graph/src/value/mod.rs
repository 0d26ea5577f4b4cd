//! What travels on wires. Every value is cheap to clone.

mod conform;
mod json;

use std::{any::Any, collections::BTreeMap, fmt::Debug, sync::Arc};

use canvas_model::{Array, Depth, Image, Pose};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::limits;

pub type Metrics = BTreeMap<String, f64>;

/// Serde keeps all of a value, for checkpoints. `to_json` and `summary` are for reading.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Value {
    /// Fits every wire, and counts as an input that has arrived.
    #[default]
    Null,
    Bool(bool),
    /// With `Text`, what a DISCRETE_ACTION is.
    Int(i64),
    Float(f64),
    Text(Arc<str>),
    /// Always `Rgb8`.
    Image(Arc<Image>),
    Depth(Arc<Depth>),
    Pose(Pose),
    Control(Arc<Control>),
    Metrics(Arc<Metrics>),
    List(Arc<Vec<Value>>),
    /// A JSON object, or any values by name.
    Record(Arc<Values>),
    Tensor(Arc<Tensor>),
    /// It is read back from a checkpoint in its plain form.
    #[serde(serialize_with = "serialize_plain", deserialize_with = "deserialize_plain")]
    Opaque(Shared),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Control {
    pub pos: [f64; 3],
    /// An axis, as long as the angle.
    pub rot: [f64; 3],
    /// From −1, closed, to 1, open.
    pub gripper: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub joint_position: Option<Vec<f64>>,
}

/// An array as NumPy has it, in C order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tensor {
    /// Such as `<f4` or `|u1`.
    pub dtype: String,
    pub shape: Vec<usize>,
    pub bytes: Array<u8>,
}

/// A value of some domain, such as a map or a cloud, which travels on ANY wires without being copied.
pub trait Opaque: Any + Debug + Send + Sync {
    /// A few words, such as "map of 200×200 cells".
    fn summary(&self) -> String;

    /// All of it in other kinds of value, such as a record of tensors. Checkpoints keep this, and Python gets it.
    fn to_plain(&self) -> Value;

    fn from_plain(plain: &Value) -> anyhow::Result<Self>
    where
        Self: Sized;
}

#[derive(Clone, Debug)]
pub struct Shared(pub Arc<dyn Opaque>);

impl PartialEq for Shared {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0.to_plain() == other.0.to_plain()
    }
}

/// An opaque value whose type is not known until a node asks for it.
#[derive(Debug, Serialize, Deserialize)]
struct Restored {
    summary: String,
    plain: Value,
}

impl Opaque for Restored {
    fn summary(&self) -> String {
        self.summary.clone()
    }

    fn to_plain(&self) -> Value {
        self.plain.clone()
    }

    fn from_plain(plain: &Value) -> anyhow::Result<Self> {
        Ok(Self { summary: plain.describe(), plain: plain.clone() })
    }
}

fn serialize_plain<S: Serializer>(shared: &Shared, serializer: S) -> Result<S::Ok, S::Error> {
    Restored { summary: shared.0.summary(), plain: shared.0.to_plain() }.serialize(serializer)
}

fn deserialize_plain<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Shared, D::Error> {
    Ok(Shared(Arc::new(Restored::deserialize(deserializer)?)))
}

macro_rules! kinds {
    ($($variant:ident: $type:ty, $getter:ident;)*) => {$(
        impl From<$type> for Value {
            fn from(value: $type) -> Self {
                Self::$variant(Arc::new(value))
            }
        }

        impl From<Arc<$type>> for Value {
            fn from(value: Arc<$type>) -> Self {
                Self::$variant(value)
            }
        }

        impl Value {
            pub fn $getter(&self) -> Option<&Arc<$type>> {
                if let Self::$variant(value) = self { Some(value) } else { None }
            }
        }
    )*};
}

kinds! {
    Image: Image, as_image;
    Depth: Depth, as_depth;
    Control: Control, as_control;
    Metrics: Metrics, as_metrics;
    List: Vec<Value>, as_list;
    Record: Values, as_record;
    Tensor: Tensor, as_tensor;
}

macro_rules! scalars {
    ($($type:ty => $variant:ident),*) => {$(
        impl From<$type> for Value {
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

scalars!(bool => Bool, i64 => Int, i32 => Int, u32 => Int, f64 => Float, f32 => Float, Pose => Pose);
scalars!(&str => Text, String => Text);

impl FromIterator<Value> for Value {
    fn from_iter<I: IntoIterator<Item = Value>>(items: I) -> Self {
        Self::List(Arc::new(items.into_iter().collect()))
    }
}

impl Value {
    pub fn opaque(value: impl Opaque) -> Self {
        Self::Opaque(Shared(Arc::new(value)))
    }

    pub fn record<'a>(fields: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        Values(fields.into_iter().map(|(name, value)| (name.into(), value)).collect()).into()
    }

    /// The very value if it is a `T`, or else one made from its plain form.
    pub fn to_opaque<T: Opaque>(&self) -> anyhow::Result<Arc<T>> {
        let Self::Opaque(Shared(shared)) = self else { return T::from_plain(self).map(Arc::new) };
        let any: Arc<dyn Any + Send + Sync> = shared.clone();
        any.downcast().or_else(|_| T::from_plain(&shared.to_plain()).map(Arc::new))
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(value) = self { Some(*value) } else { None }
    }

    pub fn as_int(&self) -> Option<i64> {
        if let Self::Int(value) = self { Some(*value) } else { None }
    }

    pub fn as_number(&self) -> Option<f64> {
        if let Self::Float(value) = self { Some(*value) } else { self.as_int().map(|whole| whole as f64) }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn as_pose(&self) -> Option<Pose> {
        if let Self::Pose(pose) = self { Some(*pose) } else { None }
    }

    /// A record's field.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.as_record()?.get(name)
    }

    /// Whether it keeps to the limits of depth and of items, beyond which walking it is not safe.
    pub fn is_within_limits(&self) -> bool {
        fn walk(value: &Value, depth: usize, items: &mut usize) -> bool {
            *items += 1;
            *items <= limits::VALUE_ITEMS
                && match value {
                    Value::List(list) => depth > 0 && list.iter().all(|item| walk(item, depth - 1, items)),
                    Value::Record(all) => depth > 0 && all.iter().all(|(_, field)| walk(field, depth - 1, items)),
                    _ => true,
                }
        }
        walk(self, limits::VALUE_DEPTH, &mut 0)
    }
}

/// Values by name, in order: a firing's inputs, or a record's fields.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Values(pub Vec<(Arc<str>, Value)>);

impl Values {
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.iter().find(|(known, _)| **known == *name).map(|(_, value)| value)
    }

    pub fn set(&mut self, name: impl Into<Arc<str>>, value: Value) {
        let name = name.into();
        match self.0.iter_mut().find(|(known, _)| *known == name) {
            Some((_, old)) => *old = value,
            None => self.0.push((name, value)),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0.iter().map(|(name, value)| (&**name, value))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
