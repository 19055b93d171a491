import * as fc from "../packages/fast_check.ts";
import { UserError } from "../../host/user_error.ts";

/** Seeded, so that a failure repeats. `SEED=<number>` tries other inputs, and twenty times as many. */
export function check(...parts) {
  const seed = Deno.env.get("SEED");
  return fc.assert(fc.property(...parts), {
    seed: Number(seed ?? 1),
    numRuns: seed ? 6000 : 300,
    includeErrorInReport: true,
  });
}

export const id = fc.bigInt({ min: 10n ** 16n, max: 2n ** 64n - 1n }).map(String);

/** Text made of a parser's own words and marks, among any others. */
export function soup(pieces, maxLength = 8) {
  const piece = fc.oneof(
    { weight: 8, arbitrary: fc.constantFrom(...pieces) },
    { weight: 1, arbitrary: fc.string({ unit: "binary", maxLength: 3 }) },
  );
  return fc.array(piece, { maxLength, size: "max" }).map((all) => all.join(""));
}

/** Gives `undefined` for a refusal. Any other error is a fault. */
export const unlessRefused = (read) =>
  Promise.try(read).catch((error) => error instanceof UserError ? undefined : Promise.reject(error));

/** With whole, half and three-quarter hours, changes of 30 minutes and at midnight, and both sides of the date line. */
export const timeZone = fc.constantFrom(
  "UTC",
  "Europe/Berlin",
  "America/Santiago",
  "America/St_Johns",
  "Asia/Kathmandu",
  "Australia/Lord_Howe",
  "Pacific/Kiritimati",
  "Pacific/Pago_Pago",
);

export const minute = fc.noBias(fc.integer({ min: Date.UTC(2026, 0) / 60_000, max: Date.UTC(2030, 0) / 60_000 }))
  .map((minutes) => minutes * 60_000);
export const clock = fc.record({ now: minute, timeZone });
