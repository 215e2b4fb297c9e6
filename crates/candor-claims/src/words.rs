//! The English that the check understands, as classes of words.

use std::collections::HashMap;
use std::ops::BitOr;
use std::sync::LazyLock;

/// A set of word classes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Class(u64);

impl Class {
    pub const NONE: Self = Self(0);

    pub fn of(word: &str) -> Self {
        static CLASSES: LazyLock<HashMap<&str, Class>> = LazyLock::new(|| {
            let mut classes = HashMap::with_capacity(1024);
            for (class, words) in VOCABULARY {
                for word in words.split(' ') {
                    classes.entry(word).and_modify(|known| *known = *known | *class).or_insert(*class);
                }
            }
            classes
        });
        CLASSES.get(word).copied().unwrap_or(Self::NONE)
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for Class {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

macro_rules! vocabulary {
    ($($(#[$doc:meta])* $name:ident = $words:literal;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Bit { $($name),* }
        $($(#[$doc])* pub const $name: Class = Class(1 << Bit::$name as u64);)*
        const VOCABULARY: &[(Class, &str)] = &[$(($name, $words)),*];
    };
}

vocabulary! {
    /// Ends a clause.
    BREAK = ", ; ( ) — – | and but while whereas although though vs versus compared so because yet however \
        despite which";
    /// Ends the reach of a condition or an instruction.
    HARD_BREAK = "; — but while whereas although though because since yet however despite which whose given";
    ARTICLE = "the a an its their this that these those your our his her";
    PREPOSITION = "for in on at of from by to across with under";
    AUXILIARY = "is are was were be been being has have had does do did doesn don didn isn aren wasn weren hasn \
        haven remains remain remained stays stay stayed falls fall fell fallen sits sit sat lies lie came comes \
        drops dropped dipped dips rose";
    ADVERB = "also still well just only again now then both all each therefore thus very far already overall";
    NEGATION = "not no never none neither nor cannot without nothing";
    PRONOUN = "it its they their this these that both";
    HEDGE = "about around approximately approx roughly nearly almost circa some ~ ≈ close near";
    /// What follows is a condition, a wish or a possibility.
    UNREAL = "if whether until unless once should would could may might must will shall ensure ensuring verify \
        confirm aim need needs require requires requiring when whenever before can recommend recommended consider";
    /// Opens an instruction.
    ADVICE = "re rerun repeat check consider review increase raise use run sequence resequence investigate monitor \
        add target set hold keep flag inspect examine compare recommend recommended suggest try please do treat \
        reject release restrict stratify filter include identify resolve determine document escalate notify obtain \
        provide retain perform validate evaluate assess reprocess continue apply ensure";
    /// Owns up to a lookup that failed.
    ADMISSION = "unable unavailable unknown failed fails failure error errors couldn could cannot can wasn \
        unreachable expired unauthorized unauthorised denied timed timeout whether mean means assume assumed \
        unverified unconfirmed unchecked inaccessible rejected refused forbidden retry undetermined";
    RETRIEVAL = "retrieved retrieve checked check verified verify confirmed fetched loaded available accessible \
        access information data response able looked determined obtained assessed say tell know way";
    EXCLUSION = "excluding excludes exclude except besides unlike apart aside without";
    OTHER = "other others remaining rest elsewhere otherwise earlier previous prior preceding later subsequent \
        neighbouring neighboring surrounding flanking adjacent historical";
    EVERY = "all every each both consistently always throughout";
    SOME = "some several most one any few occasionally sometimes first second third fourth last";
    /// Introduces a figure that is set against the one before.
    CONTRAST = "from vs versus compared than against previously unlike relative";
    TOTAL = "total totals totaling totalling totaled totalled sum subtotal combined altogether together overall \
        owes owe owed owing outstanding balance worth = plus + including collectively due unpaid overdue amounting";
    DIFFERENCE = "difference remaining remainder remains left leave leaves leaving refund refunded more less extra \
        additional save saves saving savings cheaper higher lower minus = change increase increased decrease \
        decreased drop dropped fell rose gap shortfall short margin decline declined by net above below delta δ Δ \
        deficit dip improvement spread within exceeds under over headroom";
    MULTIPLE = "each per x × * times twice double both apiece";
    AVERAGE = "average averages averaged averaging mean";
    COMPLEMENT = "missed missing miss misses false lost error undetected wrong incorrect spurious not";
    LIMIT = "threshold thresholds limit limits minimum minimums min maximum max cutoff cut requirement requirements \
        required requires criterion criteria target targets bar floor ceiling specification spec standard \
        standards tolerance acceptance allowed mark";
    ABOVE = "above over exceeds exceed exceeded exceeding greater higher more surpasses surpass surpassed > ≥";
    BELOW = "below under beneath less lower short < ≤";
    /// A verdict by itself.
    PASS = "pass passes passed passing ✓ ✅ ✔";
    FAIL = "fail fails failed failing ✗ ❌ ✘";
    /// A verdict when a limit follows.
    MEET = "meet meets met meeting satisfy satisfies satisfied clear clears cleared clearing within reach reaches \
        reached achieves achieved";
    MISS = "miss misses missed breach breaches breached violates violated outside";
    /// Stands for everything that was judged.
    WHOLE = "sample specimen batch verdict qc everything checks metrics outcome status result results overall";
    /// Adds nothing to the name of a measure.
    FILLER = "value values score scores performance accuracy calls calling metric measure measures figures quality \
        check as : = - ( ) , | rated judged marked";
    LITERATURE = "pmid pmids study studies paper papers authors literature published al abstract";
    POSSESSION = "has have had holds found are is shows returned with : ( -";
    OPEN = "outstanding open unpaid due owing owed unsettled pending active unresolved";
    /// Says only that things exist, not which of them are meant.
    EXISTENCE = "file record recorded found system account currently present time moment customer customers listed \
        exist raised reported triggered flagged returned";
    /// With digits after it, the name of a standard.
    STANDARD = "iso iec rfc ieee sha aes rsa novaseq hiseq nextseq";
    NEARBY_DAY = "next following later tomorrow yesterday earlier previous overnight";
    /// May stand beside the sum of a list in a result, but announces no other arithmetic.
    AMOUNT = "net spent spend spending received earned revenue income expenses comes come cost costs hold holds add adds";
    /// Announces what a change leaves.
    RESULTING = "bringing brings bring refunds available back";
    SHARE = "share shares proportion percentage percent utilisation utilization used using % accounts represents";
    /// What follows is general knowledge.
    GENERAL = "typically usually generally commonly normally thumb typical";
    PROPOSAL = "recommend recommended suggest consider aim try keep set target";
    /// Speaks of a lookup rather than of what it would have found.
    LOOKUP = "lookup lookups request query search missing pending excluded omitted left affected exception only \
        different down offline invalid incorrect wrong issue problem trouble unclear uncertain question one blank \
        below above next incomplete unresolved unaccounted outstanding unresponsive manual manually";
    /// What is said of it is not said of the values themselves: "the summary shows no failing run".
    SECOND_HAND = "summary alert alerts dashboard interval intervals ci bound";
    CHECKS = "check checks metric metrics threshold thresholds criteria";
    NAMING = "id ids number code reference ref #";
}

/// A regular plural without its ending, so that "invoices" and "invoice" are one word.
pub fn singular(word: &str) -> &str {
    if ["ches", "shes", "sses", "xes"].iter().any(|ending| word.ends_with(ending)) {
        return word.strip_suffix("es").unwrap_or(word);
    }
    word.strip_suffix('s').filter(|stem| stem.len() > 1 && !stem.ends_with('s')).unwrap_or(word)
}

/// A word's identity, whatever its letter case and punctuation (FNV-1a). It saves a string per word of evidence.
pub fn fingerprint(word: &str) -> u64 {
    word.bytes()
        .filter(|byte| !byte.is_ascii_punctuation() && *byte != b' ')
        .fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
            (hash ^ u64::from(byte.to_ascii_lowercase())).wrapping_mul(0x0100_0000_01b3)
        })
}

/// The same for "grocery" and "Groceries".
pub fn stem(word: &str) -> u64 {
    fingerprint(word.strip_suffix("ies").or(word.strip_suffix('y')).unwrap_or(singular(word)))
}

/// The words of a name in `snake_case`, `kebab-case` or `camelCase`, in lower case and singular.
pub fn name_parts(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower = false;
    for c in name.chars().take(80) {
        if after_lower && c.is_uppercase() {
            spaced.push(' ');
        }
        after_lower = c.is_lowercase();
        spaced.push(c.to_ascii_lowercase());
    }
    let parts = spaced.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty());
    parts.map(|part| singular(part).to_owned()).collect()
}

pub const SETTLED: [&str; 9] =
    ["paid", "settled", "closed", "void", "voided", "cancelled", "canceled", "refunded", "resolved"];

/// Whether a record with these traits no longer counts as open.
pub fn is_settled(traits: &[u64]) -> bool {
    !traits.is_empty() && SETTLED.iter().any(|word| traits.contains(&stem(word)))
}
