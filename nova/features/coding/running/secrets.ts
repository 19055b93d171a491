/** A shorter value, such as "1" or "true", is more likely a flag, and blanking it would mangle a message. */
const SHORTEST_SECRET = 8;

/** Those of the values of passed variables that must be blanked in what a program says. */
export const secretsAmong = (values: string[]): string[] => values.filter(({ length }) => length >= SHORTEST_SECRET);
