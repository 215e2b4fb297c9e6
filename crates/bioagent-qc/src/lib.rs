//! Internal to BioAgent: benchmark formats, thresholds and verdicts. No stable API.
//!
//! [`read_results`] turns files, and [`pipeline::join`] turns API replies, into [`Evidence`].
//! [`judge`] holds that against [`Criteria`] and gives an [`Assessment`]. All three types can be
//! stored, and judging is a pure function, so a stored run can be judged again.

mod accuracy;
mod assessment;
mod check;
mod criteria;
mod evidence;
mod findings;
mod formats;
mod history;
mod json;
mod judge;
mod metric;
pub mod pipeline;
mod profile;
mod read;
mod replicates;
mod stats;
mod text;
mod value;

pub use accuracy::{Accuracy, Benchmarker, Counts, Filter, Results, Row, Stratum};
pub use assessment::{
    Applied, Assessment, HistoryFailure, Missing, ReproducibilityAssessment, RunAssessment,
    RunWithoutResults, StratumScore, Total,
};
pub use check::{Check, Lack, Status, Verdict};
pub use criteria::{Criteria, Last, Scope, Since, Task, Threshold, ThresholdOrigin, ThresholdOverride};
pub use evidence::{
    Evidence, Format, Input, Origin, RowProblem, Run, RunInfo, RunOrder, RunStatus, Skipped, Source, Tool,
};
pub use findings::{Figure, Finding, Observation, Pattern};
pub use history::{Change, ControlLimits, History, MetricChange, Point, Series, Signal, Trend, WestgardRule};
pub use json::{AccuracyJson, ReproducibilityJson, RunJson};
pub use judge::{JudgeError, judge};
pub use metric::{Measure, Metric, VariantType};
pub use profile::{Baseline, Profile, ProfileError, ProfileId, Rules};
pub use read::{ReadError, ReadLimits, ReadOptions, read_results};
pub use replicates::{Pair, Reproducibility};
pub use stats::{Interval, MannKendall, mann_kendall, wilson};
pub use value::{Finite, InvalidValue, Ratio, SampleId};
