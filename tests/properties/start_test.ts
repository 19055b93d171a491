// The shortcuts that keep Node's modules out of a start, each against the function that it stands in for.
import assert from "node:assert/strict";
import nodePath from "node:path";
import { parseEnv } from "node:util";
import * as fc from "../packages/fast_check.ts";
import { parseVariables } from "../../host/environment.ts";
import * as path from "../../host/path.ts";
import { check, soup } from "../support/properties.ts";

Deno.test("a path is joined, resolved and taken apart as Node does it", () => {
  const piece = fc.oneof(
    soup(["/a", "/b", "/ab", "/.c", "/é x"], 4),
    soup(["/a", "/a/b", "a", "/", ".", "..", "./", "\\", "C:"], 4),
  );
  return check(fc.tuple(piece, piece), ([one, other]) => {
    for (const name of ["join", "resolve", "relative"]) {
      assert.equal(path[name](one, other), nodePath[name](one, other), name);
    }
    for (const name of ["join", "resolve", "dirname", "basename", "isAbsolute"]) {
      assert.equal(path[name](one), nodePath[name](one), name);
    }
  });
});

Deno.test("a file of variables is read as Node reads it", () => {
  const plain = ["A=1\n", "A=x.y-z\n", "B_2=http://h:1/a,b\n", "\n", "# C=3\n", "#\n", "# it's \"so\n", "D=4"];
  const file = fc.oneof(soup(plain, 6), soup([...plain, ..." \t\"'`#=\\", "export ", "E=", "e"], 6));
  return check(file, (text) => assert.deepEqual({ ...parseVariables(text) }, { ...parseEnv(text) }));
});
