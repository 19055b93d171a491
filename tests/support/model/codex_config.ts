/** A `config.toml` with which the Codex CLI talks to the model at `url` and to nothing else. Set `MOCK_KEY` to anything. */
export function codexConfig(url) {
  return `model_provider = "mock"
check_for_update_on_startup = false
cli_auth_credentials_store = "file"

[model_providers.mock]
name = "mock"
base_url = ${JSON.stringify(url)}
wire_api = "responses"
env_key = "MOCK_KEY"
request_max_retries = 0
stream_max_retries = 0

[analytics]
enabled = false

[feedback]
enabled = false

[otel]
exporter = "none"
trace_exporter = "none"
metrics_exporter = "none"

# These fetch their catalogues at start.
[features]
plugins = false
apps = false
`;
}
