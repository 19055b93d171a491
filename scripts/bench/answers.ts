// Times the splitting of a streamed answer into messages, at one size and at ten times that. Runs the source, not the
// bundle.
import { ParagraphSplitter } from "../../nova/core/turns/paragraph_splitter.ts";
import { report } from "./report.ts";

const TEXTS = {
  "A code block": ["```js\n", "const value = compute(1);\n\n"],
  "A list": ["", "- An item of a list\n\n"],
  "A table": ["", "| one | two | three |\n"],
  "Paragraphs": ["", "The same words again.\n\n"],
};

export default function () {
  for (const [name, [start, line]] of Object.entries(TEXTS)) {
    const [small, large] = [20_000, 200_000].map((size) => medianMs(start + line.repeat(size / line.length)));
    report(`${name}: ${small.toFixed(1)} and ${large.toFixed(1)} ms`, large / small, {
      unit: "×",
      digits: 1,
      atMost: 15,
    });
  }
}

function medianMs(text) {
  const deltas = text.match(/[^]{1,4}/g);
  const times = Array.from({ length: 11 }, () => {
    const [bubbles, started] = [new ParagraphSplitter(), performance.now()];
    for (const delta of deltas) bubbles.add(delta);
    bubbles.end();
    return performance.now() - started;
  });
  return times.sort((a, b) => a - b)[5];
}
