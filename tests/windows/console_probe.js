// Writes what Windows says of this process's console to the file that its argument names.
const kernel = Deno.dlopen("kernel32.dll", {
  GetConsoleProcessList: { parameters: ["buffer", "u32"], result: "u32" },
  GetConsoleWindow: { parameters: [], result: "pointer" },
}).symbols;
const ids = new Uint32Array(64);
const count = kernel.GetConsoleProcessList(ids, ids.length);
const found = { sharedWith: [...ids.subarray(0, count)], hasWindow: kernel.GetConsoleWindow() !== null };
Deno.writeTextFileSync(Deno.args[0], JSON.stringify(found));
