/** The listener's database. Add to the end, and never change one that has been released. */
export const MIGRATIONS: string[] = [
  `CREATE TABLE inbox (
    message_id TEXT PRIMARY KEY,
    request_id TEXT NOT NULL,
    channel_id TEXT NOT NULL,
    guild_id TEXT,
    addressed INTEGER NOT NULL,
    outcome TEXT,
    again TEXT,
    turns INTEGER NOT NULL DEFAULT 0,
    expected_parts INTEGER,
    received_at INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX inbox_request ON inbox (request_id);
  CREATE TABLE outbox (
    nonce TEXT PRIMARY KEY,
    request_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    channel_id TEXT NOT NULL,
    digest TEXT NOT NULL,
    sent INTEGER NOT NULL DEFAULT 0,
    message_id TEXT,
    created_at INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX outbox_request ON outbox (request_id);
  CREATE INDEX outbox_message ON outbox (message_id);
  CREATE TABLE talked_in (channel_id TEXT PRIMARY KEY, guild_id TEXT NOT NULL, at INTEGER NOT NULL) STRICT;
  CREATE TABLE heard (place TEXT PRIMARY KEY, until INTEGER NOT NULL) STRICT;
  CREATE TABLE identifies (at INTEGER NOT NULL) STRICT;
  CREATE TABLE conversation_settings (key TEXT PRIMARY KEY, changes TEXT NOT NULL) STRICT;
  CREATE TABLE usage_limits (choice TEXT PRIMARY KEY, lifts_at INTEGER NOT NULL) STRICT;
  CREATE TABLE buttons (
    id TEXT PRIMARY KEY,
    channel_id TEXT NOT NULL,
    command TEXT NOT NULL,
    value TEXT NOT NULL,
    used INTEGER NOT NULL,
    issued_at INTEGER NOT NULL
  ) STRICT`,
  `CREATE TABLE letters (id TEXT PRIMARY KEY, letter TEXT NOT NULL) STRICT;
  CREATE TABLE sources (source TEXT PRIMARY KEY, current INTEGER NOT NULL) STRICT;
  CREATE TABLE proposals (id TEXT PRIMARY KEY, owner_id TEXT NOT NULL, record TEXT NOT NULL) STRICT;
  CREATE TABLE schedules (id TEXT PRIMARY KEY, owner_id TEXT NOT NULL, record TEXT NOT NULL) STRICT;
  CREATE TABLE research_jobs (id TEXT PRIMARY KEY, owner_id TEXT NOT NULL, record TEXT NOT NULL) STRICT;
  CREATE TABLE carried_over (key TEXT PRIMARY KEY) STRICT`,
  `CREATE TABLE coding_sessions (id TEXT PRIMARY KEY, owner_id TEXT NOT NULL, record TEXT NOT NULL) STRICT;
  CREATE TABLE coding_turns (id TEXT PRIMARY KEY, owner_id TEXT NOT NULL, record TEXT NOT NULL) STRICT;
  CREATE TABLE t3_tasks (id TEXT PRIMARY KEY, owner_id TEXT NOT NULL, record TEXT NOT NULL) STRICT`,
  `ALTER TABLE inbox ADD COLUMN asker_id TEXT;
  CREATE TABLE members_talked_in (channel_id TEXT PRIMARY KEY, guild_id TEXT NOT NULL, at INTEGER NOT NULL) STRICT;
  CREATE TABLE community_settings (guild_id TEXT PRIMARY KEY, changes TEXT NOT NULL) STRICT;
  CREATE TABLE server_commands (guild_id TEXT PRIMARY KEY, names TEXT NOT NULL) STRICT;
  CREATE TABLE elevations (key TEXT PRIMARY KEY, until INTEGER NOT NULL) STRICT;
  CREATE TABLE request_threads (id TEXT PRIMARY KEY) STRICT;
  CREATE TABLE profiles (guild_id TEXT NOT NULL, user_id TEXT NOT NULL, notes TEXT NOT NULL, PRIMARY KEY (guild_id, user_id)) STRICT;
  CREATE TABLE procedures (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    guild_id TEXT NOT NULL,
    title TEXT NOT NULL,
    steps TEXT NOT NULL,
    channel_id TEXT,
    proposer_id TEXT,
    is_approved INTEGER NOT NULL DEFAULT 0
  ) STRICT;
  CREATE TABLE manuscripts (owner_id TEXT PRIMARY KEY) STRICT;
  CREATE TABLE manuscript_entries (message_id TEXT PRIMARY KEY, owner_id TEXT NOT NULL, words TEXT NOT NULL) STRICT`,
  `CREATE TABLE moderation_records (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    guild_id TEXT NOT NULL,
    action TEXT NOT NULL,
    moderator_id TEXT NOT NULL,
    user_id TEXT,
    channel_id TEXT,
    summary TEXT NOT NULL,
    reason TEXT,
    at INTEGER NOT NULL,
    is_cleared INTEGER NOT NULL DEFAULT 0
  ) STRICT;
  CREATE INDEX moderation_records_user ON moderation_records (guild_id, user_id);
  CREATE TABLE channel_locks (channel_id TEXT PRIMARY KEY, earlier TEXT NOT NULL) STRICT;
  CREATE TABLE automod_servers (guild_id TEXT PRIMARY KEY) STRICT;
  CREATE TABLE pending_members (guild_id TEXT NOT NULL, user_id TEXT NOT NULL, PRIMARY KEY (guild_id, user_id)) STRICT`,
  `CREATE TABLE dashboard_sessions (digest TEXT PRIMARY KEY, user_id TEXT NOT NULL, until INTEGER NOT NULL) STRICT;
  CREATE TABLE presence (id INTEGER PRIMARY KEY, status TEXT NOT NULL, text TEXT NOT NULL) STRICT`,
  `CREATE TABLE revision (number INTEGER NOT NULL) STRICT;
  INSERT INTO revision VALUES (0)`,
  `CREATE TABLE owners (id TEXT PRIMARY KEY, is_current INTEGER NOT NULL) STRICT;
  CREATE TABLE inactive_rows (owner_id TEXT NOT NULL, table_name TEXT NOT NULL, row TEXT NOT NULL) STRICT`,
];
