export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

/** Prints a figure and, if it has a target, whether it is met. */
export function report(label, value, { unit = "", digits = 0, atMost, atLeast } = {}) {
  const [target, isMet] = atLeast === undefined ? [`≤ ${atMost}`, value <= atMost] : [`≥ ${atLeast}`, value >= atLeast];
  const verdict = (atMost ?? atLeast) === undefined ? "" : `  target ${target}: ${isMet ? "met" : "MISSED"}`;
  console.log(`  ${label.padEnd(56)}${`${value.toFixed(digits)} ${unit}`.padEnd(12)}${verdict}`.trimEnd());
}
