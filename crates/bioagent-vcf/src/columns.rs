//! Finds tabs and line ends, 64 bytes at a time: a search for each short column would cost far more.

use wide::u8x16;

const WINDOW: usize = 64;

/// The columns of the line that `text` starts with.
pub struct Columns<'a> {
    text: &'a [u8],
    /// Where the next column starts.
    start: usize,
    /// Bit `i` is set for a tab or line end at `window + i` that has not been passed.
    ends: u64,
    window: usize,
}

impl<'a> Columns<'a> {
    #[inline(always)]
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, start: 0, ends: column_ends(text), window: 0 }
    }

    /// The next column, if a tab follows it.
    #[inline(always)]
    pub fn inner(&mut self) -> Option<&'a [u8]> {
        self.next().filter(|&(_, end)| end == b'\t').map(|(column, _)| column)
    }

    /// The next column, if only white space follows it on the line.
    #[inline(always)]
    pub fn last(&mut self) -> Option<&'a [u8]> {
        let (column, mut end) = self.next()?;
        while end == b'\t' {
            (_, end) = self.next().filter(|(extra, _)| extra.trim_ascii().is_empty())?;
        }
        Some(column.trim_ascii_end())
    }

    /// The text from the next column on.
    #[inline(always)]
    pub fn rest(&self) -> &'a [u8] {
        self.text.get(self.start..).unwrap_or_default()
    }

    #[inline(always)]
    fn next(&mut self) -> Option<(&'a [u8], u8)> {
        if self.ends == 0 {
            self.window = self.start + memchr::memchr2(b'\t', b'\n', self.rest())?;
            self.ends = column_ends(self.text.get(self.window..)?);
        }
        let end = self.window + self.ends.trailing_zeros() as usize;
        self.ends &= self.ends.wrapping_sub(1);
        let column = self.text.get(self.start..end)?;
        self.start = end + 1;
        Some((column, *self.text.get(end)?))
    }
}

#[inline(always)]
fn column_ends(text: &[u8]) -> u64 {
    match text.first_chunk::<WINDOW>() {
        Some(window) => places(window, *b"\t\n"),
        None => text.iter().rev().fold(0, |bits, byte| bits << 1 | u64::from(b"\t\n".contains(byte))),
    }
}

/// Bit `i` says whether byte `i` is one of `wanted`. `N` is a multiple of 16, up to 64.
#[inline(always)]
pub fn places<const N: usize>(bytes: &[u8; N], wanted: [u8; 2]) -> u64 {
    let [one, other] = wanted.map(u8x16::splat);
    bytes.as_chunks().0.iter().rev().fold(0, |bits, &sixteen| {
        let sixteen = u8x16::from_array(sixteen);
        bits << 16 | u64::from((sixteen.simd_eq(one) | sixteen.simd_eq(other)).to_bitmask())
    })
}
