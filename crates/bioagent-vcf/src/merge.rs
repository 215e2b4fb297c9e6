//! Walks the files' alleles side by side.

use std::collections::BTreeSet;
use std::io;

use crate::allele::Allele;
use crate::scan::Scanned;
use crate::spool::Cursor;
use crate::tally::Tally;

/// Contigs are taken by name, so not even rounding depends on the order in which the files have them.
pub fn merge(files: &mut [Scanned]) -> io::Result<Tally> {
    let contigs: BTreeSet<_> = files.iter().flat_map(|file| file.calls.contigs.keys()).cloned().collect();
    let mut tally = Tally::new(files.len());
    for contig in &contigs {
        let mut cursors = Vec::with_capacity(files.len());
        for file in files.iter_mut() {
            let part = file.calls.contigs.get(contig).cloned().unwrap_or(0..0);
            cursors.push(Cursor::new(&mut file.calls.spool, part)?);
        }
        // With the usual counts known to the compiler, the loops over replicates and pairs unroll.
        match cursors.len() {
            2 => walk(&mut cursors, &mut [None; 2], &mut tally)?,
            3 => walk(&mut cursors, &mut [None; 3], &mut tally)?,
            count => walk(&mut cursors, &mut vec![None; count], &mut tally)?,
        }
    }
    Ok(tally)
}

#[inline(always)]
fn walk(cursors: &mut [Cursor], site: &mut [Option<Allele>], tally: &mut Tally) -> io::Result<()> {
    while let Some(&first) = cursors.iter().filter_map(Cursor::current).min_by_key(|allele| allele.key()) {
        for (cursor, call) in cursors.iter_mut().zip(&mut *site) {
            *call = cursor.current().copied().filter(|allele| allele.key() == first.key());
            if call.is_some() {
                cursor.advance()?;
            }
        }
        tally.add(first.change.class(), site);
    }
    Ok(())
}
