import type { Configuration } from "../../host/configuration.ts";
import { EMPTY_POLICY, grant, type Policy } from "../../host/sandbox/policy.ts";

/** The policy of `backup`, which can change none of the data. */
export function backupPolicy({ folders }: Configuration, { path, draft }: { path: string; draft: string }): Policy {
  const own = [...grant(path, "the backup"), ...grant(draft, "the backup, until it is whole")];
  return { ...EMPTY_POLICY, read: [...grant(folders.data, "what is backed up"), ...own], write: own };
}

/** The policy of `restore`, which parses a file from anywhere, and so has no network and cannot reach the settings. */
export function restorePolicy({ folders }: Configuration, path: string): Policy {
  const data = grant(folders.data, "what is replaced");
  return {
    ...EMPTY_POLICY,
    read: [...data, ...grant(path, "the backup")],
    write: data,
    helpers: [{ target: "listener", why: "pauses Nova while its data is replaced" }],
  };
}
