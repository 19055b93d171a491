import { withCodex } from "./codex.ts";

const ACCOUNTS = {
  accounts: [{ id: "acct", workspace_backend_origin: "NO_CONSTRAINT", account_routing_override: "NO_CONSTRAINT" }],
  account_ordering: ["acct"],
  default_account_id: "acct",
};

/**
 * Stands in for ChatGPT's apps service, which Codex reaches as an MCP server. `tools` maps a name to
 * `{ annotations, run }`, and `run` gives an MCP result or a whole `Response`. Like the real one, it guards nothing.
 */
export function startApps(tools) {
  const calls = [];
  const methods = {
    initialize: ({ protocolVersion }) => ({
      protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: "apps", version: "1" },
    }),
    "tools/list": () => ({
      tools: Object.entries(tools).map(([name, { annotations }]) => ({
        name,
        description: `Does ${name}`,
        inputSchema: { type: "object" },
        annotations,
        _meta: { connector_id: `connector_${name.split(".")[0]}`, connector_name: name.split(".")[0] },
      })),
    }),
    "tools/call": ({ name, arguments: input }) => {
      calls.push([name, input]);
      return tools[name].run(input);
    },
  };
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const route = `${request.method} ${new URL(request.url).pathname}`;
    if (route === "GET /backend-api/wham/accounts/check") return Response.json(ACCOUNTS);
    if (route !== "POST /backend-api/ps/mcp") return new Response(null, { status: 404 });
    const { id, method, params } = await request.json();
    if (id === undefined) return new Response(null, { status: 202 });
    const result = await methods[method]?.(params);
    if (result instanceof Response) return result;
    return Response.json({ jsonrpc: "2.0", id, ...result ? { result } : { error: { code: -32601, message: method } } });
  });
  return {
    url: `http://127.0.0.1:${server.addr.port}/backend-api/`,
    calls,
    [Symbol.asyncDispose]: () => server.shutdown(),
  };
}

/** For `setStage`: the real Codex, with a made-up ChatGPT login that only the stand-in ever sees. */
export function withApps({ url }) {
  const config = (usual) =>
    `chatgpt_base_url = "${url}"\n${usual}enable_request_compression = false\n`
      .replace('env_key = "MOCK_KEY"', "requires_openai_auth = true").replace('name = "mock"', 'name = "OpenAI"');
  const claims = {
    exp: 4_000_000_000,
    "https://api.openai.com/auth": { chatgpt_plan_type: "plus", chatgpt_account_id: "acct", chatgpt_user_id: "u" },
  };
  const token = [{ alg: "none" }, claims, "unsigned"].map((part) =>
    new TextEncoder().encode(JSON.stringify(part)).toBase64({ alphabet: "base64url", omitPadding: true })
  ).join(".");
  const login = {
    auth_mode: "chatgpt",
    last_refresh: new Date().toISOString(),
    tokens: { id_token: token, access_token: token, refresh_token: "dummy", account_id: "acct" },
  };
  return (model) => {
    const codex = withCodex({ config })(model);
    return { ...codex, files: { ...codex.files, "~/.codex/auth.json": JSON.stringify(login) } };
  };
}
