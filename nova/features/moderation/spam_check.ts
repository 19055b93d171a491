import type { APIUser, GatewayMessageCreateDispatchData as Message } from "discord-api-types/v10";
import PQueue from "p-queue";
import { ban, findTarget, timeOut } from "../../../gateway/moderation/members.ts";
import { withoutToolHints } from "../../../gateway/protocol/errors.ts";
import { linkTo } from "../../../gateway/protocol/links.ts";
import { isOrdinary } from "../../../gateway/text/system_notice.ts";
import type { ServerSettings } from "../../../host/community_settings.ts";
import { UserError } from "../../../host/user_error.ts";
import { isAtLeast } from "../../api/actor.ts";
import { plain } from "../../core/chat/step_words.ts";
import type { Nova } from "../../core/environment.ts";
import { Bursts, type Copy } from "./bursts.ts";
import type { Journal } from "./journal.ts";
import { counted, personText, timeText } from "./wording.ts";

/** Such an account is usually a stolen one, whose older messages are its owner's. */
const CLEANUP_SECONDS = 3600;
const MAX_LINKS = 5;

/** What AutoMod cannot see: the same post in several channels. Any other message costs no request and no write. */
export class SpamCheck {
  readonly #bursts = new Map<string, Bursts>();
  /** A raid must leave room in the bot's global rate limit. */
  readonly #responses = new PQueue({ concurrency: 2 });

  constructor(private readonly nova: Nova, private readonly journal: Journal) {}

  hear(message: Message): void {
    const { guild_id: guildId, author, member, webhook_id } = message;
    const settings = this.nova.community.of(guildId);
    if (!guildId || !settings || settings.spamAction === "off") return;
    if (author.bot || webhook_id || !isOrdinary(message)) return;
    const copies = this.#bursts.getOrInsertComputed(guildId, () => new Bursts()).add(message, settings);
    const person = copies && this.nova.community.personOf(guildId, { roles: member?.roles ?? [], user: author });
    if (!copies || !person || person.isOwner || isAtLeast(person.level, "moderator")) return;
    this.#responses.add(() => this.#respond(guildId, author, copies, settings))
      .catch((error) => this.journal.complain(guildId, "Spam was not dealt with", error));
  }

  async #respond(guildId: string, user: APIUser, copies: Copy[], settings: ServerSettings): Promise<void> {
    const { bot: { background: bot }, self, log } = this.nova;
    const { spamAction, spamSeconds, spamTimeoutMinutes } = settings;
    const reason = `The same post in ${copies.length} channels within ${counted(spamSeconds, "second")}`;
    const who = personText(user);
    const links = copies.slice(0, MAX_LINKS)
      .map(({ channelId, messageId }) => linkTo(guildId, channelId, messageId)).join(" ");
    let summary = `Noticed spam from ${who}: ${links} `;
    try {
      if (spamAction === "ban") {
        await ban(bot, await findTarget(bot, guildId, user.id), CLEANUP_SECONDS, `Spam: ${reason}`);
        summary = `Banned ${who} for spam and deleted their last hour's messages.`;
      } else if (spamAction === "timeout") {
        const target = await findTarget(bot, guildId, user.id);
        const until = await timeOut(bot, target, spamTimeoutMinutes * 60_000, `Spam: ${reason}`);
        summary = `Timed out ${who} until ${timeText(until)} for spam: ${links}`;
      }
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      const why = withoutToolHints(error.message);
      log.warn("spam not stopped", { guildId, userId: user.id, why });
      summary += plain(why, 400);
    }
    log.info("spam", { guildId, userId: user.id, action: spamAction });
    // The next spammer does not wait for the log channel.
    this.journal.enter({
      guildId,
      action: "spam",
      moderatorId: self.id,
      userId: user.id,
      summary: summary.trim(),
      reason,
    });
  }
}
