// Mutates a parser's samples until its time is up, and shrinks each input that fails.
import process from "node:process";
import { UserError } from "../../host/user_error.ts";
import { mutations } from "./mutate.ts";

const SLOW_SECONDS = 1;
const SHRINK_SECONDS = 5;
const MAX_FAILURES = 3;

/** The whole process's, so that a busy machine neither shortens a run nor makes an input look slow. */
export function cpuSeconds() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

/**
 * A parser has `samples` that it accepts, the `limit` on its input's length, and `read`, which parses a text and asserts
 * what must hold. `read` refuses an input by giving `undefined`, or with a `UserError` that has a message.
 */
export async function search({ samples, limit, read }, { seconds, seed, onInput }) {
  async function attempt(input, slowSeconds = SLOW_SECONDS) {
    onInput(input);
    const started = cpuSeconds();
    let isAccepted, refusal;
    try {
      isAccepted = await read(input) !== undefined;
    } catch (error) {
      if (!(error instanceof UserError) || !/\w/.test(error.message) || error.message.includes("[object ")) {
        const frames = `${error?.stack}`.match(/^ +at .*/gm) ?? [];
        const problem = [`${error}`.slice(0, 400), ...frames.slice(0, 3)].join("\n");
        return { kind: `${error?.name} ${frames.find((frame) => frame.includes("file:"))}`, problem };
      }
      refusal = error.message;
    }
    const spent = cpuSeconds() - started;
    return spent > slowSeconds
      ? { kind: "slow", problem: `It took ${spent.toFixed(1)} s of CPU` }
      : { isAccepted, refusal };
  }

  /** Cuts out ever shorter stretches, as long as the failure stays the same. */
  async function shrink(failure) {
    const until = cpuSeconds() + SHRINK_SECONDS;
    for (let size = failure.input.length; size >= 1; size >>= 1) {
      for (let at = 0; at < failure.input.length && cpuSeconds() < until;) {
        const input = failure.input.slice(0, at) + failure.input.slice(at + size);
        const outcome = input.isWellFormed() && await attempt(input);
        if (outcome.kind === failure.kind) failure = { ...outcome, input };
        else at += size;
      }
    }
    return failure;
  }

  for (const input of samples) {
    // The first call may load a library.
    const { isAccepted, refusal = "", problem } = await attempt(input, Infinity);
    if (!isAccepted) return { failures: [{ input, problem: problem ?? `This sample is refused. ${refusal}` }] };
  }
  const result = { tried: 0, accepted: 0, failures: [] };
  let until = cpuSeconds() + seconds;
  for await (const input of mutations(samples, limit, seed)) {
    if (cpuSeconds() > until || result.failures.length === MAX_FAILURES) return result;
    const outcome = await attempt(input);
    result.tried++;
    if (outcome.isAccepted) result.accepted++;
    if (!outcome.kind || result.failures.some(({ kind }) => kind === outcome.kind)) continue;
    const started = cpuSeconds();
    result.failures.push(await shrink({ ...outcome, input }));
    until += cpuSeconds() - started;
  }
}
