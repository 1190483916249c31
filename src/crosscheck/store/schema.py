"""The tables of the database."""

# Append only: `user_version` counts how many of these a database has had.
MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE calls (
            id INTEGER PRIMARY KEY,
            at REAL NOT NULL,
            run_id TEXT NOT NULL,
            session_id TEXT,
            tool TEXT NOT NULL,
            purpose TEXT NOT NULL,
            provider TEXT NOT NULL,
            model TEXT,
            failure TEXT,
            cache_hit INTEGER NOT NULL,
            prompt_tokens INTEGER NOT NULL,
            completion_tokens INTEGER NOT NULL,
            cached_tokens INTEGER NOT NULL,
            cost_usd REAL,
            charged_usd REAL NOT NULL,
            estimated INTEGER NOT NULL,
            elapsed_ms INTEGER NOT NULL
        )""",
        "CREATE INDEX calls_by_time ON calls (at, charged_usd)",
        """CREATE TABLE replies (
            key TEXT PRIMARY KEY,
            written_at REAL NOT NULL,
            used_at REAL NOT NULL,
            reply BLOB NOT NULL
        )""",
        "CREATE INDEX replies_by_use ON replies (used_at)",
    ),
    (
        """CREATE TABLE findings (
            repo TEXT NOT NULL,
            id TEXT NOT NULL,
            run_id TEXT NOT NULL,
            seen_at REAL NOT NULL,
            position INTEGER NOT NULL,
            finding BLOB NOT NULL,
            decision TEXT,
            as_decided BLOB,
            PRIMARY KEY (repo, id)
        )""",
        "CREATE TABLE latest_runs (repo TEXT PRIMARY KEY, run_id TEXT NOT NULL)",
        "CREATE TABLE memos (repo TEXT, key TEXT, at REAL NOT NULL, memo BLOB NOT NULL, PRIMARY KEY (repo, key))",
        """CREATE TABLE outcomes (
            about TEXT, provider TEXT, won INTEGER NOT NULL, at REAL NOT NULL, PRIMARY KEY (about, provider)
        )""",
    ),
    (
        "CREATE INDEX calls_by_session ON calls (session_id) WHERE session_id IS NOT NULL",
        """CREATE TABLE tool_calls (
            id INTEGER PRIMARY KEY,
            run_id TEXT NOT NULL,
            session_id TEXT,
            tool TEXT NOT NULL,
            at REAL NOT NULL,
            wall_ms INTEGER NOT NULL,
            error_code TEXT,
            summary TEXT NOT NULL,
            path TEXT
        )""",
        "CREATE INDEX tool_calls_by_session ON tool_calls (session_id) WHERE session_id IS NOT NULL",
        "CREATE INDEX tool_calls_by_time ON tool_calls (at, tool)",
        "CREATE VIRTUAL TABLE transcripts USING fts5 (text, tag, tokenize = 'porter unicode61')",  # by tool_calls.id
        """CREATE TABLE deliverables (
            id INTEGER PRIMARY KEY,
            session_id TEXT NOT NULL,
            run_id TEXT NOT NULL,
            tool TEXT NOT NULL,
            text TEXT NOT NULL,
            authors BLOB NOT NULL
        )""",
        "CREATE INDEX deliverables_by_session ON deliverables (session_id)",
        """CREATE TABLE memories (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            session_id TEXT NOT NULL,
            kind TEXT NOT NULL,
            content TEXT NOT NULL,
            created_at INTEGER NOT NULL,
            source_tool TEXT,
            confidence REAL,
            run_id TEXT,
            stale_reason TEXT
        )""",
        "CREATE INDEX memories_by_session ON memories (session_id)",
        """CREATE TABLE claims (
            id INTEGER PRIMARY KEY,
            session_id TEXT NOT NULL,
            run_id TEXT NOT NULL,
            kind TEXT NOT NULL,
            text TEXT NOT NULL,
            confidence REAL,
            providers TEXT NOT NULL
        )""",
        "CREATE INDEX claims_by_session ON claims (session_id)",
        "CREATE TABLE claim_links (source INTEGER NOT NULL, target INTEGER NOT NULL, kind TEXT NOT NULL)",
        "CREATE TABLE delegations (at REAL NOT NULL, session_id TEXT, requester TEXT, via TEXT NOT NULL, refusal TEXT)",
        """CREATE TABLE pages (
            url TEXT PRIMARY KEY,
            route TEXT NOT NULL,
            at REAL NOT NULL,
            status INTEGER NOT NULL,
            content_type TEXT,
            sha256 TEXT NOT NULL
        )""",
        "CREATE TABLE egress (session_id TEXT, host TEXT, bytes INTEGER NOT NULL, PRIMARY KEY (session_id, host))",
    ),
)
