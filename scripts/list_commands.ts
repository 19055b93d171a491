// Prints docs/commands.md and the commands' outlines, as JSON. A feature makes its commands as it opens, so this starts
// a listener against the emulator.
// It is a program of its own because the tests' driver has no types, and so cannot be imported by checked code.
import { outlineOf } from "../nova/api/command_outline.ts";
import { MANIFESTS } from "../nova/launch/manifests.ts";
import { openNova } from "../tests/support/nova.ts";
import { commandReference } from "./command_reference.ts";
import { exampleSettings } from "./settings_reference.ts";

const commandsByFeature = new Map();
let registry;
for (const manifest of MANIFESTS) {
  const { load } = manifest;
  manifest.load = async (settings) => {
    const { open } = await load(settings);
    return {
      open(context) {
        const feature = open(context);
        registry = context.commands;
        commandsByFeature.set(manifest.name, feature.commands ?? []);
        // The feature is never started, so that none opens a port or begins its work.
        return {
          commands: feature.commands,
          [Symbol.asyncDispose]: async () => await feature[Symbol.asyncDispose]?.(),
        };
      },
    };
  };
}

await using _nova = await openNova({ settings: exampleSettings(), env: { OPENROUTER_API_KEY: "unused" } });
const off = MANIFESTS.map(({ name }) => name).filter((name) => !commandsByFeature.has(name));
if (off.length > 0) throw new Error(`No example turns these features on: ${off.join(", ")}. See described().`);

const ofFeatures = [...commandsByFeature.values()].flat();
const core = [...registry.list(), ...registry.list("server")].filter((command) => !ofFeatures.includes(command));
const groups = [["core", core], ...commandsByFeature].map(([name, commands]) => ({ name, commands }));
const outlines = MANIFESTS.filter(({ whenOff }) => whenOff)
  .map(({ name }) => [name, commandsByFeature.get(name).map(outlineOf)]);
console.log(JSON.stringify({ reference: `${commandReference(groups).trimEnd()}\n`, outlines }));
