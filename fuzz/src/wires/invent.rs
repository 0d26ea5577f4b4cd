//! Makes up a value of any type from what its `Deserialize` asks for, so that seeds cover commands yet to be added.

use fastrand::Rng;
use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, EnumAccess, IntoDeserializer, SeqAccess, VariantAccess, Visitor,
    value::{Error, MapDeserializer},
};

/// Below this many levels, lists are empty and options absent.
const DEEPEST: usize = 12;

/// `None` if the type refuses what it was given.
pub fn invent<T: DeserializeOwned>(seed: u64) -> Option<T> {
    T::deserialize(Inventor { random: Rng::with_seed(seed), depth: 0 }).ok()
}

struct Inventor {
    random: Rng,
    depth: usize,
}

impl Inventor {
    fn child(&mut self) -> Self {
        Self { random: self.random.fork(), depth: self.depth + 1 }
    }

    fn count(&mut self, most: usize) -> usize {
        if self.depth < DEEPEST { self.random.usize(..=most) } else { 0 }
    }
}

struct Items(Inventor, usize);

impl<'de> SeqAccess<'de> for Items {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>, Error> {
        let Some(left) = self.1.checked_sub(1) else { return Ok(None) };
        self.1 = left;
        seed.deserialize(self.0.child()).map(Some)
    }
}

impl IntoDeserializer<'_, Error> for Inventor {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! visit {
    ($($method:ident)+, |$inventor:ident, $visitor:ident| $body:expr) => {$(
        #[allow(unused_mut)]
        fn $method<V: Visitor<'de>>(self, $visitor: V) -> Result<V::Value, Error> {
            let mut $inventor = self;
            $body
        }
    )+};
}

type Names = &'static [&'static str];

impl<'de> Deserializer<'de> for Inventor {
    type Error = Error;

    visit!(deserialize_bool, |it, to| to.visit_bool(it.random.bool()));
    visit!(deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_i8 deserialize_i16 deserialize_i32
        deserialize_i64, |it, to| to.visit_u8(it.random.u8(1..5)));
    // Mostly 1, which is a valid scale, and seldom an invalid anything.
    visit!(deserialize_f32 deserialize_f64, |it, to| to.visit_f64([1.0, 1.0, 0.5][it.random.usize(..3)]));
    visit!(deserialize_str deserialize_string deserialize_char deserialize_identifier, |it, to| {
        let words = ["a", "text", "00000000000000a1", "000000000000000000000000000000b2"];
        to.visit_str(words[it.random.usize(..words.len())])
    });
    visit!(deserialize_bytes deserialize_byte_buf, |it, to| to.visit_byte_buf(vec![0; 12 * it.count(2)]));
    visit!(deserialize_option, |it, to| if it.count(1) == 0 { to.visit_none() } else { to.visit_some(it) });
    visit!(deserialize_unit deserialize_ignored_any, |_it, to| to.visit_unit());
    visit!(deserialize_seq, |it, to| to.visit_seq(Items(it.child(), it.count(2))));
    visit!(deserialize_map, |it, to| {
        to.visit_map(MapDeserializer::new((0..it.count(2)).map(|_| (it.child(), it.child()))))
    });
    visit!(deserialize_any, |it, to| match it.count(3) {
        0 => it.deserialize_str(to),
        1 => it.deserialize_f64(to),
        2 => it.deserialize_seq(to),
        _ => it.deserialize_map(to),
    });

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, to: V) -> Result<V::Value, Error> {
        to.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, to: V) -> Result<V::Value, Error> {
        to.visit_newtype_struct(self)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, length: usize, to: V) -> Result<V::Value, Error> {
        to.visit_seq(Items(self, length))
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(self, _: &str, length: usize, to: V) -> Result<V::Value, Error> {
        to.visit_seq(Items(self, length))
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, fields: Names, to: V) -> Result<V::Value, Error> {
        to.visit_seq(Items(self, fields.len()))
    }

    fn deserialize_enum<V: Visitor<'de>>(mut self, _: &str, variants: Names, to: V) -> Result<V::Value, Error> {
        to.visit_enum(Variant(variants[self.random.usize(..variants.len())], self))
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

struct Variant(&'static str, Inventor);

impl<'de> EnumAccess<'de> for Variant {
    type Error = Error;
    type Variant = Inventor;

    fn variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<(T::Value, Inventor), Error> {
        seed.deserialize(self.0.into_deserializer()).map(|name| (name, self.1))
    }
}

impl<'de> VariantAccess<'de> for Inventor {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        Ok(())
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(mut self, seed: T) -> Result<T::Value, Error> {
        seed.deserialize(self.child())
    }

    fn tuple_variant<V: Visitor<'de>>(self, length: usize, to: V) -> Result<V::Value, Error> {
        self.deserialize_tuple(length, to)
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: Names, to: V) -> Result<V::Value, Error> {
        self.deserialize_tuple(fields.len(), to)
    }
}
