import { Clock } from "../../host/clock.ts";
import { followClockFile } from "../../host/clock_file.ts";
import type { Plan } from "../../host/listener/plan.ts";
import type { Order, Scope } from "../../host/listener/scope.ts";
import { Peer } from "../../host/peer.ts";
import { enterCompartment } from "../../host/sandbox/compartment.ts";
import { isDiskFull, StorageError } from "../../host/storage.ts";
import { Listener } from "../../nova/listener/listener.ts";

type Params = Order & { scopes: Scope[]; isRestart: boolean };

enterCompartment<Plan>(async ({ task: plan, askHelper, onLine }) => {
  if (plan.configuration.clockFile) followClockFile(plan.configuration.clockFile);
  const listener = new Listener(plan, askHelper, {
    endStrays: (run) => supervisor.request("endStrays", { run }),
    isAlive: (pid) => supervisor.request("isAlive", { pid }),
    history: () => supervisor.request("history"),
    startScope: (scope) => supervisor.request("startScope", { scope }),
    stopScope: (place) => supervisor.request("stopScope", { place }),
    restart: () => supervisor.request("restart"),
    warn: (message) => supervisor.request("warn", { message }),
    cannotWrite: (message) => supervisor.request("cannotWrite", { message }),
  }, new Clock());
  // A write that fails for lack of room is no crash, and neither is the work that it cuts off.
  const onUncaught = (event: Event, error: unknown): void => {
    if (error instanceof StorageError) listener.suspend(error);
    else if (isDiskFull(error)) listener.suspend(new StorageError(plan.folder, error));
    if (listener.isSuspended) event.preventDefault();
  };
  addEventListener("error", (event) => onUncaught(event, event.error));
  addEventListener("unhandledrejection", (event) => onUncaught(event, event.reason));
  const supervisor: Peer = new Peer(console.log, (method, { scopes, isRestart, ...order }: Params) => {
    if (method === "start") return listener.start(scopes, isRestart);
    if (method === "scopes") return listener.setScopes(scopes);
    if (method === "order") return listener.perform(order);
    if (method === "terminal") return listener.serve(order.action);
    return method === "stop" ? listener.stop() : listener.details();
  });
  onLine((line) => supervisor.receive(line));
  const fatal = await listener.ended;
  if (fatal) supervisor.notify("fatal", { message: fatal });
  return fatal ? 1 : 0;
});
