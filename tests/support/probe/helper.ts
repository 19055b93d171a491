import { serveJob } from "../../../host/sandbox/helper_worker.ts";
import { attempt } from "./attempts.ts";

serveJob((job) => {
  // Both end by themselves, so that a broken limit fails its test and spares the machine.
  const end = Date.now() + 20_000;
  const hoard = Array.from({ length: job === "hoard" ? 1024 : 0 }, () => new Uint8Array(2 ** 20).fill(1));
  while (typeof job === "string" && Date.now() < end) hoard.at(0);
  return attempt(job);
});
