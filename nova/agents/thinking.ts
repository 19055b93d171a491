const [OPEN, CLOSE] = ["<think>", "</think>"];

/** Some local models start their text with their reasoning, in tags. This passes on each delta without it. */
export function withoutThinking(): (delta: string) => string {
  let held: string | undefined = "";
  return (delta) => {
    if (held === undefined) return delta;
    const text: string = held = (held + delta).trimStart();
    const isThinking = text.startsWith(OPEN);
    // Only the end of the thought can be the start of its closing tag.
    if (isThinking) held = OPEN + text.slice(-CLOSE.length);
    if (isThinking ? !text.includes(CLOSE) : OPEN.startsWith(text)) return "";
    held = undefined;
    return isThinking ? text.slice(text.indexOf(CLOSE) + CLOSE.length) : text;
  };
}
