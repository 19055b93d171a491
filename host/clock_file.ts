/** For tests that cover weeks: from now on the wall clock is ahead by as many milliseconds as the file says. */
export function followClockFile(path: string): Disposable {
  const realNow = Date.now;
  Date.now = () => realNow() + Number(Deno.readTextFileSync(path));
  return { [Symbol.dispose]: () => Date.now = realNow };
}
