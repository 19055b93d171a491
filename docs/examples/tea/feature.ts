import * as z from "zod";
import type { FeatureContext } from "../../../nova/api/context.ts";
import type { Feature } from "../../../nova/api/feature.ts";
import { defineModelTool } from "../../../nova/api/tool.ts";
import type { TeaSettings } from "./manifest.ts";

export interface Brew {
  id: string;
  kind: string;
  readyAt: number;
  isAnnounced?: boolean;
}

export function open(context: FeatureContext<TeaSettings>): Feature {
  const { settings, store, clock, turns, owner, on } = context;
  const brews = store.records<Brew>("brews");

  /** A request is answered once for each ID, so this is safe to repeat after a restart. */
  const announce = async ({ id, kind, readyAt }: Brew): Promise<void> => {
    const channelId = await owner.directChannelId();
    const submit = (): unknown =>
      turns.submit({
        id,
        actor: { kind: "system", onBehalfOf: owner },
        audience: { channelId },
        input: [{ text: `My ${kind} tea is ready. Tell me so, with one tip from the menu.` }],
        afterCrash: "rerun",
      });
    if (readyAt <= clock.now()) submit();
    else clock.at(readyAt, submit);
  };
  on("turnEnd", (id) => {
    const brew = brews.get(id);
    if (brew) brews.save({ ...brew, isAnnounced: true });
  });

  return {
    commands: [{
      name: "tea",
      description: "Brew a tea, and hear when it is ready",
      surfaces: ["text", "slash"],
      argument: { name: "kind", required: true },
      async run({ value: kind }) {
        await announce(brews.save({ id: crypto.randomUUID(), kind, readyAt: clock.now() + settings.seconds * 1000 }));
        return { text: "Brewing." };
      },
    }],
    tools: [defineModelTool({
      name: "tea_menu",
      description: "Read the owner's tea menu.",
      input: z.strictObject({}),
      effect: "reads",
      step: () => "Read the tea menu",
      run: async () => ({ text: await Deno.readTextFile(settings.menuFile) }),
    })],
    pages: async () => (await import("./dashboard.tsx")).dashboardOf(brews),
    async start() {
      await Promise.all(brews.all().filter(({ isAnnounced }) => !isAnnounced).map(announce));
    },
  };
}
