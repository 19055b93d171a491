// Runs the real supervisor and listener inside the test's process. Only the pipes between them, the sandbox and the
// clock are stand-ins. Settings and variables come from the stage's temporary home alone.
import { listenCommand, restoredScopesOf, scopesOf } from "../../cli/listen.ts";
import { Requester } from "../../gateway/rest/requester.ts";
import { loadConfiguration } from "../../nova/launch/configuration.ts";
import { makePlan } from "../../nova/launch/plan.ts";
import { replan } from "../../nova/launch/replan.ts";
import { Database } from "../../host/database.ts";
import { StateClosedError } from "../../host/listener/state_file.ts";
import { Supervisor } from "../../host/listener/supervisor.ts";
import { createLog } from "../../host/log.ts";
import { readLines } from "../../host/peer.ts";
import { FixedCommands } from "../../host/sandbox/fixed_commands.ts";
import { messageOf, UserError } from "../../host/user_error.ts";
import { NotificationQueue } from "../../nova/core/messaging/notification_queue.ts";
import { serveListener } from "../../nova/core/runtime/serve.ts";
import { COMMAND_OUTLINES } from "../../nova/launch/command_outlines.ts";
import { MANIFESTS } from "../../nova/launch/manifests.ts";
import { resetDiscordClock } from "./discord_clock.ts";
import { withDeadline } from "./emulator/waiters.ts";
import { spawnProduct } from "./product.ts";

/** The listeners of the stages that are open. Any other uncaught error fails the test, as it would crash a process. */
const listeners = new Set();
const isHandled = (error) =>
  error instanceof StateClosedError || [...listeners].some((one) => one.handleUncaught(error));
addEventListener("error", (event) => isHandled(event.error) && event.preventDefault());
addEventListener("unhandledrejection", (event) => isHandled(event.reason) && event.preventDefault());

/** The requests to Discord and the notifications that are on their way, which no status shows. */
const underWay = new Set();
for (const [{ prototype }, name] of [[Requester, "read"], [Requester, "write"], [NotificationQueue, "deliver"]]) {
  const method = prototype[name];
  prototype[name] = function (...values) {
    const work = method.apply(this, values);
    const end = () => underWay.delete(work);
    underWay.add(work);
    work.then(end, end);
    return work;
  };
}

// Only a power cut shows whether a write has reached the disk, so a test does not wait for that. A benchmark must.
if (Deno.mainModule.endsWith("_test.ts")) {
  const { exec } = Database.prototype;
  Database.prototype.exec = function (sql) {
    exec.call(this, sql.startsWith("PRAGMA synchronous") ? "PRAGMA synchronous = OFF" : sql);
  };
}

/** What is left of a value that has crossed a pipe. */
const throughJson = (value) => JSON.parse(JSON.stringify(value));

/** What `listen` does with these flags. */
export function startInProcess(stage, args) {
  const { home, clock: time } = stage;
  const command = listenCommand().exitOverride();
  command.parseOptions(args);
  const flags = command.opts();
  const plan = makePlan(loadConfiguration({}, home.env), flags.account, home.env);
  Deno.env.set("TZ", home.env.TZ);
  resetDiscordClock();

  const children = [];
  const supervisor = Supervisor.acquire(plan, {
    logToFile: false,
    replan: (running) => replan(running, home.env),
    clock: time.newClock(),
    writeLog: (_path, line) => stage.log += `${line}\n`,
    spawn: () => children[children.push(runListener(stage, time.newClock())) - 1],
  });
  if (!supervisor) throw new Error("This bot's listener is running already.");
  // A reload has its listener loaded before it starts it.
  const current = () => children.findLast(({ isStarted }) => isStarted) ?? children.at(-1);
  let isRunning = true;
  const ended = supervisor.ended.then(({ state }) => {
    isRunning = false;
    for (const { listener } of children) listeners.delete(listener);
    return state === "failed" ? 1 : 0;
  });
  return {
    ready: withDeadline(
      supervisor.start(scopesOf(flags), restoredScopesOf(flags, plan.folder)),
      "the listener to start",
    ),
    ended,
    status: () => isRunning ? supervisor.status().then(throughJson) : undefined,
    stop: () => withDeadline(supervisor.stop(), "the listener to stop"),
    crash: () => current().kill(),
    isSending: () => underWay.size > 0,
    utilityCalls: () => current().utilityCalls,
  };
}

