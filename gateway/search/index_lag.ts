import { HOUR_MS } from "../time/time.ts";

/** Discord's search finds a message some time after it was posted, and not in order, so the last hour is read directly. */
export const INDEX_LAG_MS = HOUR_MS;
