import * as clack from "@clack/prompts";
import { UserError } from "../../host/user_error.ts";

/** Asks in a terminal. Unattended, each question takes its default. */
export class Questions {
  constructor(readonly asks: boolean) {}

  say(text: string): void {
    if (this.asks) clack.log.message(text);
    else console.log(text);
  }

  secret(message: string): Promise<string> {
    return answered(clack.password({ message }));
  }

  async text(message: string, usual: string, problem: (answer: string) => string | undefined): Promise<string> {
    const validate = (answer?: string): string | undefined => problem(answer || usual);
    return this.asks
      ? await answered(clack.text({ message, placeholder: usual, defaultValue: usual, validate }))
      : usual;
  }

  async confirm(message: string, unattended: boolean): Promise<boolean> {
    return this.asks ? await answered(clack.confirm({ message })) : unattended;
  }

  async some<Word extends string>(
    message: string,
    hints: Record<string, string>,
    initialValues: Word[],
  ): Promise<Word[]> {
    const options = Object.entries(hints).map(([value, label]) => ({ value, label }));
    return this.asks
      ? await answered(clack.multiselect<string>({ message, options, initialValues })) as Word[]
      : initialValues;
  }

  /** The first choice is the suggested one. */
  async one(message: string, choices: string[], labels: Record<string, string> = {}): Promise<string | undefined> {
    const options = choices.map((value) => ({ value, label: labels[value] }));
    return this.asks && choices.length > 1 ? await answered(clack.select({ message, options })) : choices[0];
  }
}

async function answered<Answer>(asking: Promise<Answer>): Promise<Exclude<Answer, symbol>> {
  const answer = await asking;
  if (typeof answer === "symbol") throw new UserError("Stopped. Run setup again at any time.");
  return answer as Exclude<Answer, symbol>;
}
