import { fileURLToPath } from 'node:url';
import { temporaryDir } from './files.js';

const MODULES = fileURLToPath(new URL('../node_modules', import.meta.url));
const KEY = 'sk-made-up-0123456789';

/**
 * For each CLI: `env(url)` makes a temporary HOME and gives the whole environment that points it at the scripted
 * model; `read`, `write` and `shell` give the answers that call its tools. The PATH has the pinned CLIs and Node 24.
 */
export const clis = {
  claude: {
    env: (url) => ({
      ...home(),
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: KEY,
      ANTHROPIC_MODEL: 'claude-sonnet-4-6',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      DISABLE_AUTOUPDATER: '1',
      DISABLE_TELEMETRY: '1',
      DISABLE_ERROR_REPORTING: '1',
    }),
    read: (file_path) => ({ tool: 'Read', input: { file_path } }),
    write: (file_path, content) => ({ tool: 'Write', input: { file_path, content } }),
    shell: (command) => ({ tool: 'Bash', input: { command } }),
  },

  codex: {
    env: (url) => ({ ...home({ '.codex/config.toml': codexConfig(url) }), MOCK_API_KEY: KEY }),
    read: (path) => clis.codex.shell(`cat '${path}'`),
    write: (path, content) => clis.codex.shell(`printf %s '${content}' > '${path}'`),
    shell: (cmd) => ({ tool: 'exec_command', input: { cmd } }),
  },

  copilot: {
    env: (url) => ({
      ...home(),
      // It unpacks 236 MB on its first run.
      XDG_CACHE_HOME: `${MODULES}/.cache`,
      COPILOT_OFFLINE: 'true',
      COPILOT_AUTO_UPDATE: 'false',
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_PROVIDER_API_KEY: KEY,
      COPILOT_PROVIDER_MAX_PROMPT_TOKENS: '4000000',
      COPILOT_MODEL: 'mock-model',
    }),
    read: (path) => ({ tool: 'view', input: { path } }),
    write: (path, file_text) => ({ tool: 'create', input: { path, file_text } }),
    shell: (command) => ({ tool: 'bash', input: { command, description: 'Run it' } }),
  },

  opencode: {
    env: (url) => ({
      ...home({ '.config/opencode/opencode.json': opencodeConfig(url) }),
      OPENCODE_DISABLE_AUTOUPDATE: '1',
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
      OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
      npm_config_offline: 'true',
    }),
    read: (filePath) => ({ tool: 'read', input: { filePath } }),
    write: (filePath, content) => ({ tool: 'write', input: { filePath, content } }),
    shell: (command) => ({ tool: 'bash', input: { command, description: 'Run it' } }),
  },

  pi: {
    env: (url) => ({
      ...home({
        '.pi/agent/models.json': piModels(url),
        '.pi/agent/settings.json': { defaultProvider: 'mock', defaultModel: 'mock-model' },
      }),
      PI_OFFLINE: '1',
      PI_TELEMETRY: '0',
      PI_SKIP_VERSION_CHECK: '1',
    }),
    read: (path) => ({ tool: 'read', input: { path } }),
    write: (path, content) => ({ tool: 'write', input: { path, content } }),
    shell: (command) => ({ tool: 'bash', input: { command } }),
  },

  gemini: {
    env: (url, general) => ({
      ...home({
        '.gemini/settings.json': {
          security: { auth: { selectedType: 'gemini-api-key' } },
          privacy: { usageStatisticsEnabled: false },
          telemetry: { enabled: false },
          general: { enableAutoUpdate: false, enableAutoUpdateNotification: false, ...general },
        },
      }),
      GEMINI_API_KEY: KEY,
      GEMINI_MODEL: 'gemini-2.5-pro',
      GOOGLE_GEMINI_BASE_URL: url,
    }),
    read: (file_path) => ({ tool: 'read_file', input: { file_path } }),
    write: (file_path, content) => ({ tool: 'write_file', input: { file_path, content } }),
    shell: (command) => ({ tool: 'run_shell_command', input: { command } }),
  },
};

function home(files) {
  return { HOME: temporaryDir(files), TMPDIR: temporaryDir(), PATH: `${MODULES}/.bin:/usr/bin:/bin` };
}

function codexConfig(url) {
  return `
model = "mock-model"
model_provider = "mock"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
features = { plugins = false, apps = false }
model_providers.mock = { name = "mock", base_url = "${url}/v1", env_key = "MOCK_API_KEY", wire_api = "responses" }
`;
}

function opencodeConfig(url) {
  const model = { cost: { input: 3, output: 15 }, variants: { high: { reasoningEffort: 'high' } } };
  const mock = {
    npm: '@ai-sdk/openai-compatible',
    options: { baseURL: `${url}/v1`, apiKey: KEY },
    models: { 'mock-model': model, 'other-model': model },
  };
  return {
    autoupdate: false,
    share: 'disabled',
    model: 'mock/mock-model',
    enabled_providers: ['mock'],
    provider: { mock },
  };
}

function piModels(url) {
  const cost = { input: 3, output: 15, cacheRead: 0, cacheWrite: 0 };
  const models = ['mock-model', 'other-model'].map((id) => ({ id, cost, reasoning: true, contextWindow: 4_000_000 }));
  return { providers: { mock: { baseUrl: `${url}/v1`, api: 'openai-completions', apiKey: KEY, models } } };
}
