// Searches one parser for each message, and names each input before trying it.
import { search } from "./search.ts";

self.onmessage = async ({ data: { name, seconds, seed } }) => {
  // A message is lost if it comes while a static import awaits something.
  const { PARSERS } = await import("./parsers.ts");
  const result = await search(PARSERS[name], { seconds, seed, onInput: (input) => self.postMessage({ input }) });
  self.postMessage({ result });
};
