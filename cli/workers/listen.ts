import type { Plan } from "../../host/listener/plan.ts";
import type { Scope } from "../../host/listener/scope.ts";
import { Peer } from "../../host/peer.ts";
import { enterCompartment } from "../../host/sandbox/compartment.ts";
import { Listener } from "../../nova/listener/listener.ts";

interface Params {
  scopes: Scope[];
  isRestart: boolean;
  id: string;
  delivered: boolean;
}

enterCompartment<Plan>(async ({ task: plan, askHelper, onLine }) => {
  const listener = new Listener(plan, askHelper);
  const supervisor = new Peer(console.log, (method, { scopes, isRestart, id, delivered }: Params) => {
    if (method === "start") return listener.start(scopes, isRestart);
    if (method === "scopes") return listener.setScopes(scopes);
    if (method === "resolve") return listener.resolveDelivery(id, delivered);
    return method === "stop" ? listener.stop() : listener.details();
  });
  onLine((line) => supervisor.receive(line));
  const fatal = await listener.ended;
  if (fatal) supervisor.notify("fatal", { message: fatal });
  return fatal ? 1 : 0;
});
