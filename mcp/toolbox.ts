import type { Configuration } from "../host/configuration.ts";
import { createLog, type Log } from "../host/log.ts";
import type { AskHelper } from "../host/sandbox/mode_worker.ts";
import { whyOff } from "./api/availability.ts";
import type { Result } from "./api/tool.ts";
import type { CallOptions, Runner, ToolOutput } from "./runner.ts";
import TOOL_LIST from "./tool_list.json" with { type: "json" };

/**
 * The tools that a configuration offers. Every client waits for their list at every start, so the list is generated
 * ahead of time, and the tools themselves load at the first call.
 */
export class Toolbox {
  readonly listed: typeof TOOL_LIST[number]["listing"][];
  #runner?: Promise<Runner>;

  constructor(
    private readonly configuration: Configuration,
    private readonly askHelper: AskHelper,
    readonly log: Log = createLog(configuration),
  ) {
    this.listed = TOOL_LIST.filter((tool) => !whyOff(tool, configuration)).map(({ listing }) => listing);
  }

  async call(name: string, input: Result, options: CallOptions): Promise<ToolOutput> {
    this.#runner ??= import("./runner.ts").then(({ Runner }) =>
      new Runner(this.configuration, this.askHelper, this.log)
    );
    return (await this.#runner).call(name, input, options);
  }
}
