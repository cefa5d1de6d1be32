import { describe, expect, test } from 'vitest';
import { acpAgent } from '../../../src/agents/acp.ts';
import { clis } from '../harness/clis.js';
import { setUp } from './setup.js';
import { testTurns } from './turns.js';

describe('claude-agent-acp', () => {
  testTurns({
    agent: acpAgent('claude-agent-acp'),
    cli: {
      ...clis.claude,
      env: (url) => ({
        ...clis.claude.env(url),
        CLAUDE_CODE_MAX_RETRIES: '0',
        ANTHROPIC_MODEL: 'claude-sonnet-4-6[1m]',
      }),
    },
    costUsd: 0.00375,
    mcpTool: 'mcp__echo__shout',
  });
});

describe('gemini --acp', () => {
  testTurns({
    agent: acpAgent('gemini --acp --skip-trust'),
    cli: {
      ...clis.gemini,
      env: (url) => ({ ...clis.gemini.env(url, { maxAttempts: 1 }), GEMINI_CLI_NO_RELAUNCH: 'true' }),
    },
    costUsd: null,
    mcpTool: 'mcp_echo_shout',
  });
});

test('copilot --acp sends a 401 as a successful answer, which is not taken for one', async () => {
  const { run } = await setUp({ agent: acpAgent('copilot --acp'), cli: clis.copilot }, () => ({ status: 401 }));
  await expect(run()).rejects.toMatchObject({ code: 'AGENT_AUTH' });
});
