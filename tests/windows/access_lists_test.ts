// These run on every system, with stand-ins for whoami and icacls.
import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { mock } from "node:test";
import { privacyChecks } from "../../cli/doctor/privacy_checks.ts";
import { AccessLists } from "../../host/access_lists.ts";
import { makeHome } from "../support/product.ts";

const USER = "S-1-5-21-1-2-3-1001";
const restricting = (path, rights) => [
  ...[path, "/inheritance:r", "/grant:r", `*${USER}:${rights}`, `*S-1-5-18:${rights}`, `*S-1-5-32-544:${rights}`],
  ...["/remove:g", "*S-1-1-0", "*S-1-5-4", "*S-1-5-11", "*S-1-5-32-545", "*S-1-5-32-546"],
];

/** A disk with a profile and a folder beside it. `saved` is the list that icacls saves for any path. */
function openDisk({ saved, fails } = {}) {
  const home = makeHome({ files: { "~/profile/.env": "", "~/open/.env": "" } });
  const changes = [];
  function run(name, ...args) {
    if (name === fails) return undefined;
    if (name === "whoami") return `"pc\\S-1-1-0","${USER}"\r\n`;
    if (args[1] === "/save") writeFileSync(args[2], `.env\r\n${saved}\r\n`, "utf16le");
    else changes.push(args);
    return "";
  }
  const at = (path) => join(home.path, path);
  return { ...home, at, run, changes, lists: new AccessLists(at("profile"), run) };
}

Deno.test("a folder outside the profile is made private once, and only for a mode that writes there", () => {
  using disk = openDisk();
  const folders = { settings: disk.at("open/settings"), data: disk.at("open/data") };
  for (const written of ["open/data/archive", "open/data/nova"]) {
    disk.lists.createOwnFolders(folders, [disk.at(written)]);
  }
  assert.deepEqual([disk.changes, existsSync(folders.settings)], [[restricting(folders.data, "(OI)(CI)F")], false]);
});

Deno.test("a file gets rights that it does not pass on", () => {
  using disk = openDisk();
  disk.lists.createFile(disk.at("open/export"));
  assert.deepEqual(disk.changes, [restricting(disk.at("open/export"), "F")]);
});

Deno.test("inside the profile no program is run", () => {
  using disk = openDisk();
  const lists = new AccessLists(disk.at("profile"), assert.fail);
  lists.createFolder(disk.at("profile/data"));
  lists.restrict(disk.at("profile/.env"));
  assert.ok(!existsSync(disk.at("profile/data")));
});

Deno.test("a list that cannot be set gives a warning, and is not changed without the user's SID", () => {
  for (const fails of ["whoami", "icacls"]) {
    using disk = openDisk({ fails });
    const { mock: warnings } = mock.method(console, "error", () => {});
    disk.lists.restrict(disk.at("open/.env"));
    warnings.restore();
    assert.match(warnings.calls[0].arguments[0], /Cannot set the access list of .*\.env/);
    assert.deepEqual(disk.changes, []);
  }
});

Deno.test("doctor fails a list that admits other users, and warns of an unknown one outside the profile", () => {
  const own = `D:PAI(A;;FA;;;SY)(A;;FA;;;BA)(A;;FA;;;${USER})`;
  const cases = [
    ["open", { saved: own }, "ok"],
    ["open", { saved: `${own}(D;;FA;;;BG)` }, "ok"],
    ["open", { saved: `${own}(A;ID;0x1200a9;;;BU)` }, "fail"],
    ["open", { saved: "D:NO_ACCESS_CONTROL" }, "fail"],
    ["profile", { saved: `${own}(A;;FR;;;WD)` }, "fail"],
    ["open", { fails: "icacls" }, "warn"],
    ["profile", { fails: "icacls" }, "ok"],
  ];
  for (const [folder, options, expected] of cases) {
    using disk = openDisk(options);
    const credentialsFile = disk.at(`${folder}/.env`);
    const folders = { settings: disk.at("missing"), data: disk.at("missing") };
    const [{ status, fix }] = privacyChecks({ credentialsFile, folders }, disk.lists, disk.run);
    assert.equal(status, expected, JSON.stringify(options));
    if (status === "fail") assert.equal(fix, `icacls "${restricting(credentialsFile, "F").join('" "')}"`);
  }
});
