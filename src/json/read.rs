//! Reading JSON values in any of the forms that filters leave them in.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, SeqAccess, Unexpected, Visitor};

use crate::error::{Error, ErrorKind, Place, Result};
use crate::text;

/// A JSON text, and the line of its file that it starts on.
#[derive(Clone, Copy)]
pub struct Located<'a> {
    /// One JSON value, perhaps with white space around it.
    pub text: &'a [u8],
    /// Counted from 1.
    pub line: u64,
}

impl<'a> Located<'a> {
    /// Parses the text as a `T`.
    pub fn parse<T: Deserialize<'a>>(self) -> Result<T> {
        self.run(serde_json::Deserializer::from_slice(self.text), PhantomData)
    }

    /// Parses the text with `seed`, which must limit its own nesting.
    pub fn parse_with<Seed: DeserializeSeed<'a>>(self, seed: Seed) -> Result<Seed::Value> {
        let mut parser = serde_json::Deserializer::from_slice(self.text);
        parser.disable_recursion_limit();
        self.run(parser, seed)
    }

    fn run<Seed: DeserializeSeed<'a>>(
        self,
        mut parser: serde_json::Deserializer<serde_json::de::SliceRead<'a>>,
        seed: Seed,
    ) -> Result<Seed::Value> {
        let parsed = seed.deserialize(&mut parser).and_then(|value| parser.end().map(|()| value));
        parsed.map_err(|error| self.explain(&error))
    }

    /// An error from parsing the text, with its place in the file.
    pub fn explain(self, error: &serde_json::Error) -> Error {
        let (line, column) = (error.line(), error.column());
        let message = error.to_string().replace(&format!(" at line {line} column {column}"), "");
        let message = if line == 0 { message } else { format!("{message} (column {column})") };
        Error::new(ErrorKind::Damaged, message)
            .at(Place::Line(self.line + (line as u64).saturating_sub(1)))
    }

    /// Where the text starts.
    pub fn place(self) -> Place {
        Place::Line(self.line)
    }
}

/// A count: a number, rounded if it has a fraction, or a decimal string.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Count(pub u64);

impl<'de> Deserialize<'de> for Count {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Count, D::Error> {
        deserializer.deserialize_any(Count(0))
    }
}

impl Visitor<'_> for Count {
    type Value = Count;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a count from 0 to 2^64-1")
    }

    #[inline]
    fn visit_u64<E>(self, count: u64) -> Result<Count, E> {
        Ok(Count(count))
    }

    fn visit_f64<E: de::Error>(self, count: f64) -> Result<Count, E> {
        // The upper end is 2^64, which is what a double makes of the largest count.
        if (0.0..=u64::MAX as f64).contains(&count) {
            Ok(Count(count.round() as u64))
        } else {
            Err(E::invalid_value(Unexpected::Float(count), &self))
        }
    }

    fn visit_str<E: de::Error>(self, count: &str) -> Result<Count, E> {
        let value = text::decimal(count.as_bytes());
        value.map(Count).ok_or_else(|| E::invalid_value(Unexpected::Str(count), &self))
    }
}

/// A hash or address: a string of `0x` and hexadecimal digits, or an exact integer.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Hex(pub u64);

impl<'de> Deserialize<'de> for Hex {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Hex, D::Error> {
        deserializer.deserialize_any(Hex(0))
    }
}

impl Visitor<'_> for Hex {
    type Value = Hex;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string such as \"0x1f\"")
    }

    fn visit_u64<E>(self, value: u64) -> Result<Hex, E> {
        Ok(Hex(value))
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<Hex, E> {
        let parsed = text::prefixed_hex(value.as_bytes());
        parsed.map(Hex).ok_or_else(|| E::invalid_value(Unexpected::Str(value), &self))
    }
}

/// A count or a hash, in any form that either has.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Number(pub u64);

