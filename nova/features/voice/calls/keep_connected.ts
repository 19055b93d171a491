import { messageOf } from "../../../../host/user_error.ts";
import { capitalised } from "../../../api/wording.ts";
import type { VoiceContext } from "../settings/context.ts";
import type { LiveCall } from "./live_call.ts";
import { type ChannelAccess, checkChannel } from "./obstacles.ts";
import type { VoiceGateway } from "./voice_gateway.ts";

/** The wait before each try in a row. After the last, Nova gives up, rather than chime in and out for ever. */
export const REJOIN_DELAYS_MS = [250, 2000, 5000, 15_000, 30_000, 60_000];
/** A connection that breaks sooner than this counts as a failed try, so that one that flaps backs off too. */
const STABLE_MS = 5 * 60_000;
/** The voice server's close codes for a bot that was removed. The Gateway then says whether a moderator did it. */
const REMOVED = [4014, 4022];
const REMOVAL_EVENT_MS = 3000;

export function accessFor(
  { discord }: VoiceContext,
  gateway: VoiceGateway,
  { guildId, channelId }: { guildId: string; channelId: string },
): Promise<ChannelAccess> {
  return checkChannel(discord.bot.withShortTimeout, guildId, channelId, {
    occupants: gateway.states.peopleIn(guildId, channelId).length,
    isInside: gateway.ownChannel(guildId) === channelId,
  });
}

/**
 * Connects a call, and reconnects it until it ends. If it gives up, it says why. Without `isPatient`, that is at once
 * if the call has never connected, since someone is waiting for the answer.
 */
export async function keepConnected(
  call: LiveCall,
  { context, gateway, isPatient }: { context: VoiceContext; gateway: VoiceGateway; isPatient: boolean },
): Promise<string | undefined> {
  const { clock, log } = context;
  const { guildId, channelId, signal } = call;
  const gatewayIsBack = (): Promise<void> => gateway.until(() => gateway.reaches(guildId), signal);
  for (let failures = 0; !signal.aborted;) {
    const [startedAt, connection] = [clock.now(), call.connect()];
    const { why, closeCode = 0 } = await connection.lost;
    if (signal.aborted) break;
    log.warn("call lost", { guildId, channelId, why });
    call.losses = { count: (call.losses?.count ?? 0) + 1, at: clock.now(), why };
    call.emit("interrupt");
    let obstacle = `${capitalised(why)}.`;
    if (!call.hasBeenReady && !isPatient) return obstacle;
    if (clock.now() - startedAt > STABLE_MS) failures = 0;

    await gatewayIsBack();
    if (REMOVED.includes(closeCode)) await gateway.until(() => false, signal, REMOVAL_EVENT_MS);
    if (signal.aborted) break;
    // Discord gives a new voice session only to someone who is not in the channel already.
    connection.isInChannel = false;
    await gateway.leaveChannel(guildId);
    while (!signal.aborted) {
      const delayMs = REJOIN_DELAYS_MS[failures++];
      if (delayMs === undefined) return obstacle;
      await gateway.until(() => false, signal, delayMs);
      await gatewayIsBack();
      if (signal.aborted) break;
      const access = await accessFor(context, gateway, call).catch((error) => messageOf(error));
      if (typeof access === "string") obstacle = access;
      else if (access.obstacle && !access.isFull) return access.obstacle;
      else if (access.obstacle) obstacle = access.obstacle;
      else {
        call.access = access;
        break;
      }
    }
  }
}
