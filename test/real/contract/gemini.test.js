import { expect } from 'vitest';
import { gemini } from '../../../src/agents/gemini.ts';
import { clis } from '../harness/clis.js';
import { testControls } from './controls.js';
import { testTurns } from './turns.js';

const subject = {
  agent: gemini,
  cli: clis.gemini,
  tooLong: 5_000_000,
  costUsd: null,
  mcpTool: 'mcp_echo_shout',
  choice: { settings: { model: 'gemini-3-pro-preview' }, body: { model: expect.stringMatching(/^gemini-3/) } },
};

testTurns(subject);
testControls(subject);
