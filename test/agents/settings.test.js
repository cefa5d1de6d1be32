import { expect, test } from 'vitest';
import { claude } from '../../src/agents/claude.ts';
import { codex } from '../../src/agents/codex.ts';
import { commandAgent } from '../../src/agents/command.ts';
import { copilot } from '../../src/agents/copilot.ts';
import { gemini } from '../../src/agents/gemini.ts';
import { opencode } from '../../src/agents/opencode.ts';
import { pi } from '../../src/agents/pi.ts';
import { temporaryDir } from '../real/harness/files.js';

const mcp = { tools: { command: 'tools' } };

test.for([
  ['claude does not support effort "huge"', claude, { effort: 'huge' }],
  ['gemini does not support effort "low"', gemini, { effort: 'low' }],
  ['gemini does not support `instructions: false`', gemini, { instructions: false }],
  ['codex does not support an MCP server named "a.b"', codex, { mcp: { 'a.b': mcp.tools } }],
  ['pi does not support MCP servers under sandbox "locked-down"', pi, { mcp, sandbox: 'locked-down' }],
  ['command:cat does not support MCP servers', commandAgent('cat'), { mcp }],
])('%s', ([message, agent, settings]) => {
  const refusal = { code: 'UNSUPPORTED_OPTION', message, hint: expect.any(String) };
  expect(() => agent.check(settings)).toThrow(expect.objectContaining(refusal));
  expect(() => agent.check({ sandbox: 'none' })).not.toThrow();
});

const KEYS = [
  'ANTHROPIC_API_KEY',
  'OPENAI_API_KEY',
  'CODEX_API_KEY',
  'GEMINI_API_KEY',
  'AWS_SECRET_ACCESS_KEY',
  'GH_TOKEN',
  'GITHUB_TOKEN',
  'COPILOT_PROVIDER_API_KEY',
  'WORK_API_KEY',
];

test.for([
  { agent: claude, given: 'ANTHROPIC_API_KEY', isBilled: true },
  { agent: claude, env: { CLAUDE_CODE_USE_BEDROCK: '1' }, given: 'AWS_SECRET_ACCESS_KEY' },
  { agent: codex, given: 'CODEX_API_KEY', isBilled: true },
  {
    agent: codex,
    files: { '.codex/config.toml': 'model_provider = "w"\n[model_providers.w]\nenv_key = "WORK_API_KEY"' },
    given: 'WORK_API_KEY',
    isBilled: true,
  },
  { agent: copilot, given: 'GH_TOKEN' },
  {
    agent: copilot,
    env: { COPILOT_PROVIDER_BASE_URL: 'http://127.0.0.1' },
    given: 'COPILOT_PROVIDER_API_KEY',
    isBilled: true,
  },
  { agent: gemini, given: 'GEMINI_API_KEY', isBilled: true },
  { agent: gemini, files: { '.gemini/settings.json': { security: { auth: { selectedType: 'oauth-personal' } } } } },
  { agent: opencode },
  { agent: opencode, model: 'openai/gpt-5', given: 'OPENAI_API_KEY', isBilled: true },
  {
    agent: opencode,
    files: {
      '.config/opencode/opencode.jsonc':
        '\uFEFF// Mine\r\n{"model":"w/m","provider":{"w":{"options":{"apiKey":"{env:WORK_API_KEY}"}}},}',
    },
    given: 'WORK_API_KEY',
    isBilled: true,
  },
  { agent: pi, model: 'google/gemini', given: 'GEMINI_API_KEY', isBilled: true },
  {
    agent: pi,
    files: { '.pi/agent/settings.json': { defaultProvider: 'anthropic' } },
    given: 'ANTHROPIC_API_KEY',
    isBilled: true,
  },
])('of all keys, $agent.name gets only $given', ({ agent, model, env, files, given, isBilled }) => {
  const all = { ...Object.fromEntries(KEYS.map((name) => [name, 'made-up'])), HOME: temporaryDir(files), ...env };
  expect(agent.credentials(model, all).filter((name) => name in all)).toEqual(given ? [given] : []);
  expect(agent.billing(all, model)).toBe(isBilled && given);
});
