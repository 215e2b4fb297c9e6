//! A change to the store as data, so that each kind of database can apply it in its cheapest way.

use std::borrow::Cow;

use futures_util::TryStreamExt;
use sqlx::{AssertSqlSafe, Either, Executor, Row as _};
use tokio::runtime::{Handle, RuntimeFlavor};

use super::{Inner, StoreError, storable};

/// A bound value. PostgreSQL needs to know the type even of a null.
#[derive(Debug)]
pub(super) enum Param {
    Text(Option<String>),
    Integer(Option<i64>),
    Real(Option<f64>),
}

impl From<Option<&str>> for Param {
    fn from(text: Option<&str>) -> Self {
        Self::Text(text.map(storable))
    }
}

impl From<&str> for Param {
    fn from(text: &str) -> Self {
        Some(text).into()
    }
}

impl From<i64> for Param {
    fn from(number: i64) -> Self {
        Self::Integer(Some(number))
    }
}

/// Fixed text with its values, which are numbered `$1` and up.
#[derive(Debug)]
pub(super) struct Statement {
    pub sql: Cow<'static, str>,
    pub values: Vec<Param>,
}

impl Statement {
    pub fn new(sql: impl Into<Cow<'static, str>>, values: impl Into<Vec<Param>>) -> Self {
        Self { sql: sql.into(), values: values.into() }
    }
}

/// One transaction.
#[derive(Debug)]
pub(super) struct Write {
    /// If this changes no row, nothing more is done.
    pub guard: Statement,
    pub then: Vec<Statement>,
    /// Survive a power cut, and not only the death of this process.
    pub durable: bool,
}

impl Write {
    pub fn of(statement: Statement) -> Self {
        Self { guard: statement, then: Vec::new(), durable: false }
    }
}

/// What a write's guard did.
#[derive(Debug)]
pub(super) struct Written {
    pub passed: bool,
    /// Those of its `RETURNING` clause.
    pub rows: Vec<Row>,
}

#[derive(Debug)]
pub(super) struct Row(pub Vec<Param>);

impl Row {
    pub fn integer(&self, index: usize) -> Result<i64, StoreError> {
        match self.0.get(index) {
            Some(Param::Integer(Some(number))) => Ok(*number),
            _ => Err(sqlx::Error::ColumnNotFound(format!("integer {index}")).into()),
        }
    }

    pub fn text(&self, index: usize) -> Result<&str, StoreError> {
        match self.0.get(index) {
            Some(Param::Text(Some(text))) => Ok(text),
            _ => Err(sqlx::Error::ColumnNotFound(format!("text {index}")).into()),
        }
    }
}

macro_rules! bound {
    ($statement:expr) => {{
        let Statement { sql, values } = $statement;
        values.into_iter().fold(sqlx::query(AssertSqlSafe(sql.into_owned())), |query, value| match value {
            Param::Text(text) => query.bind(text),
            Param::Integer(number) => query.bind(number),
            Param::Real(number) => query.bind(number),
        })
    }};
}

impl Inner {
    pub(super) async fn write(&self, write: Write) -> Result<Written, StoreError> {
        if let Some(file) = &self.file {
            let has_one_thread = Handle::current().runtime_flavor() == RuntimeFlavor::CurrentThread;
            let done = (has_one_thread && self.holder.leases() <= 1).then(|| file.write_here(&write));
            return match done.flatten() {
                Some(written) => Ok(written),
                None => file.write(write).await,
            };
        }
        // PostgreSQL syncs every commit. It must: a worker outlives its crash, and would leave a hole.
        on_pool!(&self.writer, pool => {
            let mut transaction = pool.begin().await?;
            let mut written = Written { passed: false, rows: Vec::new() };
            for item in transaction.fetch_many(bound!(write.guard)).try_collect::<Vec<_>>().await? {
                match item {
                    Either::Left(done) => written.passed |= done.rows_affected() > 0,
                    Either::Right(row) => {
                        let cell = |index| row.try_get(index).map(Param::Integer).or_else(|_| row.try_get(index).map(Param::Text));
                        written.rows.push(Row((0..row.len()).map(cell).collect::<Result<_, _>>()?));
                    }
                }
            }
            for statement in write.then.into_iter().filter(|_| written.passed) {
                bound!(statement).execute(&mut *transaction).await?;
            }
            transaction.commit().await?;
            Ok(written)
        })
    }
}