impl<'de> Deserialize<'de> for Number {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Number, D::Error> {
        deserializer.deserialize_any(Number(0))
    }
}

impl Visitor<'_> for Number {
    type Value = Number;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number from 0 to 2^64-1")
    }

    fn visit_u64<E>(self, number: u64) -> Result<Number, E> {
        Ok(Number(number))
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Number, E> {
        Count(0).visit_f64(number).map(|count| Number(count.0))
    }

    fn visit_str<E: de::Error>(self, number: &str) -> Result<Number, E> {
        self.visit_bytes(number.as_bytes())
    }

    #[inline]
    fn visit_bytes<E: de::Error>(self, number: &[u8]) -> Result<Number, E> {
        let value = text::decimal(number).or_else(|| text::prefixed_hex(number));
        value.map(Number).ok_or_else(|| {
            E::invalid_value(Unexpected::Str(&String::from_utf8_lossy(number)), &self)
        })
    }
}

/// A name or key: a string, or an array of bytes. Borrowed unless it holds escapes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Name<'a>(pub Cow<'a, [u8]>);

impl std::ops::Deref for Name<'_> {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Name<'a> {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Name<'a>, D::Error> {
        deserializer.deserialize_bytes(NameVisitor).map(Name)
    }
}

struct NameVisitor;

impl<'de> Visitor<'de> for NameVisitor {
    type Value = Cow<'de, [u8]>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a name: a string or an array of bytes")
    }

    #[inline]
    fn visit_borrowed_bytes<E>(self, name: &'de [u8]) -> Result<Self::Value, E> {
        Ok(Cow::Borrowed(name))
    }

    fn visit_bytes<E>(self, name: &[u8]) -> Result<Self::Value, E> {
        Ok(Cow::Owned(name.to_vec()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut bytes: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| bytes.next_element::<u8>().transpose())
            .collect::<Result<_, _>>()
            .map(Cow::Owned)
    }
}

/// Something that takes the elements of an array one by one, without collecting them.
pub trait Elements<'de> {
    /// Takes the next element of `array`. False at its end.
    fn next<A: SeqAccess<'de>>(&mut self, array: &mut A) -> Result<bool, A::Error>;
}

/// Feeds an array to an [`Elements`]. `null`, which filters make of an absent array, is empty.
pub struct Array<T>(pub T);

impl<'de, T: Elements<'de>> DeserializeSeed<'de> for Array<T> {
    type Value = ();

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de, T: Elements<'de>> Visitor<'de> for Array<T> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    #[inline]
    fn visit_seq<A: SeqAccess<'de>>(mut self, mut array: A) -> Result<(), A::Error> {
        while self.0.next(&mut array)? {}
        Ok(())
    }
}

/// Feeds an object to a visitor.
pub struct Object<V>(pub V);

impl<'de, V: Visitor<'de>> DeserializeSeed<'de> for Object<V> {
    type Value = V::Value;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<V::Value, D::Error> {
        deserializer.deserialize_map(self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T> {
        Located { text: text.as_bytes(), line: 7 }.parse()
    }

    #[test]
    fn counts_come_in_three_forms() {
        for (text, count) in
            [("5", 5), ("2.5", 3), ("1e3", 1000), ("\"18446744073709551615\"", u64::MAX)]
        {
            assert_eq!(parse::<Count>(text).unwrap(), Count(count));
        }
        for text in ["-1", "-0.7", "1e30", "\"x\"", "null"] {
            assert_eq!(parse::<Count>(text).unwrap_err().place(), Some(Place::Line(7)));
        }
    }

    #[test]
    fn names_that_are_not_utf8_survive() {
        for name in [&b"plain"[..], b"q\"\\\x01\n", "é".as_bytes(), b"a\xff"] {
            let mut text = Vec::new();
            crate::json::write::name(&mut text, name);
            assert_eq!(&*parse::<Name<'_>>(str::from_utf8(&text).unwrap()).unwrap(), name);
        }
    }
}
