//! `candor serve` and `candor worker`, as real processes.

/// Runs each scenario on SQLite and on PostgreSQL.
macro_rules! on_both_stores {
    ($($scenario:ident),+ $(,)?) => {
        mod sqlite {
            $(#[test] fn $scenario() { super::$scenario(super::Backend::Sqlite) })+
        }
        mod postgres {
            $(#[test] #[ignore = "needs PostgreSQL: run it under .ci/postgres"] fn $scenario() { super::$scenario(super::Backend::Postgres) })+
        }
    };
}

mod api;
mod limits;
mod security;
mod site;
mod store;
mod telemetry;
mod workers;
