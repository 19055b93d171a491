import type { CommandCall, Reply } from "../../../api/command.ts";
import type { FeatureContext } from "../../../api/context.ts";
import type { Feature } from "../../../api/feature.ts";
import type { MemoryServerSettings, MemorySettings } from "./settings.ts";

export type MemoryContext = FeatureContext<MemorySettings, MemoryServerSettings>;

/** One kind of memory, or one way of using it. feature.ts joins the parts into the feature. */
export interface MemoryPart extends Pick<Feature, "commands" | "tools" | "promptFields" | "start"> {
  actions?: MemoryAction[];
  /** Erases all that it holds of the owner's. It runs in a transaction, and must leave no bytes of that behind. */
  wipe?(): void;
  /** All that it holds of the owner's, as sections of Markdown with `##` headings. */
  exportMarkdown?(): Promise<Iterable<string>> | Iterable<string>;
}

/** What the owner can write after `nova memory`, or give to `/memory`. */
export interface MemoryAction {
  /** One word. */
  name: string;
  alias?: string;
  /** What may follow it, as the help shows it. Only `<words>` may be more than one word. */
  argument?: string;
  description: string;
  /** `call.value` is what followed the name. */
  run(call: CommandCall): Promise<Reply> | Reply;
}
