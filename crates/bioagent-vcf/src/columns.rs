//! Finds tabs and line ends, 64 bytes at a time: a search for each short column would cost far more.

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
    let is_end = |byte: u8| (byte == b'\t') | (byte == b'\n');
    match text.first_chunk::<WINDOW>() {
        Some(window) => bits(window, is_end),
        None => text.iter().rev().fold(0, |bits, &byte| bits << 1 | u64::from(is_end(byte))),
    }
}

/// Bit `i` says whether byte `i` matches. The comparisons compile to vector instructions, and the
/// multiplication gathers eight flags into one byte.
#[inline(always)]
pub fn bits<const N: usize>(bytes: &[u8; N], matches: impl Fn(u8) -> bool) -> u64 {
    let mut flags = [0; N];
    for (flag, &byte) in flags.iter_mut().zip(bytes) {
        *flag = u8::from(matches(byte));
    }
    // Otherwise the compiler fuses the two steps into code that handles a byte at a time.
    let flags = std::hint::black_box(&flags);
    let gather = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rev().fold(0, |bits, eight| bits << 8 | gather(eight))
}
