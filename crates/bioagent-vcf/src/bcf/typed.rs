//! BCF's typed values, and their text.

use std::io::Write;

use crate::error::Cause;
use crate::limits;

const MISSING_FLOAT: u32 = 0x7f80_0001;
/// Pads a vector that is shorter than other samples'.
const END_OF_FLOATS: u32 = 0x7f80_0002;
/// A length of this in a value's type says that the true one follows.
const LONG: u8 = 15;

pub fn damaged() -> Cause {
    Cause::BadBcf
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Type {
    /// Of this many bytes.
    Integer(usize),
    Float,
    Character,
}

/// What is left of a record.
pub struct Bytes<'a>(pub &'a [u8]);

/// A vector or a string.
pub struct Value<'a> {
    kind: Type,
    bytes: &'a [u8],
}

/// A value of one size for each sample.
pub struct Series<'a> {
    all: Value<'a>,
    bytes_each: usize,
}

impl<'a> Bytes<'a> {
    fn take(&mut self, length: usize) -> Result<&'a [u8], Cause> {
        self.0.split_off(..length).ok_or_else(damaged)
    }

    pub fn word(&mut self) -> Result<u32, Cause> {
        self.take(4)?.try_into().map(u32::from_le_bytes).map_err(|_| damaged())
    }

    /// One typed integer that is not negative: a key or a length.
    pub fn integer(&mut self) -> Result<u32, Cause> {
        let (kind @ Type::Integer(width), 1) = self.descriptor()? else { return Err(damaged()) };
        Value { kind, bytes: self.take(width)? }.integers().next().ok_or_else(damaged)
    }

    pub fn value(&mut self) -> Result<Value<'a>, Cause> {
        Ok(self.series(1)?.all)
    }

    pub fn series(&mut self, samples: usize) -> Result<Series<'a>, Cause> {
        let (kind, length) = self.descriptor()?;
        let length = if length == LONG { self.integer()? as usize } else { length.into() };
        let width = match kind {
            Type::Integer(width) => width,
            Type::Float => 4,
            Type::Character => 1,
        };
        let bytes_each = length.saturating_mul(width);
        Ok(Series { all: Value { kind, bytes: self.take(bytes_each.saturating_mul(samples))? }, bytes_each })
    }

    fn descriptor(&mut self) -> Result<(Type, u8), Cause> {
        let byte = *self.0.split_off_first().ok_or_else(damaged)?;
        let kind = match byte & 15 {
            // A flag, or no value.
            0 if byte == 0 => Type::Character,
            code @ 1..=3 => Type::Integer(1 << (code - 1)),
            5 => Type::Float,
            7 => Type::Character,
            _ => return Err(damaged()),
        };
        Ok((kind, byte >> 4))
    }
}

impl<'a> Series<'a> {
    pub fn of(&self, sample: usize) -> Option<Value<'a>> {
        let bytes = self.all.bytes.get(sample * self.bytes_each..)?.get(..self.bytes_each)?;
        Some(Value { kind: self.all.kind, bytes })
    }
}

impl<'a> Value<'a> {
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// The lowest number of each width stands for a missing one, and the next ends the vector.
    fn signed(&self) -> impl Iterator<Item = Option<i32>> + use<'a> {
        let (bytes, width) =
            if let Type::Integer(width) = self.kind { (self.bytes, width) } else { (&[][..], 1) };
        let spare_bits = 32 - 8 * width;
        let missing = i32::MIN >> spare_bits;
        bytes
            .chunks_exact(width)
            .map(move |bytes| {
                bytes.iter().rev().fold(0, |n, &byte| n << 8 | i32::from(byte)) << spare_bits >> spare_bits
            })
            .take_while(move |&number| number != missing + 1)
            .map(move |number| (number != missing).then_some(number))
    }

    /// The numbers that can be keys or lengths.
    pub fn integers(&self) -> impl Iterator<Item = u32> + use<'a> {
        // No name has the highest key, so a wrong number is refused, never dropped.
        self.signed().map(|number| number.and_then(|number| number.try_into().ok()).unwrap_or(u32::MAX))
    }

    pub fn write(&self, line: &mut Vec<u8>) -> Result<(), Cause> {
        match self.kind {
            Type::Integer(_) => join(line, b',', self.signed(), write_number),
            Type::Float => {
                let words = self.bytes.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes));
                let floats = words.take_while(|&bits| bits != END_OF_FLOATS);
                join(
                    line,
                    b',',
                    floats.map(|bits| (bits != MISSING_FLOAT).then(|| f32::from_bits(bits))),
                    write_number,
                )
            }
            Type::Character => {
                let text = self.bytes.split(|&byte| byte == 0).next().filter(|text| !text.is_empty());
                if text.is_some_and(|text| memchr::memchr2(b'\t', b'\n', text).is_some()) {
                    return Err(damaged());
                }
                line.extend(text.unwrap_or(b"."));
                Ok(())
            }
        }
    }

    /// Each copy is its allele's number plus one, or 0, and then a bit for its phase, which is left out.
    pub fn write_genotype(&self, line: &mut Vec<u8>) -> Result<(), Cause> {
        if !matches!(self.kind, Type::Integer(_)) {
            return self.write(line);
        }
        let alleles =
            self.signed().map(|copy| copy.map(|copy| (copy >> 1) - 1).filter(|&allele| allele != -1));
        join(line, b'/', alleles, write_number)
    }
}

fn write_number(number: Option<impl std::fmt::Display>, line: &mut Vec<u8>) -> Result<(), Cause> {
    Ok(match number {
        Some(number) => write!(line, "{number}"),
        None => line.write_all(b"."),
    }?)
}

/// Writes the items, or a `.` if there are none.
pub fn join<T>(
    line: &mut Vec<u8>,
    separator: u8,
    items: impl IntoIterator<Item = T>,
    mut write: impl FnMut(T, &mut Vec<u8>) -> Result<(), Cause>,
) -> Result<(), Cause> {
    let start = line.len();
    for (index, item) in items.into_iter().enumerate() {
        line.extend((index > 0).then_some(separator));
        write(item, line)?;
        if line.len() > limits::LINE_BYTES {
            return Err(Cause::LongLine);
        }
    }
    line.extend((line.len() == start).then_some(b'.'));
    Ok(())
}
