//! A change to the store as data, so that each kind of database can apply it in its cheapest way.

use std::borrow::Cow;

use sqlx::{AssertSqlSafe, Connection};

use super::{Inner, Pool, StoreError, storable};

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
    /// Says whether the guard let the write through.
    pub(super) async fn write(&self, write: Write) -> Result<bool, StoreError> {
        // PostgreSQL syncs every commit by itself.
        let sync = write.durable && matches!(self.writer, Pool::Sqlite(_));
        on_pool!(&self.writer, pool => {
            let mut connection = pool.acquire().await?;
            if sync {
                sqlx::query("PRAGMA synchronous = FULL").execute(&mut *connection).await?;
            }
            let mut transaction = connection.begin().await?;
            let passed = bound!(write.guard).execute(&mut *transaction).await?.rows_affected() > 0;
            for statement in write.then.into_iter().filter(|_| passed) {
                bound!(statement).execute(&mut *transaction).await?;
            }
            transaction.commit().await?;
            if sync {
                sqlx::query("PRAGMA synchronous = NORMAL").execute(&mut *connection).await?;
            }
            Ok(passed)
        })
    }

    /// Runs a statement that returns an ID and three numbers for each row that it changes, and then another.
    pub(super) async fn write_returning(
        &self,
        statement: Statement,
        then: Statement,
    ) -> Result<Vec<(String, i64, i64, i64)>, StoreError> {
        on_pool!(&self.writer, pool => {
            let mut transaction = pool.begin().await?;
            let rows = bound!(statement).fetch_all(&mut *transaction).await?;
            if !rows.is_empty() {
                bound!(then).execute(&mut *transaction).await?;
            }
            transaction.commit().await?;
            Ok(rows.iter().map(sqlx::FromRow::from_row).collect::<Result<_, _>>()?)
        })
    }
}
