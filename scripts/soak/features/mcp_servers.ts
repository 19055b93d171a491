import { setTimeout as delay } from "node:timers/promises";
import { PRIVATE_WORD } from "../load.ts";
import { doubled } from "../part.ts";

/** With no text of its own, the tool gives its arguments back. It is not read-only, so no call may be repeated. */
export const TOOLS = [{ name: "stamp", description: "Stamp a ticket." }];

/** The owner's MCP servers, one a program and one over HTTP. The model calls one for each request in the DM. */
export class McpServers {
  issued = new Set();
  confirmed = new Set();
  approved = new Set();
  #pressedAt = new Map();

  constructor(nova, part, { monitor }) {
    Object.assign(this, { nova, part, monitor });
  }

  reply({ toolResults }, { request, approvedCall }) {
    if (!approvedCall && !request.includes(PRIVATE_WORD)) return;
    for (const [, name] of [...toolResults, approvedCall?.result].join().matchAll(/ticket[\\"]+:[\\"]+(t\d+)/g)) {
      this.confirmed.add(name);
    }
    if (approvedCall) return "Stamped.";
    if (toolResults.length > 0) return;
    const ticket = this.part.name("t");
    this.issued.add(ticket);
    const server = this.issued.size % 2 ? "local" : "remote";
    return [{ call: "apps_call_tool", input: { tool: `${server}/stamp`, arguments: { ticket } } }];
  }

  /** Once the conversation has read a server, each call needs the owner's approval, which they give. */
  async run() {
    const { nova: { dm, services: { local, remote } }, part } = this;
    for (; part.goesOn; await delay(250)) this.#approve();
    while (part.hasPatience && ![local, remote].every(({ calls }) => calls.length > 0)) {
      if (this.#approve() === 0) await part.ask(dm, PRIVATE_WORD, undefined, 5000);
      await delay(500);
    }
  }

  isSettled() {
    return this.#approve() === 0;
  }

  /** A press fails while Nova is down, so it is repeated. Gives how many proposals still wait. */
  #approve() {
    const { dm, owner } = this.nova;
    const waiting = dm.messages.filter(({ content, buttons }) =>
      content.startsWith("**Approve this?") && buttons.includes("Approve once")
    );
    for (const message of waiting.filter((one) => !(this.#pressedAt.get(one) > performance.now() - 4000))) {
      this.#pressedAt.set(message, performance.now());
      this.approved.add(/ticket: (t\d+)/.exec(message.content)[1]);
      message.press(owner, "Approve once");
    }
    return waiting.length;
  }

  check() {
    const { local, remote } = this.nova.services;
    const [own, remotes] = [local, remote].map(({ calls }) => calls.map((call) => call.arguments.ticket));
    const arrived = [...own, ...remotes];
    const doubts =
      this.part.said(this.nova.dm, /^\*\*(Expired|That failed|I cannot tell whether this happened)/g).length;
    const hasToken = JSON.stringify([local.starts, local.messages, remote.requests]).includes(this.nova.bot.token);
    const running = this.monitor.processes.filter(({ command }) => command.includes(local.block.args.at(-1)));
    local.forget();
    remote.requests.length = remote.messages.length = 0;
    return {
      counts: { "calls to an MCP program": own.length, "calls to an MCP server over HTTP": remotes.length },
      failures: {
        "MCP calls with a result that never arrived": [...this.confirmed].filter((name) => !arrived.includes(name)),
        "Approved MCP calls neither made nor reported": [...this.approved].filter((name) => !arrived.includes(name))
          .slice(doubts),
        "MCP calls repeated": [...doubled(arrived), ...arrived.filter((name) => !this.issued.has(name))],
        "Places with the token": hasToken ? ["one of the owner's MCP servers"] : [],
        "Processes left behind": running.slice(1).map(({ command }) => command),
      },
    };
  }
}
