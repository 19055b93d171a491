import assert from "node:assert/strict";
import { trimSchedule } from "../../host/listener/trim_memory.ts";

const resting = (mib, looks) => Array(looks).fill(mib);

/** The resident size at each look, in MiB, and the looks at which to trim. */
const CASES = {
  "once after the start, when it has come to rest": [[90, 240, 240, ...resting(110, 60)], [2]],
  "never while it is busy": [Array.from({ length: 60 }, (_, look) => 120 + look % 2 * 8), []],
  "again once it has grown, but not within five minutes": [[240, 240, 110, ...resting(140, 60)], [1, 31]],
  "not again for the little that an answer takes": [[240, 240, 110, ...resting(120, 60)], [1]],
  "not again if that has freed nothing": [resting(200, 90), [1]],
};

for (const [name, [sizes, expected]] of Object.entries(CASES)) {
  Deno.test(`a process is trimmed ${name}`, () => {
    const isDue = trimSchedule();
    assert.deepEqual(sizes.flatMap((mib, look) => isDue(mib * 2 ** 20) ? [look] : []), expected);
  });
}
