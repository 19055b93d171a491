// Reads the files in recall_data/, each of which says what its lines hold.
const MINUTES_BETWEEN_TURNS = 3;

/** When the questions are asked. */
export const NOW = "2026-07-06T09:00:00Z";

function linesOf(folder, name) {
  return Deno.readTextFileSync(`${folder}/${name}.txt`).split("\n").filter((line) => line && !line.startsWith("#"));
}

const fieldsOf = (line) => line.split("|").map((field) => field.trim());

export function readData(folder = `${import.meta.dirname}/recall_data`) {
  const exchanges = [];
  let at;
  for (const line of linesOf(folder, "exchanges")) {
    const [name, request, answer] = fieldsOf(line);
    at = request ? at + MINUTES_BETWEEN_TURNS * 60_000 : Date.parse(`${line}Z`);
    if (request) exchanges.push({ name, request, answer, at });
  }
  const named = (name) => {
    const found = exchanges.filter((one) => one.name === name);
    if (found.length !== 1) throw new Error(`${found.length} exchanges are named ${name}.`);
    return found[0];
  };
  const questions = linesOf(folder, "questions").map(fieldsOf)
    .map(([kind, text, names]) => ({ kind, text, evidence: names.split(" ").map(named) }));
  return { exchanges, questions, everyday: linesOf(folder, "everyday") };
}
