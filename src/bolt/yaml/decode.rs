//! Feeding YAML to the model, from either of two parsers.

use std::borrow::Cow;
use std::fmt::Display;

use serde::de::value::{BytesDeserializer, StrDeserializer};
use serde::de::{self, DeserializeSeed, Visitor};

use crate::error::{Error, ErrorKind, Result};
use crate::text::{quoted, unexpected};

impl de::Error for Error {
    fn custom<T: Display>(message: T) -> Error {
        Error::new(ErrorKind::Damaged, message.to_string())
    }
}

/// A parser that is told what should come next.
pub(super) trait Parser<'a> {
    /// An open map or list.
    type Level;

    fn open(&mut self, is_map: bool) -> Result<Self::Level>;

    /// Whether the level has another member. If not, it is closed.
    fn has_more(&mut self, level: &mut Self::Level) -> Result<bool>;

    fn key(&mut self) -> Result<Cow<'a, [u8]>>;

    fn scalar(&mut self) -> Result<Cow<'a, [u8]>>;
}

pub(super) struct Decoder<'a, P> {
    pub parser: P,
    last_key: Cow<'a, [u8]>,
}

impl<'a, P: Parser<'a>> Decoder<'a, P> {
    pub fn new(parser: P) -> Self {
        Decoder { parser, last_key: Cow::default() }
    }

    fn text(&mut self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.parser.scalar()?).into_owned())
    }
}

struct Members<'d, 'a, P: Parser<'a>>(&'d mut Decoder<'a, P>, P::Level);

impl<'a, P: Parser<'a>> de::Deserializer<'a> for &mut Decoder<'a, P> {
    type Error = Error;

    #[inline]
    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_bytes(&self.parser.scalar()?)
    }

    fn deserialize_bool<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match &*self.parser.scalar()?.to_ascii_lowercase() {
            b"true" | b"yes" | b"on" | b"y" => visitor.visit_bool(true),
            b"false" | b"no" | b"off" | b"n" => visitor.visit_bool(false),
            other => Err(unexpected("true or false", other)),
        }
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_some(self)
    }

    fn deserialize_enum<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value> {
        visitor.visit_enum(StrDeserializer::new(&self.text()?))
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let level = self.parser.open(false)?;
        visitor.visit_seq(Members(self, level))
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        let level = self.parser.open(true)?;
        visitor.visit_map(Members(self, level))
    }

    /// An unknown key may hold counts, which must not be dropped.
    fn deserialize_ignored_any<V: Visitor<'a>>(self, _: V) -> Result<V::Value> {
        Err(Error::unsupported(format!(
            "this BOLT profile has the unknown key {}",
            quoted(&self.last_key)
        ))
        .advise("correct or remove it; if a newer BOLT wrote it, upgrade profpipe"))
    }

    serde::forward_to_deserialize_any! {
        <W: Visitor<'a>>
        i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        newtype_struct tuple tuple_struct map identifier
    }
}

impl<'a, P: Parser<'a>> de::SeqAccess<'a> for Members<'_, 'a, P> {
    type Error = Error;

    #[inline]
    fn next_element_seed<Seed: DeserializeSeed<'a>>(
        &mut self,
        seed: Seed,
    ) -> Result<Option<Seed::Value>> {
        self.0.parser.has_more(&mut self.1)?.then(|| seed.deserialize(&mut *self.0)).transpose()
    }
}

impl<'a, P: Parser<'a>> de::MapAccess<'a> for Members<'_, 'a, P> {
    type Error = Error;

    #[inline]
    fn next_key_seed<Seed: DeserializeSeed<'a>>(
        &mut self,
        seed: Seed,
    ) -> Result<Option<Seed::Value>> {
        if !self.0.parser.has_more(&mut self.1)? {
            return Ok(None);
        }
        self.0.last_key = self.0.parser.key()?;
        seed.deserialize(BytesDeserializer::new(&self.0.last_key)).map(Some)
    }

    #[inline]
    fn next_value_seed<Seed: DeserializeSeed<'a>>(&mut self, seed: Seed) -> Result<Seed::Value> {
        seed.deserialize(&mut *self.0)
    }
}
