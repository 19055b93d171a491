import { createScanner, findNodeAtLocation, type Node, parseTree } from "jsonc-parser";

/**
 * Sets a value in valid JSON with comments, and changes no other character. The objects on the way are made if they
 * are missing. jsonc-parser's own `modify` reformats the neighbouring lines, and moves a comment at the end of a line
 * on to the new key.
 */
export function setJsonValue(text: string, path: string[], value: unknown): string {
  const eol = text.includes("\r\n") ? "\r\n" : "\n";
  const step = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const print = (what: unknown, indent: string): string =>
    JSON.stringify(what, null, step).replaceAll("\n", eol + indent);
  const nested = (keys: string[]): unknown => keys.reduceRight((inner, key) => ({ [key]: inner }), value);
  const indentAt = (offset: number): string =>
    /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1))?.[0] ?? "";

  let node = parseTree(text, [], { allowTrailingComma: true });
  if (!node) return `${text.trimEnd()}${text.trim() && eol}${print(nested(path), "")}${eol}`;
  for (const [depth, key] of path.entries()) {
    const child: Node | undefined = findNodeAtLocation(node, [key]);
    if (!child) {
      const last = node.children?.at(-1);
      const outer = indentAt(node.offset);
      const indent = last && text.slice(node.offset, last.offset).includes("\n") ? indentAt(last.offset) : outer + step;
      const property = `${eol}${indent}${JSON.stringify(key)}: ${print(nested(path.slice(depth + 1)), indent)}`;
      const [afterLast, close] = [last ? last.offset + last.length : node.offset + 1, node.offset + node.length - 1];
      const comments = text.slice(afterLast, close).trimEnd();
      const space = text.slice(afterLast + comments.length, close);
      const hasTrailingComma = startsWithComma(comments);
      return text.slice(0, afterLast) + (last && !hasTrailingComma ? "," : "") + comments + property +
        (hasTrailingComma ? "," : "") + (space.includes("\n") ? space : eol + outer) + text.slice(close);
    }
    node = child;
  }
  return text.slice(0, node.offset) + print(value, indentAt(node.offset)) + text.slice(node.offset + node.length);
}

function startsWithComma(text: string): boolean {
  const scanner = createScanner(text, true);
  scanner.scan();
  return text[scanner.getTokenOffset()] === ",";
}
