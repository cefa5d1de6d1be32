import { pi } from '../../../src/agents/pi.ts';
import { clis } from '../harness/clis.js';
import { testControls } from './controls.js';
import { testTurns } from './turns.js';

const subject = {
  agent: pi,
  cli: clis.pi,
  costUsd: 0.00375,
  mcpTool: 'mcp__echo__shout',
  choice: {
    settings: { model: 'mock/other-model', effort: 'high' },
    body: { model: 'other-model', reasoning_effort: 'high' },
  },
};

testTurns(subject);
testControls(subject);
