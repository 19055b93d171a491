import { modelLabel } from "../../../agents/mod.ts";
import { HOUR_MS } from "../../../gateway/time/time.ts";
import type { ModelChoice } from "../../../host/listener/agent_plan.ts";
import { UserError } from "../../../host/user_error.ts";
import { type Command, type CommandCall, type PlainMessage, type Reply, requireAudience } from "../../api/command.ts";
import type { ConversationSettings } from "../../api/conversations.ts";
import type { Button } from "../../api/messenger.ts";
import { waitEndTag } from "../../api/timestamp_tag.ts";
import { asCodeList } from "../../api/wording.ts";
import { settingsOf } from "../chat/settings.ts";
import { prepareSwitch } from "../chat/switch_model.ts";
import { LETTERS } from "../models/alternatives.ts";
import { modelsWithWords } from "../models/find_model.ts";
import type { ModelOffer } from "../models/offers.ts";
import { askWhichModel, pickModel } from "../models/pick_model.ts";
import { type Choice, readChoice } from "../models/read_choice.ts";
import { isAbsentService } from "../store/back_end_names.ts";
import { type CommandDependencies, settingsIn, settingsKey } from "./dependencies.ts";
import { repeatsOf, unansweredWith } from "./unanswered_requests.ts";

/** The least that a model stands in for, so that it answers the request even if the limit has just lifted. */
const MIN_STAND_IN_MS = 5 * 60_000;
/** How long after a change of model "switch back" is about that. Later it may be about anything. */
const SWITCH_BACK_MS = HOUR_MS;
/** Stands for the request in a command's value when none is waiting. */
const NO_REQUEST = "-";

/** The commands that answer an offer of other models. They are buttons and plain words, and need no model. */
export function offerCommands(core: CommandDependencies): Command[] {
  return [
    {
      name: "fallback",
      description: "Answer with another model",
      surfaces: [],
      usage: "switch to <model>",
      recognise: (message) => recogniseModel(core, message),
      run: (call) =>
        standIn(core, call).catch((error) => askWhichModel(error, "fallback", `${call.value.split(" ")[0]} `)),
    },
    {
      name: "switch-back",
      description: "Go back to the model from before",
      surfaces: [],
      usage: "switch back",
      recognise(message) {
        const choice = readChoice(message.text);
        if (choice?.kind !== "back") return undefined;
        const [offer, settings] = [offerAnsweredBy(core, message, choice), ownersSettings(core, message)];
        return offer?.id ?? (settings.standsInUntil || recentSwitch(core, settings) ? NO_REQUEST : undefined);
      },
      run: (call) => switchBack(core, call),
    },
    {
      name: "dismiss-offer",
      description: "Decline the other models",
      surfaces: [],
      usage: "never mind",
      recognise(message) {
        const choice = readChoice(message.text);
        return choice?.kind === "dismiss" ? offerAnsweredBy(core, message, choice)?.id : undefined;
      },
      run(call) {
        const ids = unansweredWith(core, call, call.value);
        for (const id of ids) core.modelOffers.close(id);
        const what = ids.length > 1 ? "Those requests stay" : "That request stays";
        return { text: `All right. ${what} unanswered, and the model is unchanged.` };
      },
    },
  ];
}

/** The offer that a message replies to or follows or, while the model is parked and cannot chat, the latest one. */
function offerAnsweredBy(core: CommandDependencies, message: PlainMessage, { kind }: Choice): ModelOffer | undefined {
  const { repliesTo, follows, channelId } = message;
  const offer = core.modelOffers.get(repliesTo ?? follows);
  if (offer || repliesTo || !core.usageLimits.of(ownersSettings(core, message))) return offer;
  // A yes or a no may be meant for a proposal that has come since.
  const followsCommand = follows !== undefined && core.inbox.outcomeOf(follows) === "command";
  const mayBeForProposal = kind === "yes" || (kind === "dismiss" && !followsCommand);
  return mayBeForProposal ? undefined : core.modelOffers.allIn(channelId).at(-1);
}

function ownersSettings(core: CommandDependencies, { channelId, guildId }: PlainMessage): ConversationSettings {
  return settingsOf(core, { channelId, guildId, actor: core.owner });
}

function recentSwitch(
  { clock }: CommandDependencies,
  { switchedFrom }: ConversationSettings,
): ConversationSettings["switchedFrom"] {
  return switchedFrom && clock.now() - switchedFrom.at < SWITCH_BACK_MS ? switchedFrom : undefined;
}

