/** When each thing that is said only so often was last said. */
export const NOTICE_TABLES = "CREATE TABLE service_notices (subject TEXT PRIMARY KEY, at INTEGER NOT NULL) STRICT";
