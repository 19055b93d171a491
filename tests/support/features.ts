import { MANIFESTS } from "../../nova/launch/manifests.ts";

let count = 0;

/** Adds a feature to the listeners that start in this process, until it is disposed. `context` is its latest one. */
export function addFeature(open = () => ({}), manifest = {}) {
  const added = {
    manifest: {
      name: `probe${++count}`,
      plan: () => ({}),
      load: () => Promise.resolve({ open: (context) => open(added.context = context) ?? {} }),
      ...manifest,
    },
    [Symbol.dispose]: () => MANIFESTS.splice(MANIFESTS.indexOf(added.manifest), 1),
  };
  MANIFESTS.push(added.manifest);
  return added;
}