/** Gives a request's ID and a model's name, or only the ID for a choice that the offer does not have. */
function recogniseModel(core: CommandDependencies, message: PlainMessage): string | undefined {
  const choice = readChoice(message.text);
  if (!choice) return undefined;
  const [offer, settings] = [offerAnsweredBy(core, message, choice), ownersSettings(core, message)];
  if (choice.kind === "retry") return offer && `${offer.id} ${modelLabel(settings)}`;
  const { id = NO_REQUEST, choices = [] } = offer ?? {};
  const valueOf = (model: ModelChoice | undefined): string => model ? `${id} ${modelLabel(model)}` : id;
  if (choice.kind === "yes") return choices.length > 0 ? valueOf(choices[1] ? undefined : choices[0]) : undefined;
  const picked = pickModel(choice, choices.map((one) => core.catalogue.describe(one)));
  if (picked) return valueOf(picked);
  if (choice.kind === "position" || choice.kind === "price") return choices.length > 0 ? id : undefined;
  if (choice.kind !== "name") return undefined;
  const { name, verb } = choice;
  // With no verb, only a word with a version or a vendor is surely a model's name: "opus 5", but not "research".
  const looksLikeName = verb !== undefined || (/\p{L}/u.test(name) && /[\d/:]/.test(name));
  const isKnown = looksLikeName && modelsWithWords(name, core.catalogue.known()).length > 0;
  // A stand-in can chat, so there "try thinking" is no order to take a model with that word in its name.
  const isMeant = offer
    ? isKnown || verb === "switch"
    : isKnown && (core.usageLimits.of(settings) ? verb : settings.standsInUntil && verb === "switch");
  return isMeant ? `${id} ${name}` : undefined;
}

/** Has a model answer what is unanswered, and serve the conversation until the limit lifts. */
async function standIn(core: CommandDependencies, call: CommandCall): Promise<Reply> {
  const { catalogue, usageLimits, modelOffers, clock } = core;
  const [, requestId = "", name] = /^(\S+) ?(.*)$/.exec(call.value) ?? [];
  if (!name) {
    const letters = LETTERS.slice(0, modelOffers.get(requestId)?.choices.length);
    throw new UserError(`Which one? Say ${new Intl.ListFormat("en", { type: "disjunction" }).format(letters)}.`);
  }
  if (isAbsentService(name.replace(/:.*/, ""))) throw new UserError("That model's service is no longer in nova.json.");
  const before = settingsIn(core, call);
  const choice = catalogue.known().find((one) => modelLabel(one) === name) ?? await catalogue.find(name, before.agent);
  const askAgain = await prepareRepeat(core, call, requestId);
  const { agent, model } = choice;
  const until = Math.max(before.standsInUntil ?? usageLimits.of(before)?.until ?? 0, clock.now() + MIN_STAND_IN_MS);
  usageLimits.forget(choice);
  core.settings.change(settingsKey(call), { standIn: undefined });
  const isUsual = modelLabel(settingsIn(core, call)) === modelLabel(choice);
  if (!isUsual) core.settings.change(settingsKey(call), { standIn: { agent, model, until } });
  askAgain();
  const label = asCodeList([modelLabel(choice)]);
  if (isUsual) return { text: `Trying ${label} again.` };
  const { cost } = catalogue.describe(choice);
  return {
    text: `Using ${label} (${cost}) here until ${waitEndTag(until, "f")}, or until you say "switch back".`,
  };
}

/** Ends a stand-in or undoes the last change of model. Either way, the model is tried even if it is parked. */
async function switchBack(core: CommandDependencies, call: CommandCall): Promise<Reply> {
  const askAgain = await prepareRepeat(core, call, call.value);
  const before = settingsIn(core, call);
  const earlier = before.standsInUntil ? undefined : recentSwitch(core, before);
  const changes = earlier
    ? { ...prepareSwitch(core, before, earlier), effort: earlier.effort }
    : { standIn: undefined };
  core.settings.change(settingsKey(call), changes);
  const after = settingsIn(core, call);
  const caveat = core.usageLimits.of(after) ? " It may still be at its limit." : "";
  core.usageLimits.forget(after);
  askAgain();
  return { text: `Back on ${asCodeList([modelLabel(after)])}.${caveat}` };
}

/** Fetches what is unanswered, which may fail. Gives what submits it, for when the model has been changed. */
export async function prepareRepeat(
  core: CommandDependencies,
  call: CommandCall,
  requestId: string,
): Promise<() => void> {
  const { channelId } = requireAudience(call);
  const ids = requestId === NO_REQUEST ? [] : unansweredWith(core, call, requestId);
  // A request that cannot be read again from Discord is asked again by its own button's command.
  const retryOf = (id: string): Button | undefined => core.inbox.find(id)?.origin?.retry;
  const requests = await repeatsOf(core, call, ids.filter((id) => !retryOf(id)));
  const retry = async (id: string): Promise<void> => {
    const { commands } = call.context;
    const { command: name, value = "" } = retryOf(id) ?? {};
    const command = commands.list().find((one) => one.name === name);
    const reply = command && await commands.run(command, { ...call, value });
    if (reply?.failed && id === requestId) {
      await core.messenger.post(`${call.id} retry`, channelId, { text: reply.text });
    }
  };
  return () => {
    for (const id of ids) core.modelOffers.close(id);
    for (const request of requests) core.turns.submit(request);
    for (const id of ids) retry(id).catch(() => {});
  };
}
