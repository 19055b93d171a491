/** The listener's database. Add to the end, and never change one that has been released. It holds no message text. */
export const MIGRATIONS: string[] = [
  `CREATE TABLE inbox (
    message_id TEXT PRIMARY KEY,
    request_id TEXT NOT NULL,
    channel_id TEXT NOT NULL,
    guild_id TEXT,
    addressed INTEGER NOT NULL,
    done INTEGER NOT NULL DEFAULT 0,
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
  CREATE TABLE identifies (at INTEGER NOT NULL) STRICT`,
];
