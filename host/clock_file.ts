/** Sets `Date.now` ahead by the number of milliseconds that the file holds, so that a test can skip weeks. */
export function followClockFile(path: string): Disposable {
  const realNow = Date.now;
  Date.now = () => realNow() + Number(Deno.readTextFileSync(path));
  return { [Symbol.dispose]: () => Date.now = realNow };
}
