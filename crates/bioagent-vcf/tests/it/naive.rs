//! Random replicates, compared both by the crate and by the definitions, plainly and in memory.

use std::collections::BTreeMap;

use bioagent_vcf::{Agreement, Measure, Regions};
use fastrand::Rng;

use crate::fixture::*;

type Key = (String, usize, String, String);
type Calls = BTreeMap<Key, Call>;

struct Call {
    /// `None` for every copy, however many.
    copies: Option<usize>,
    heterozygous: bool,
    fraction: Option<f64>,
}

fn bases(random: &mut Rng) -> String {
    let length = random.choice([1, 1, 1, 2, 3, 5]).unwrap();
    (0..length).map(|_| random.choice(['A', 'A', 'C', 'T']).unwrap()).collect()
}

/// Replicates with one `genome` have the same sites. They are crowded, so trimming reorders and repeats alleles.
fn replicate(genome: u64, sites: usize, random: &mut Rng) -> String {
    let mut contigs = [1, 2, 3];
    random.shuffle(&mut contigs);
    let (prefix, lacks_contig) = (random.choice(["", "chr"]).unwrap(), random.u8(..4) == 0);
    let mut records = Vec::new();
    for contig in contigs.into_iter().filter(|&contig| contig < 3 || !lacks_contig) {
        let (mut genome, mut position) = (Rng::with_seed(genome * 3 + contig), 1);
        for _ in 0..sites {
            position += genome.usize(..3);
            let reference = bases(&mut genome);
            let mut alts: Vec<_> =
                (0..genome.choice([1, 1, 2, 3]).unwrap()).map(|_| bases(&mut genome)).collect();
            alts.extend(
                random.choice([None, None, None, Some("*"), Some("<NON_REF>")]).unwrap().map(String::from),
            );
            let ploidy = random.choice([1, 2, 2, 2, 2, 4]).unwrap();
            let called: Vec<_> = (0..ploidy).map(|_| random.usize(..=alts.len()).to_string()).collect();
            let genotype = called.join(random.choice(["/", "|"]).unwrap());
            let most = random.choice([8, 40, 40, 40, 3_000, 30_000]).unwrap();
            let depths =
                (0..=alts.len()).map(|_| random.u32(..most).to_string()).collect::<Vec<_>>().join(",");
            let sample = match random.u8(..9) {
                0 => format!("GT {genotype}"),
                1..=3 => format!("GT:GQ:DP:AD {genotype}:99:7:{depths}"),
                _ => format!("GT:AD:XX {genotype}:{depths}:{}", "9".repeat(random.usize(1..150))),
            };
            let filter = random.choice(["PASS", "PASS", "PASS", ".", ".", "LowQual"]).unwrap();
            records.push(format!(
                "{prefix}{contig} {position} {reference} {} {filter} {sample}",
                alts.join(",")
            ));
        }
    }
    vcf(&records)
}

fn read(text: &str) -> Calls {
    let mut calls = Calls::new();
    for line in text.lines().filter(|line| !line.starts_with('#')) {
        let columns: Vec<_> = line.split('\t').collect();
        let sample: BTreeMap<_, _> = columns[8].split(':').zip(columns[9].split(':')).collect();
        let called: Vec<usize> = sample["GT"].split(['/', '|']).map(|n| n.parse().unwrap()).collect();
        let depths: Vec<f64> =
            sample.get("AD").iter().flat_map(|ad| ad.split(',')).map(|n| n.parse().unwrap()).collect();
        let total: f64 = depths.iter().sum();
        for (number, alt) in (1..).zip(columns[4].split(',')) {
            let copies = called.iter().filter(|&&allele| allele == number).count();
            if columns[6] == "LowQual" || copies == 0 || alt.starts_with(['<', '*']) || alt == columns[3] {
                continue;
            }
            let (mut position, mut reference, mut alt) =
                (columns[1].parse().unwrap(), columns[3].to_owned(), alt.to_owned());
            while reference.len().min(alt.len()) > 1 && reference.chars().last() == alt.chars().last() {
                _ = (reference.pop(), alt.pop());
            }
            while reference.len().min(alt.len()) > 1 && reference.chars().next() == alt.chars().next() {
                _ = (reference.remove(0), alt.remove(0));
                position += 1;
            }
            let fraction = (total >= 10.0).then(|| depths[number] / total);
            let heterozygous = copies < called.len();
            let call = Call { copies: heterozygous.then_some(copies), heterozygous, fraction };
            calls.entry((columns[0].replace("chr", ""), position, reference, alt)).or_insert(call);
        }
    }
    calls
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn variance(values: &[f64]) -> f64 {
    let mean = mean(values);
    values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (values.len() - 1) as f64
}

fn icc(rows: &[Vec<f64>]) -> f64 {
    let (n, k) = (rows.len() as f64, rows[0].len() as f64);
    let column_mean = |column| mean(&rows.iter().map(|row| row[column]).collect::<Vec<_>>());
    let of_rows = k * variance(&rows.iter().map(|row| mean(row)).collect::<Vec<_>>());
    let of_columns = n * variance(&(0..rows[0].len()).map(column_mean).collect::<Vec<_>>());
    let rest = variance(&rows.concat()) * (n * k - 1.0) - of_rows * (n - 1.0) - of_columns * (k - 1.0);
    let error = rest / ((n - 1.0) * (k - 1.0));
    (of_rows - error) / (of_rows + (k - 1.0) * error + k * (of_columns - error) / n)
}

#[track_caller]
fn assert_cv<'a>(found: Measure<f64>, rows: impl Iterator<Item = &'a Vec<f64>>, share: f64) {
    let mut cvs: Vec<_> =
        rows.map(|row| 100.0 * variance(row).sqrt() / mean(row)).filter(|cv| !cv.is_nan()).collect();
    cvs.sort_by(f64::total_cmp);
    let Some(last) = cvs.len().checked_sub(1) else { return assert_eq!(found.value(), None) };
    let rank = last as f64 * share;
    let (low, high) = (cvs[rank.floor() as usize], cvs[rank.ceil() as usize]);
    assert_near(found, low + (high - low) * rank.fract(), 2e-5);
}

