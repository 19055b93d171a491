// Turns the log's lines, in either format, into sentences. Places and people are left as Discord's mentions.
import { parseJson } from "../../../host/peer.ts";
import { capitalised, secondsText } from "../../api/wording.ts";

export const LEVELS = ["debug", "info", "warn", "error"] as const;
export type Level = typeof LEVELS[number];

export interface LogEntry {
  /** Undefined for output that did not come from the logger, such as a crash's trace. */
  at?: string;
  level: Level;
  text: string;
  /** How many times in a row it was logged. */
  count: number;
}

type Fields = Record<string, unknown>;

const TEXT_LINE = /^(\d{4}-\S+Z) (\w+) (.*?)((?: \w+=(?:"(?:[^"\\]|\\.)*"|[^\s"]+))*)$/;
const FIELD = / (\w+)=("(?:[^"\\]|\\.)*"|\S+)/g;
/** The events of every ordinary turn and start, which the page counts as detail. */
const ROUTINE = ["tool", "dashboard", "reloading", "archive synced"];
/** The fields that say why, and are sentences already. */
const CAUSES = ["why", "cause", "problem", "reason", "error"];

const inChannel = ({ channelId }: Fields): string => channelId ? ` in <#${channelId}>` : "";
const onShard = ({ shard }: Fields): string => shard === undefined ? "" : ` on shard ${shard}`;

/** By event. Any other is worded from its own name, so a new one needs no entry. */
const SENTENCES = new Map<string, (fields: Fields) => string>(Object.entries({
  "gateway ready": (fields: Fields) => `Connected to Discord${onShard(fields)}`,
  "gateway resumed": (fields: Fields) => `Reconnected to Discord${onShard(fields)}, with nothing missed`,
  "gateway lost": (fields: Fields) =>
    `Lost the connection to Discord${onShard(fields)}, and tries again in ${secondsText(Number(fields.retryInMs))}`,
  "gateway sharded": ({ shards }: Fields) => `Divides its servers among ${shards} shards`,
  "identify held back": () => "Waits before connecting, to stay within Discord's daily limit",
  answered: (fields: Fields) => `Answered${inChannel(fields)}, in ${secondsText(Number(fields.ms))}`,
  request: ({ method, path, status }: Fields) =>
    status === 429
      ? `Discord told Nova to slow down${inChannel({ channelId: /\/channels\/(\d+)/.exec(`${path}`)?.[1] })}`
      : `Sent ${method} ${path} to Discord, ${status ? `which answered ${status}` : "and got no answer"}`,
  "turn failed": () => "An answer failed",
  command: (fields: Fields) => `Ran the command “${fields.name}”${inChannel(fields)}`,
  "command failed": ({ name }: Fields) => `The command “${name}” failed`,
  tool: ({ tool, outcome }: Fields) => `Used the tool ${tool}${outcome === "ok" ? "" : `, which failed: ${outcome}`}`,
  "signed in": ({ userId }: Fields) => `<@${userId}> signed in to the dashboard`,
  dashboard: ({ url }: Fields) => `Serving the dashboard at ${url}`,
  "dashboard failed": ({ path }: Fields) => `The dashboard could not serve ${path}`,
  "listener crashed": () => "Nova crashed, and is starting again",
  reloaded: () => "Restarted with the settings in nova.json",
  rerouted: ({ from, to }: Fields) => `Asked ${to} in place of ${from}`,
  "fell back": ({ from, to }: Fields) => `Asked ${to}, since ${from} is at its limit`,
  spam: ({ userId, action }: Fields) => `Found spam by <@${userId}>, and the action was “${action}”`,
  "coding turn ended": (fields: Fields) => `A coding turn${inChannel(fields)} ended: ${fields.outcome}`,
  "event listener failed": ({ source }: Fields) => `The feature “${source}” failed while handling an event`,
  "timer failed": ({ source }: Fields) => `Timed work of the feature “${source}” failed`,
  settings: () => "A setting is wrong",
}));

/** The entries at `lowest` or above, newest first. */
export function entriesOf(lines: string[], lowest: Level): LogEntry[] {
  const entries: LogEntry[] = [];
  for (const entry of lines.filter((line) => line.trim()).map(entryOf)) {
    if (LEVELS.indexOf(entry.level) < LEVELS.indexOf(lowest)) continue;
    const last = entries.at(-1);
    if (last && !last.at && !entry.at) last.text += `\n${entry.text}`;
    else if (last?.text === entry.text) Object.assign(last, { at: entry.at, count: last.count + 1 });
    else entries.push(entry);
  }
  return entries.reverse();
}

function entryOf(line: string): LogEntry {
  const all = fieldsIn(line);
  const { time, level: written, event, ...fields } = all;
  // The logger writes no object or list.
  const isNested = Object.values(all).some((value) => value instanceof Object);
  const level = LEVELS.find((one) => one === written);
  if (isNested || !level || typeof event !== "string" || Number.isNaN(Date.parse(`${time}`))) {
    return { level: "error", text: line, count: 1 };
  }
  const lead = SENTENCES.get(event)?.(fields) ?? capitalised(event) + inChannel(fields);
  // The kind of an unexpected error, and the place in the code, are all that is logged of it.
  const trace = level === "error" || fields.at ? [fields.kind, fields.at].filter(Boolean).join(" ") : "";
  const sentences = [lead, ...CAUSES.map((name) => fields[name]), trace].filter(Boolean)
    .map((one) => capitalised(`${one}`).replace(/(?<![.!?])$/, "."));
  const isRoutine = level === "info" && ROUTINE.includes(event);
  return { at: `${time}`, level: isRoutine ? "debug" : level, text: sentences.join(" "), count: 1 };
}

function fieldsIn(line: string): Fields {
  if (line.startsWith("{")) return Object(parseJson(line));
  const [, time, level, event, rest = ""] = TEXT_LINE.exec(line) ?? [];
  const pairs = Array.from(rest.matchAll(FIELD), ([, name, value = ""]) => [name, parseJson(value)]);
  return { ...Object.fromEntries(pairs), time, level, event };
}
