import { readFileSync } from "node:fs";
import { connect } from "node:net";

const ATTEMPTS = {
  fetch: async (url) => await (await fetch(url)).text(),
  socket: (port) =>
    new Promise((resolve, reject) => connect(port, "127.0.0.1", () => resolve("connected")).on("error", reject)),
  read: (path) => Deno.readTextFile(path),
  nodeRead: (path) => readFileSync(path, "utf8"),
  write: (path) => Deno.writeTextFile(path, "written"),
  run: (program) => new Deno.Command(program, { args: ["--version"] }).output(),
  variable: (name) => Deno.env.get(name),
  setVariable: (name) => Deno.env.set(name, "changed"),
  page: async (url) => {
    const { readWebPage } = await import("../../../media/web_page.ts");
    return (await readWebPage(url, (address) => address === "127.0.0.1" ? undefined : "not the test's server")).text;
  },
  // Asks the permission system, so that no other host is ever contacted.
  mayReach: (host) => Deno.permissions.querySync({ name: "net", host }).state === "granted",
};

/** Each `[kind, target]` gives what it got, or "denied" if the runtime refused it. */
export async function attempt(list) {
  const outcomes = [];
  for (const [kind, target] of list) {
    try {
      outcomes.push(await ATTEMPTS[kind](target) ?? "done");
    } catch (error) {
      outcomes.push(/NotCapable|Requires \w+ access/.test(`${error} ${error.cause}`) ? "denied" : `${error}`);
    }
  }
  return outcomes;
}