/** What `discord-nova listener` does: the first line has the plan, and the end of its input is the sign to stop. */
function runListener({ home, standIns = {} }, clock) {
  const input = new TransformStream();
  const [stdout, stderr] = [pipe(), pipe()];
  const { promise: status, resolve: exit } = Promise.withResolvers();
  const closePipes = () => [stdout, stderr].forEach((one) => one.close());
  const child = {
    stdin: input.writable,
    stdout: stdout.readable,
    stderr: stderr.readable,
    status,
    utilityCalls: { started: 0, ended: 0 },
    kill() {
      closePipes();
      const killed = child.listener?.kill();
      child.endInput?.();
      return killed;
    },
  };
  (async () => {
    const lines = readLines(input.readable);
    const { plan, policy } = JSON.parse((await lines.next()).value).params;
    const commands = new FixedCommands(policy);
    status.then(() => commands.killAll());
    const given = {
      plan,
      manifests: MANIFESTS.map((manifest) => countingUtilityCalls(manifest, child.utilityCalls)),
      commandOutlines: COMMAND_OUTLINES,
      clock,
      askHelper: helperIn(home, standIns),
      runCommand: (name, pipes, stop) => standIns[name]?.(pipes, stop) ?? commands.run(name, pipes, stop),
      log: createLog(plan.configuration, stderr.write),
    };
    const { listener, receive, exitCode } = serveListener(given, stdout.write);
    child.endInput = () => receive(JSON.stringify({ method: "stop", params: {} }));
    listeners.add(child.listener = listener);
    exitCode.then(closePipes).then(exit);
    for await (const line of lines) {
      child.isStarted ||= JSON.parse(line).method === "start";
      if (stdout.isOpen) receive(line);
    }
    child.endInput();
  })();
  return child;
}

/** A summary or the learner calls a model outside any turn, so no status shows that call. */
function countingUtilityCalls(manifest, counts) {
  const openWith = (open) => (context) => {
    const { ask } = context.models;
    context.models.ask = (question) => {
      if (!question.isUtility) return ask(question);
      counts.started++;
      return ask(question).finally(() => counts.ended++);
    };
    return open(context);
  };
  return { ...manifest, load: async (settings) => ({ open: openWith((await manifest.load(settings)).open) }) };
}

function pipe() {
  let controller;
  const self = {
    isOpen: true,
    readable: new ReadableStream({ start: (given) => controller = given }),
    write: (line) => void (self.isOpen && controller.enqueue(new TextEncoder().encode(`${line}\n`))),
    close() {
      if (self.isOpen) controller.close();
      self.isOpen = false;
    },
  };
  return self;
}

/** Files are decoded here. The web helper stays a process, in its sandbox, unless the stage has a stand-in for it. */
const helperIn = (home, standIns) => async (helper, job, signal) => {
  signal.throwIfAborted();
  if (helper === "web" && standIns.web) return standIns.web(job);
  if (helper === "decode") {
    const { decode } = await import("../../media/decode.ts");
    const result = await Promise.try(decode, throughJson(job)).catch((error) =>
      Promise.reject(new UserError(messageOf(error)))
    );
    return throughJson(result);
  }
  if (!/^https?:\/\/(127\.0\.0\.1|localhost)[:/]/.test(job)) throw new Error(`A test may not open ${job}.`);
  const child = spawnProduct(["helper", helper], home);
  const sending = new Blob([JSON.stringify(job)]).stream().pipeTo(child.stdin);
  const [{ code, stdout }] = await Promise.all([child.output(), sending]);
  signal.throwIfAborted();
  const text = new TextDecoder().decode(stdout);
  if (code !== 0) throw new UserError(text);
  return JSON.parse(text);
};
