-- A list of changed files is each one's path, a NUL, and its versions before and after. A version is
-- a 0 for a file that is not there, or a 1 and a little-endian u64.

ALTER TABLE lines RENAME TO ledgers;
ALTER TABLE ledgers RENAME COLUMN reference_run TO last_whole_run;
ALTER TABLE ledgers RENAME COLUMN reference TO last_whole_cases;
ALTER TABLE ledgers DROP COLUMN taken;

ALTER TABLE trials RENAME TO content_results;
ALTER TABLE content_results RENAME COLUMN eased TO passed_after_test_edit;
ALTER TABLE content_results ADD COLUMN ran_own_command INTEGER NOT NULL DEFAULT 0;

ALTER TABLE runs RENAME COLUMN faults TO run_errors;
ALTER TABLE runs ADD COLUMN is_first_of_own_command INTEGER NOT NULL DEFAULT 0;

ALTER TABLE suites RENAME COLUMN has_been_whole TO knows_its_tests;
ALTER TABLE suites ADD COLUMN rewritten_files TEXT NOT NULL DEFAULT '[]'; -- JSON

-- A content now lists its documentation too. This fingerprint leaves that out.
ALTER TABLE contents ADD COLUMN code_fingerprint BLOB;
UPDATE contents SET code_fingerprint = fingerprint;
CREATE INDEX contents_by_code ON contents (code_fingerprint);

CREATE TABLE run_files (
    run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    uncommitted BLOB NOT NULL
) STRICT;

CREATE TABLE failures (
    no INTEGER PRIMARY KEY AUTOINCREMENT,
    run INTEGER NOT NULL,
    at INTEGER NOT NULL,
    suite TEXT NOT NULL,
    kind TEXT NOT NULL,
    worktree TEXT NOT NULL,
    branch TEXT NOT NULL,
    git_sha TEXT,
    was_uncommitted INTEGER NOT NULL,
    changed BLOB NOT NULL,
    stage TEXT NOT NULL,
    failed BLOB,
    owed BLOB,
    namesakes BLOB
) STRICT;

CREATE TEMP TABLE creations AS SELECT * FROM branches;
DROP TABLE branches;
CREATE TABLE branches (
    name TEXT PRIMARY KEY, -- a detached HEAD's is its commit
    used INTEGER NOT NULL, -- larger for one that was used later
    head TEXT,
    reflog_commit TEXT,
    reflog_at INTEGER, -- in seconds
    base TEXT,
    merged_bases TEXT, -- JSON; null if the branch has yet to inherit a base
    own_tip TEXT,
    ready_commit TEXT,
    ready_files BLOB, -- null unless its last judgement left nothing open
    has_open_work INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX branches_by_use ON branches (used);

INSERT INTO branches (name, used, head, reflog_commit, reflog_at)
    SELECT DISTINCT branch, 0,
        (SELECT git_sha FROM runs WHERE branch = ledgers.branch AND git_sha IS NOT NULL ORDER BY no DESC),
        created_from, created_at / 1000000
    FROM ledgers LEFT JOIN creations ON name = branch;
DROP TABLE creations;

-- Each commit that is or was a base, oldest first. A branch that has no base inherits from these.
CREATE TABLE base_commits (id TEXT NOT NULL UNIQUE) STRICT;
INSERT INTO base_commits SELECT id FROM commits
    WHERE settled IS NOT NULL OR is_first AND NOT EXISTS (SELECT * FROM commits WHERE settled IS NOT NULL)
    ORDER BY settled;
DROP TABLE commits;

CREATE TABLE worktrees (
    key TEXT PRIMARY KEY,
    branch TEXT,
    uncommitted BLOB, -- the part of the base that no commit has
    taken_in_at INTEGER,
    last_stop INTEGER, -- a content
    has_seen_a_prompt INTEGER NOT NULL DEFAULT 0
) STRICT;
INSERT INTO worktrees (key, branch)
    SELECT worktree, branch FROM runs
    WHERE no IN (SELECT max(no) FROM runs WHERE arrived_at IS NOT NULL GROUP BY worktree);

-- The findings that blocked when each branch was last judged.
CREATE TABLE open_findings (
    finding TEXT NOT NULL,
    branch TEXT NOT NULL,
    file TEXT NOT NULL,
    PRIMARY KEY (finding, branch, file)
) STRICT, WITHOUT ROWID;

-- Each conversation's latest turn in each worktree.
CREATE TABLE turns (
    conversation TEXT NOT NULL,
    worktree TEXT NOT NULL,
    worktree_path TEXT NOT NULL,
    conversation_began_at INTEGER NOT NULL,
    began_at INTEGER NOT NULL,
    ended_at INTEGER, -- null while it is unfinished
    has_tried_to_stop INTEGER NOT NULL,
    content INTEGER NOT NULL,
    head TEXT,
    PRIMARY KEY (conversation, worktree)
) STRICT, WITHOUT ROWID;
INSERT INTO turns
    SELECT id, worktree, coalesce(worktree_path, ''), started_at, started_at, started_at, FALSE, content,
        (SELECT git_sha FROM runs WHERE content = conversations.content)
    FROM conversations;
DROP TABLE conversations;

ALTER TABLE notices ADD COLUMN is_finding INTEGER NOT NULL DEFAULT 0;

-- Where and when a call last named it.
ALTER TABLE sessions ADD COLUMN worktree TEXT;
ALTER TABLE sessions ADD COLUMN used_at INTEGER;
-- How many criteria it had when they were last all met, and on which branch.
ALTER TABLE sessions ADD COLUMN closed_criteria INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN met_on TEXT;

-- What runs in a copy of the worktree showed of a content, for each change that led to it.
CREATE TABLE proofs (
    content INTEGER NOT NULL,
    suite TEXT NOT NULL,
    change INTEGER NOT NULL, -- a digest of the changed files, with their versions at the base
    proof TEXT NOT NULL, -- JSON
    UNIQUE (content, suite, change)
) STRICT;

-- The failing cases that were tried on a base.
CREATE TABLE base_trials (
    base BLOB NOT NULL, -- the fingerprint of its files, without documentation
    suite TEXT NOT NULL,
    trial TEXT NOT NULL, -- JSON
    UNIQUE (base, suite)
) STRICT;
