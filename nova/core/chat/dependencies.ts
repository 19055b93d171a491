import type { Agents } from "../../../agents/mod.ts";
import type { Commands } from "../../api/command.ts";
import type { Listening } from "../access/listening.ts";
import type { ApprovalService } from "../approvals/approvals.ts";
import type { CoreMeter } from "../meter/meter.ts";
import type { ModelCatalogue } from "../models/catalogue.ts";
import type { ModelOffers } from "../models/offers.ts";
import type { ChannelOutputDependencies } from "../output/channel_output.ts";
import type { ConversationSettingsStore } from "../store/conversation_settings.ts";
import type { UsageLimits } from "../store/usage_limits.ts";
import type { Queue } from "../turns/queue.ts";

/** What answering with Nova's own model needs. */
export interface ChatDependencies extends ChannelOutputDependencies {
  agents: Agents;
  meter: CoreMeter;
  approvals: ApprovalService;
  catalogue: ModelCatalogue;
  modelOffers: ModelOffers;
  usageLimits: UsageLimits;
  settings: ConversationSettingsStore;
  listening: Listening;
  queue: Queue;
  commands: Commands;
}
