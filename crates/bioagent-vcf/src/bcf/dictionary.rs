//! The names that a BCF's records give by number.

use std::collections::{BTreeMap, BTreeSet};

use super::typed::damaged;
use crate::error::Cause;
use crate::fields::{items, number};

pub struct Dictionary {
    contigs: Names,
    /// FILTER, INFO and FORMAT share their numbers.
    keys: Names,
}

#[derive(Default)]
struct Names {
    by_number: BTreeMap<u32, Vec<u8>>,
    known: BTreeSet<Vec<u8>>,
}

impl Names {
    /// A name has the number that its IDX gives, or else the next.
    fn declare(&mut self, fields: &[u8]) {
        let fields = fields.trim_ascii_end();
        let fields = fields.strip_suffix(b">").unwrap_or(fields);
        let Some(name) = items(fields).find_map(|field| field.strip_prefix(b"ID=")) else { return };
        if self.known.insert(name.to_vec()) {
            let given = items(fields).filter_map(|field| number(field.strip_prefix(b"IDX=")?)).last();
            let next = self.by_number.last_key_value().map_or(0, |(last, _)| last.saturating_add(1));
            self.by_number.insert(given.unwrap_or(next), name.to_vec());
        }
    }

    fn get(&self, number: u32) -> Result<&[u8], Cause> {
        self.by_number.get(&number).map(Vec::as_slice).ok_or_else(damaged)
    }
}

impl Dictionary {
    pub fn new(header: &[u8]) -> Self {
        let (mut contigs, mut keys) = (Names::default(), Names::default());
        keys.declare(b"ID=PASS");
        for line in header.split(|&byte| byte == b'\n') {
            let fields = |start: &str| line.strip_prefix(start.as_bytes());
            if let Some(fields) = fields("##contig=<") {
                contigs.declare(fields);
            } else if let Some(fields) = ["##FILTER=<", "##INFO=<", "##FORMAT=<"].into_iter().find_map(fields)
            {
                keys.declare(fields);
            }
        }
        Self { contigs, keys }
    }

    pub fn contig(&self, number: u32) -> Result<&[u8], Cause> {
        self.contigs.get(number)
    }

    pub fn write_key(&self, number: u32, line: &mut Vec<u8>) -> Result<(), Cause> {
        self.keys.get(number).map(|key| line.extend(key))
    }

    pub fn is_genotype(&self, number: u32) -> bool {
        self.keys.get(number).is_ok_and(|key| key == b"GT")
    }
}
