-- The same text serves SQLite and PostgreSQL. Times are milliseconds since the Unix epoch.

-- One row a run: its lease, and a fold of its events for lists and statistics.
CREATE TABLE runs (
    id         TEXT PRIMARY KEY,
    agent      TEXT NOT NULL,
    kind       TEXT NOT NULL,
    title      TEXT,              -- null once the payloads are erased
    started_at BIGINT NOT NULL,
    elapsed    BIGINT NOT NULL,
    outcome    TEXT,              -- null while unfinished
    label      TEXT,
    succeeded  BIGINT NOT NULL,
    failed     BIGINT NOT NULL,
    retries    BIGINT NOT NULL,
    tokens     BIGINT NOT NULL,
    cost_usd   DOUBLE PRECISION,  -- null if the price is not known
    holder     TEXT,              -- the process that may append
    epoch      BIGINT NOT NULL,   -- rises with each new lease, and fences off the old one

    -- A job is a run that workers take, so the two are stored together or not at all.
    takes        BIGINT,          -- null unless a worker is to finish it; else how often one has tried
    cancelled_at BIGINT,
    request_key  TEXT,            -- the client's Idempotency-Key
    request_hash TEXT,
    conversation TEXT,
    turn         BIGINT           -- its place in the conversation
);
CREATE INDEX runs_by_start ON runs (started_at, id);
CREATE INDEX runs_to_do ON runs (agent, kind, started_at) WHERE takes IS NOT NULL;
CREATE INDEX runs_by_outcome ON runs (outcome, started_at, id);
CREATE UNIQUE INDEX runs_by_request ON runs (agent, request_key) WHERE request_key IS NOT NULL;
CREATE UNIQUE INDEX runs_by_conversation ON runs (conversation, turn) WHERE conversation IS NOT NULL;

CREATE TABLE events (
    run_id  TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    seq     BIGINT NOT NULL,
    at      BIGINT NOT NULL,
    elapsed BIGINT NOT NULL,
    event   TEXT NOT NULL,
    payload TEXT,
    PRIMARY KEY (run_id, seq)
);

-- One row a failed call.
CREATE TABLE failures (
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    seq    BIGINT NOT NULL,
    at     BIGINT NOT NULL,
    tool   TEXT NOT NULL,
    status BIGINT,
    class  TEXT NOT NULL,
    PRIMARY KEY (run_id, seq)
);

-- One heartbeat a process keeps all its leases alive.
CREATE TABLE holders (
    id          TEXT PRIMARY KEY,
    alive_until BIGINT NOT NULL
);

CREATE TABLE cache (
    name       TEXT PRIMARY KEY,
    value      TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);

-- When each rate-limited service may next be called, by any process.
CREATE TABLE pace (
    service TEXT PRIMARY KEY,
    next_at BIGINT NOT NULL
);

-- The run that last wrote to each subject through the gateway. Subjects and arguments are digests.
CREATE TABLE holds (
    name      TEXT PRIMARY KEY,
    arguments TEXT NOT NULL,
    run_id    TEXT NOT NULL,
    at        BIGINT NOT NULL
);
CREATE INDEX holds_by_run ON holds (run_id);
