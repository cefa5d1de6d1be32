import { claude } from '../../../src/agents/claude.ts';
import { clis } from '../harness/clis.js';
import { testControls } from './controls.js';
import { testTurns } from './turns.js';

const subject = {
  agent: claude,
  cli: clis.claude,
  tooLong: 5_000_000,
  costUsd: 0.00375,
  mcpTool: 'mcp__echo__shout',
  largeModel: 'claude-sonnet-4-6[1m]',
  choice: {
    settings: { model: 'claude-opus-4-6', effort: 'low' },
    body: { model: 'claude-opus-4-6', output_config: { effort: 'low' } },
  },
};

testTurns(subject);
testControls(subject);
