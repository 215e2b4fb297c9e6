//! Writes one synthetic GATK-style replicate to standard output: `synthesize VARIANTS REPLICATE`.
//!
//! Replicates of one size have the same sites and genotypes. Each draws its own reads at a mean depth
//! of 35, and misses one site in a hundred.

use std::error::Error;
use std::io::{self, BufWriter, Write};

use fastrand::Rng;

const CONTIGS: u32 = 22;
const CONTIG_LENGTH: u32 = 130_000_000;
const BASES: [char; 4] = ['A', 'C', 'G', 'T'];

fn main() -> Result<(), Box<dyn Error>> {
    let numbers = std::env::args().skip(1).map(|text| text.parse()).collect::<Result<Vec<u32>, _>>()?;
    let [variants, replicate] = numbers[..] else {
        return Err("usage: synthesize VARIANTS REPLICATE".into());
    };
    let mut out = BufWriter::new(io::stdout().lock());
    header(&mut out)?;
    let (mut genome, mut reads) = (Rng::with_seed(0), Rng::with_seed(u64::from(replicate) + 1));
    for contig in 1..=CONTIGS {
        let sites = variants / CONTIGS + u32::from(contig <= variants % CONTIGS);
        let mut position = 0;
        for _ in 0..sites {
            position += genome.u32(1..=(2 * CONTIG_LENGTH / sites).max(1));
            let site = Site::draw(&mut genome);
            if reads.u8(..100) > 0 {
                write!(out, "chr{contig}\t{position}\t.\t")?;
                site.write(&mut out, &mut reads)?;
            }
        }
    }
    Ok(out.flush()?)
}

fn header(out: &mut impl Write) -> io::Result<()> {
    writeln!(
        out,
        "##fileformat=VCFv4.2\n##source=synthetic\n##FILTER=<ID=LowQual,Description=\"Low quality\">"
    )?;
    let mut declare = |kind, ids: &str, number, of| {
        ids.split(' ').try_for_each(|id| {
            writeln!(out, "##{kind}=<ID={id},Number={number},Type={of},Description=\"{id}\">")
        })
    };
    declare("FORMAT", "GT", "1", "String")?;
    declare("FORMAT", "AD", "R", "Integer")?;
    declare("FORMAT", "DP GQ", "1", "Integer")?;
    declare("FORMAT", "PL", "G", "Integer")?;
    declare("INFO", "AC MLEAC", "A", "Integer")?;
    declare("INFO", "AF MLEAF", "A", "Float")?;
    declare("INFO", "AN DP", "1", "Integer")?;
    declare("INFO", "BaseQRankSum ExcessHet FS MQ MQRankSum QD ReadPosRankSum SOR", "1", "Float")?;
    for contig in 1..=CONTIGS {
        writeln!(out, "##contig=<ID=chr{contig},length={}>", 2 * CONTIG_LENGTH)?;
    }
    writeln!(out, "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tHG001")
}

struct Site {
    reference: String,
    alts: String,
    genotype: &'static str,
    filter: &'static str,
}

impl Site {
    fn draw(genome: &mut Rng) -> Self {
        let mut bases = BASES;
        genome.shuffle(&mut bases);
        let [first, second, ..] = bases;
        let tail: String = (0..genome.u8(1..=6)).filter_map(|_| genome.choice(BASES)).collect();
        let genotype = if genome.u8(..100) < 39 { "1/1" } else { "0/1" };
        let (reference, alts, genotype) = match genome.u8(..100) {
            0 => (first.to_string(), format!("{second},{first}{tail}"), "1/2"),
            1..=7 => (first.to_string(), format!("{first}{tail}"), genotype),
            8..=14 => (format!("{first}{tail}"), first.to_string(), genotype),
            _ => (first.to_string(), second.to_string(), genotype),
        };
        Self { reference, alts, genotype, filter: if genome.u8(..50) == 0 { "LowQual" } else { "PASS" } }
    }

    fn write(&self, out: &mut impl Write, reads: &mut Rng) -> io::Result<()> {
        let Self { reference, alts, genotype, filter } = self;
        let depth = reads.u32(15..=35) + reads.u32(..=20);
        let alt = match *genotype {
            "1/1" => depth - u32::from(reads.u8(..10) == 0),
            _ => (reads.u64(..) >> (64 - depth)).count_ones(),
        };
        let (other, quality) = (depth - alt, f64::from(alt) * (25.0 + 10.0 * reads.f64()));
        let (count, frequency, sample) = match *genotype {
            "1/1" => (
                "2",
                "1.00",
                format!("{other},{alt}:{depth}:{}:{quality:.0},{},0", (3 * depth).min(99), 3 * depth),
            ),
            "0/1" => ("1", "0.500", format!("{other},{alt}:{depth}:99:{quality:.0},0,{}", 30 * other)),
            _ => ("1,1", "0.500,0.500", format!("0,{alt},{other}:{depth}:99:{quality:.0},500,400,600,0,450")),
        };
        let [base_rank, strand, position_rank, odds] = [(); 4].map(|()| 4.0 * reads.f64());
        writeln!(
            out,
            "{reference}\t{alts}\t{quality:.2}\t{filter}\tAC={count};AF={frequency};AN=2;BaseQRankSum={:.3};\
             DP={depth};ExcessHet=0.0000;FS={strand:.3};MLEAC={count};MLEAF={frequency};MQ=60.00;MQRankSum=0.000;\
             QD={:.2};ReadPosRankSum={:.3};SOR={odds:.3}\tGT:AD:DP:GQ:PL\t{genotype}:{sample}",
            base_rank - 2.0,
            quality / f64::from(depth),
            position_rank - 2.0,
        )
    }
}
