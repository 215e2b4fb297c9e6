//! Input past any of these limits is refused.

/// Replicates in one comparison.
pub const REPLICATES: usize = 64;
/// Bytes in one line.
pub const LINE_BYTES: usize = 16 << 20;
/// Bytes in a VCF's header.
pub const HEADER_BYTES: u64 = 64 << 20;
/// Bytes in a BED file, once decompressed.
pub const BED_BYTES: u64 = 512 << 20;
/// How many times its size a compressed file may expand to, beyond [`EXPANSION_ALLOWANCE`].
pub const EXPANSION: u64 = 200;
/// Bytes of text that any compressed file may hold, however small it is.
pub const EXPANSION_ALLOWANCE: u64 = 32 << 20;
/// Contigs with records in one file.
pub const CONTIGS: usize = 100_000;
/// Bytes in a contig's name.
pub const CONTIG_NAME_BYTES: usize = 255;
/// ALT alleles in one record, and alleles that overlap one position.
pub const ALLELES_AT_A_SITE: usize = 10_000;
