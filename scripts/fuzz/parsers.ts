import { BACKUPS } from "./backups.ts";
import { FILES } from "./files.ts";
import { PROTOCOLS } from "./protocols.ts";
import { TYPED } from "./typed.ts";

/** Each parser by its name. `search` says what an entry holds. */
export const PARSERS = { ...TYPED, ...FILES, ...BACKUPS, ...PROTOCOLS };
