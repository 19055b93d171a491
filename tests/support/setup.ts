/** A model that passes setup's test turn: it calls the one tool that it has, and repeats the result. */
export const obeysSetup = ({ tools, toolResults }) =>
  toolResults[0] ?? [{ call: tools.find((name) => name.endsWith("get_code")), input: {} }];