fn check(found: &Agreement, files: &[Calls], wanted: impl Fn(&Key) -> bool) {
    let keys = |file: usize| files[file].keys().filter(|key| wanted(key));
    let row = |key| files.iter().map(|file| file.get(key)?.fraction).collect::<Option<Vec<_>>>();
    let rows: Vec<_> = keys(0).filter_map(row).collect();
    let is_heterozygous =
        |key: &&Key| files.iter().all(|file| file.get(*key).is_some_and(|call| call.heterozygous));
    let heterozygous: Vec<_> = keys(0).filter(is_heterozygous).filter_map(row).collect();
    assert_eq!((found.n_variants, found.n_heterozygous), (rows.len() as u64, heterozygous.len() as u64));
    match rows.len() {
        0 | 1 => assert_eq!(found.icc.value(), None),
        _ => assert_near(found.icc, icc(&rows), 1e-9),
    }
    assert_cv(found.median_cv, rows.iter(), 0.5);
    assert_cv(found.p90_cv, rows.iter(), 0.9);
    assert_cv(found.heterozygous_median_cv, heterozygous.iter(), 0.5);

    let pairs: Vec<_> = (0..files.len()).flat_map(|a| (a + 1..files.len()).map(move |b| (a, b))).collect();
    assert_eq!(found.pairs.len(), pairs.len());
    for (pair, (a, b)) in found.pairs.iter().zip(pairs) {
        let shared: Vec<_> = keys(a).filter(|key| files[b].contains_key(*key)).collect();
        let same = shared.iter().filter(|&&key| files[a][key].copies == files[b][key].copies).count();
        let expected = [shared.len(), keys(a).count() - shared.len(), keys(b).count() - shared.len(), same];
        assert_eq!(
            [pair.shared, pair.only_a, pair.only_b, pair.same_genotype],
            expected.map(|count| count as u64)
        );
        if rows.len() > 1 {
            let differences: Vec<_> = rows.iter().map(|row| row[a] - row[b]).collect();
            let (bias, reach) = (mean(&differences), 1.96 * variance(&differences).sqrt());
            let found = pair.bland_altman.value().unwrap();
            for (found, expected) in
                [(found.bias, bias), (found.limits[0], bias - reach), (found.limits[1], bias + reach)]
            {
                assert_near(Measure::Value(found), expected, 1e-9);
            }
        }
    }
}

#[test]
fn streaming_agrees_with_the_definitions() {
    for seed in 0..60 {
        println!("seed {seed}");
        let (mut random, folder) = (Rng::with_seed(seed), Folder::new());
        // The first case spans several chunks.
        let sites = if seed == 0 { 6_000 } else { random.usize(20..120) };
        let texts: Vec<_> = (0..2 + (seed + 1) % 3).map(|_| replicate(seed, sites, &mut random)).collect();
        let files: Vec<_> = (seed..)
            .zip(&texts)
            .map(|(turn, text)| match turn % 3 {
                0 => bgzf(text, random.usize(500..65_000)),
                1 => gzip(text),
                _ => text.clone().into_bytes(),
            })
            .collect();
        let spans: Vec<_> = (0..8).map(|_| (random.u8(1..3).to_string(), random.usize(..sites))).collect();
        let bed: String =
            spans.iter().map(|(contig, start)| format!("{contig} {start} {}\n", start + 15)).collect();
        let regions = (seed % 2 == 1).then(|| Regions::read(&folder.write("panel.bed", bed)).unwrap());
        let inside = |key: &Key| {
            regions.is_none()
                || spans
                    .iter()
                    .any(|(contig, start)| *contig == key.0 && (start + 1..=start + 15).contains(&key.1))
        };

        let found = folder.compare(&files, regions.as_ref()).unwrap();
        let calls: Vec<_> = texts.iter().map(|text| read(text)).collect();
        check(&found.overall, &calls, inside);
        check(&found.snv, &calls, |key| inside(key) && key.2.len() + key.3.len() == 2);
        check(&found.indel, &calls, |key| inside(key) && key.2.len() != key.3.len());
        assert_eq!(folder.compare(&files, regions.as_ref()).unwrap(), found);
    }
}
