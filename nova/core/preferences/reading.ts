/** What typed words come to: one value, or a question with the answers that can be typed in their place. */
export type Reading<Value> = { value: Value } | { question: string; choices: string[] };
