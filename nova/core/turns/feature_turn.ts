import type { Output } from "../../api/output.ts";
import type { Attempt, Lane, TurnRequest, TurnResponder } from "../../api/turns.ts";
import { Turn, type TurnDependencies } from "./turn.ts";

/** A turn that a feature answers with an agent of its own. */
export class FeatureTurn extends Turn {
  readonly output: Output;
  readonly lane: Lane;

  constructor(dependencies: TurnDependencies, request: TurnRequest, private readonly responder: TurnResponder) {
    super(dependencies, request);
    this.output = request.output ?? { end() {} };
    this.lane = responder.lane;
  }

  protected async respond(attempt: Attempt): Promise<string | void> {
    const text = await this.responder.respond(attempt);
    await this.answer?.close("finished");
    return text;
  }
}
