-- A set of cases is a Roaring bitmap of case numbers, in its portable format.
-- A time is in microseconds since 1970.

CREATE TABLE cases (
    no INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE
) STRICT;

CREATE TABLE case_notes (
    case_no INTEGER PRIMARY KEY,
    title TEXT,
    steps TEXT NOT NULL -- a JSON array
) STRICT;

CREATE TABLE runs (
    no INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    name TEXT,
    branch TEXT NOT NULL,
    suite TEXT NOT NULL,
    worktree TEXT NOT NULL,
    worktree_path TEXT NOT NULL,
    feature TEXT,
    created_at INTEGER NOT NULL,
    arrived_at INTEGER, -- null until the first results
    git_sha TEXT,
    git_branch TEXT,
    git_clean INTEGER,
    content INTEGER,
    no_git TEXT, -- why there is no content
    staleness TEXT, -- JSON
    mixed INTEGER NOT NULL DEFAULT 0,
    self_reported INTEGER NOT NULL DEFAULT 0,
    lacks_exit_code INTEGER NOT NULL DEFAULT 0,
    pinned INTEGER NOT NULL DEFAULT 0, -- frozen or released, so never pruned
    passed BLOB,
    failed BLOB,
    skipped BLOB,
    pending BLOB,
    retried BLOB,
    faults BLOB,
    locked BLOB,
    recovered BLOB,
    dropped BLOB
) STRICT;
CREATE INDEX runs_by_line ON runs (branch, suite);
CREATE INDEX runs_by_worktree ON runs (worktree);
CREATE INDEX runs_by_content ON runs (content, suite);

-- Why a case failed or was skipped. A pass has no row.
CREATE TABLE details (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    case_no INTEGER NOT NULL,
    bucket TEXT, -- null for a skip
    signature INTEGER,
    excerpt TEXT,
    file TEXT,
    line INTEGER,
    message TEXT NOT NULL,
    UNIQUE (run, case_no)
) STRICT;

CREATE TABLE measures (
    run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    timed BLOB,
    millis BLOB NOT NULL, -- a little-endian u32 for each timed case, in order
    retried BLOB,
    retries BLOB NOT NULL -- likewise
) STRICT;

CREATE TABLE run_reports (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    path TEXT NOT NULL,
    digest BLOB NOT NULL,
    exit_code INTEGER,
    PRIMARY KEY (run, path, digest)
) STRICT, WITHOUT ROWID;

-- Each report as it was first imported. It outlives its runs, so that it cannot come back as new.
CREATE TABLE reports (
    digest BLOB NOT NULL,
    modified INTEGER NOT NULL,
    imported_at INTEGER NOT NULL,
    content INTEGER,
    staleness TEXT, -- JSON
    exit_code INTEGER,
    PRIMARY KEY (digest, modified)
) STRICT, WITHOUT ROWID;

CREATE TABLE report_paths (
    path BLOB PRIMARY KEY -- from the worktree's root
) STRICT, WITHOUT ROWID;

CREATE TABLE lines (
    branch TEXT NOT NULL,
    suite TEXT NOT NULL,
    parent TEXT, -- the branch it was copied from
    forked_after INTEGER, -- the newest run at that moment
    reference_run INTEGER,
    reference BLOB,
    frozen BLOB,
    retired BLOB,
    seen BLOB,
    tests BLOB,
    UNIQUE (branch, suite)
) STRICT;

CREATE TABLE debts (
    branch TEXT NOT NULL,
    suite TEXT NOT NULL,
    run INTEGER NOT NULL,
    since INTEGER NOT NULL,
    content INTEGER,
    is_fault INTEGER NOT NULL,
    cases BLOB
) STRICT;
CREATE INDEX debts_by_line ON debts (branch, suite);

CREATE TABLE renames (
    branch TEXT NOT NULL,
    suite TEXT NOT NULL,
    at INTEGER NOT NULL,
    old INTEGER NOT NULL,
    new INTEGER NOT NULL,
    PRIMARY KEY (branch, suite, at, old)
) STRICT, WITHOUT ROWID;

CREATE TABLE contents (
    no INTEGER PRIMARY KEY AUTOINCREMENT,
    fingerprint BLOB NOT NULL UNIQUE,
    chunks BLOB -- a bitmap of chunk numbers
) STRICT;

-- A stretch of a content's files, each as its path, a NUL and a little-endian u64.
CREATE TABLE chunks (
    no INTEGER PRIMARY KEY,
    digest BLOB NOT NULL UNIQUE,
    files BLOB NOT NULL
) STRICT;

CREATE TABLE trials (
    content INTEGER NOT NULL, -- 0 outside git
    suite TEXT NOT NULL,
    passed BLOB,
    ever_failed BLOB,
    eased BLOB,
    edited_tests TEXT NOT NULL, -- JSON
    UNIQUE (content, suite)
) STRICT;

CREATE TABLE sessions (
    no INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    name TEXT,
    state TEXT NOT NULL,
    created_at INTEGER NOT NULL
) STRICT;

CREATE TABLE features (
    id TEXT PRIMARY KEY,
    title TEXT NOT NULL
) STRICT;

CREATE TABLE criteria (
    no INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    feature TEXT NOT NULL REFERENCES features,
    text TEXT NOT NULL,
    waiver_reason TEXT,
    waiver_expires_at INTEGER,
    UNIQUE (feature, text)
) STRICT;

CREATE TABLE ties (
    criterion TEXT NOT NULL REFERENCES criteria (id),
    case_no INTEGER,
    pattern TEXT,
    since INTEGER NOT NULL,
    UNIQUE (criterion, case_no),
    UNIQUE (criterion, pattern)
) STRICT;

CREATE TABLE waivers (
    no INTEGER PRIMARY KEY,
    reason TEXT NOT NULL,
    expires_at INTEGER,
    since INTEGER NOT NULL,
    cases BLOB
) STRICT;

CREATE TABLE releases (
    id TEXT PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs,
    version TEXT,
    at INTEGER NOT NULL
) STRICT;

CREATE TABLE decisions (
    no INTEGER PRIMARY KEY,
    at INTEGER NOT NULL,
    kind TEXT NOT NULL,
    branch TEXT NOT NULL,
    subject TEXT NOT NULL,
    reason TEXT,
    cases BLOB
) STRICT;

CREATE TABLE plans (
    id TEXT PRIMARY KEY,
    task TEXT NOT NULL,
    kind TEXT,
    points TEXT NOT NULL, -- JSON
    created_at INTEGER NOT NULL
) STRICT;

CREATE TABLE conversations (
    id TEXT NOT NULL,
    worktree TEXT NOT NULL,
    content INTEGER NOT NULL,
    started_at INTEGER NOT NULL,
    settled INTEGER NOT NULL DEFAULT 0, -- its last stop left nothing to do
    PRIMARY KEY (id, worktree)
) STRICT, WITHOUT ROWID;

-- The states in which the hook has already sent a conversation back.
CREATE TABLE reminders (
    conversation TEXT NOT NULL,
    fingerprint BLOB NOT NULL,
    run INTEGER NOT NULL, -- 0 when there was none
    PRIMARY KEY (conversation, fingerprint, run)
) STRICT, WITHOUT ROWID;
