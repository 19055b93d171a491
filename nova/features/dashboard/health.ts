import { shardOutage, shardTally } from "../../../host/listener/gateway_status.ts";
import type { LastCall, ListenerActivity } from "../../api/listener.ts";
import { asText, fromNow } from "../../api/views/text.ts";
import { countOf } from "../../api/wording.ts";

/** How one part of Nova is doing. A part of which nothing is known yet has no tone. */
export interface PartHealth {
  part: string;
  state: string;
  tone?: "good" | "warn" | "bad";
  detail: string;
}

export interface HealthFacts extends Pick<ListenerActivity, "gateway" | "models" | "deliveries"> {
  uncertain: number;
  /** The latest check of the DM's back end. Passing it shows only that the service is there. */
  check?: LastCall;
}

/** The agent, the Gateway and deliveries, each by its own evidence. Another model is listed only while it fails. */
export function healthOf(facts: HealthFacts): PartHealth[] {
  const [usual, ...others] = facts.models;
  return [
    ...usual ? [{ part: "Agent", ...modelHealth(usual, facts.check) }] : [],
    ...others.map((model) => ({ part: "Another model", ...modelHealth(model) })).filter(({ tone }) => tone !== "good"),
    { part: "Gateway", ...gatewayHealth(facts) },
    { part: "Deliveries", ...deliveryHealth(facts) },
  ];
}

type State = Omit<PartHealth, "part">;

function modelHealth({ label, lastCall, limitedUntil }: HealthFacts["models"][number], check?: LastCall): State {
  if (check?.error && check.at >= (lastCall?.at ?? 0)) {
    return { state: "Down", tone: "bad", detail: `${label}: ${asText(check.error)}` };
  }
  if (limitedUntil) {
    return { state: "At its limit", tone: "warn", detail: `${label} is asked again ${fromNow(limitedUntil)}.` };
  }
  if (!lastCall) return { state: "Not asked yet", detail: `${label} has had no request since the start.` };
  return lastCall.error
    ? { state: "Failing", tone: "bad", detail: `${label} failed ${fromNow(lastCall.at)}. ${asText(lastCall.error)}` }
    : { state: "Answering", tone: "good", detail: `${label} last answered ${fromNow(lastCall.at)}.` };
}

function gatewayHealth({ gateway }: HealthFacts): State {
  const { connected, reconnects } = gateway;
  if (!connected) {
    return { state: "Reconnecting", tone: "bad", detail: "Nova hears nothing now, and will read what it has missed." };
  }
  const [tally, outage] = [shardTally(gateway), shardOutage(gateway)];
  if (outage) return { state: "Partly connected", tone: "warn", detail: `${tally}. ${asText(outage)}` };
  const detail = reconnects > 0 ? `It has reconnected ${countOf(reconnects, "time")}.` : "It has not dropped.";
  return { state: "Connected", tone: "good", detail: tally ? `${tally}. ${detail}` : detail };
}

function deliveryHealth({ deliveries: { waiting, refusals, lastSend }, uncertain }: HealthFacts): State {
  const detail = [
    lastSend?.error && `An answer could not be sent ${fromNow(lastSend.at)}. ${lastSend.error}`,
    waiting > 0 && `${countOf(waiting, "notification")} ${waiting === 1 ? "is" : "are"} waiting to be sent.`,
    ...refusals,
    uncertain > 0 && `${countOf(uncertain, "message")} may not have arrived. Say which did, on the Nova page.`,
  ].filter(Boolean).join(" ");
  if (lastSend?.error || refusals.length > 0) return { state: "Failing", tone: "bad", detail };
  if (detail) return { state: uncertain > 0 ? "In doubt" : "Delayed", tone: "warn", detail };
  return { state: "Up to date", tone: "good", detail: "Nothing is waiting to be sent." };
}
