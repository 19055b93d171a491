import type { APIUser, GatewayMessageCreateDispatchData as Message } from "discord-api-types/v10";
import PQueue from "p-queue";
import { findTarget } from "../../../../gateway/moderation/members.ts";
import { withoutToolHints } from "../../../../gateway/protocol/errors.ts";
import { linkTo } from "../../../../gateway/protocol/links.ts";
import { isOrdinary } from "../../../../gateway/text/system_notice.ts";
import { UserError } from "../../../../host/user_error.ts";
import { isAtLeast } from "../../../api/actor.ts";
import { MEMBERSHIP } from "../../../api/membership.ts";
import { plainText } from "../../../api/plain_text.ts";
import { countOf } from "../../../api/wording.ts";
import { type Action, attempt } from "../actions/attempt.ts";
import { type Burst, Bursts } from "./bursts.ts";
import type { ModerationContext } from "../settings/context.ts";
import type { ModerationServerSettings } from "../settings/server_settings.ts";
import { banAction, timeOutAction } from "../actions/member_actions.ts";
import type { ModerationLog } from "../records/moderation_log.ts";
import type { SubjectQueue } from "../actions/subject_queue.ts";
import { personText } from "../records/wording.ts";

/** A ban deletes only recent messages: spam accounts are usually stolen, and older posts are genuine. */
const CLEANUP_SECONDS = 3600;
const MAX_LINKS = 5;

/** Catches repeated posts and floods, which AutoMod cannot. Any other message costs no request and no write. */
export class SpamCheck {
  readonly #bursts = new Map<string, Bursts>();
  /** Few responses run at once, so that a raid leaves room in the bot's global rate limit. */
  readonly #responses = new PQueue({ concurrency: 2 });

  constructor(
    private readonly context: ModerationContext,
    private readonly moderationLog: ModerationLog,
    private readonly queue: SubjectQueue,
  ) {}

  onMessage(message: Message): void {
    const { guild_id: guildId, author, member, webhook_id } = message;
    const settings = this.context.servers.settingsOf(guildId);
    if (!guildId || !settings || settings.spamAction === "off") return;
    if (author.bot || webhook_id || !isOrdinary(message)) return;
    const burst = this.#bursts.getOrInsertComputed(guildId, () => new Bursts()).add(message, settings);
    const person = burst &&
      this.context.services.get(MEMBERSHIP)?.personOf(guildId, { roles: member?.roles ?? [], user: author });
    if (!burst || !person || person.kind === "owner" || isAtLeast(person.level, "moderator")) return;
    this.#responses.add(() => this.queue.run(guildId, author.id, () => this.#respond(guildId, author, burst, settings)))
      .catch((error) => this.moderationLog.reportProblem(guildId, "Spam was not dealt with", error));
  }

  async #respond(guildId: string, user: APIUser, burst: Burst, settings: ModerationServerSettings): Promise<void> {
    const { discord: { bot: { background: bot }, self }, log } = this.context;
    const { spamTimeoutMinutes } = settings;
    // An excited member can flood one channel, so only a post that is spread over several earns a ban.
    const spamAction = settings.spamAction === "ban" && burst.kind !== "spread" ? "timeout" : settings.spamAction;
    const reason = reasonFor(burst, settings);
    const links = burst.copies.slice(0, MAX_LINKS)
      .map(({ channelId, messageId }) => linkTo(guildId, channelId, messageId)).join(" ");
    const origin = { guildId, action: "spam", moderatorId: self.id, reason };
    const penaltyAction = async (): Promise<Action> => {
      const [target, audit] = [await findTarget(bot, guildId, user.id), `Spam: ${reason}`];
      if (spamAction === "timeout") {
        return timeOutAction(bot, target, { ms: spamTimeoutMinutes * 60_000, audit, ending: ` for spam: ${links}` });
      }
      const ending = " for spam and deleted their last hour's messages.";
      return banAction(bot, target, { cleanupSeconds: CLEANUP_SECONDS, audit, ending });
    };
    log.info("spam", { guildId, userId: user.id, action: spamAction });
    let summary = `Noticed spam from ${personText(user)}: ${links}`;
    try {
      if (spamAction === "ban" || spamAction === "timeout") {
        await attempt(this.context, this.moderationLog, { ...origin, penalty: spamAction }, await penaltyAction());
        return;
      }
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      const why = withoutToolHints(error.message);
      log.warn("spam not stopped", { guildId, userId: user.id, why });
      // Moderation's own errors are Markdown with the person's mention, and any other is plain text.
      summary += ` ${why.includes(personText(user)) ? why : plainText(why, 400)}`;
    }
    // Not awaited, so that the next response does not wait for the log channel.
    this.moderationLog.record({ ...origin, userId: user.id, summary, outcome: "done" });
  }
}

function reasonFor({ kind, copies: { length } }: Burst, settings: ModerationServerSettings): string {
  if (kind === "flood") return `${length} messages in one channel within ${countOf(settings.floodSeconds, "second")}`;
  const extent = kind === "spread" ? `in ${length} channels` : `${length} times`;
  return `The same post ${extent} within ${countOf(settings.spamSeconds, "second")}`;
}
