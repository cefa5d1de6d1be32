import { copilot } from '../../../src/agents/copilot.ts';
import { clis } from '../harness/clis.js';
import { testControls } from './controls.js';
import { testTurns } from './turns.js';

const subject = {
  agent: copilot,
  cli: clis.copilot,
  costUsd: null,
  mcpTool: 'echo-shout',
  choice: {
    settings: { model: 'other-model', effort: 'high' },
    body: { model: 'other-model', reasoning_effort: 'high' },
  },
};

testTurns(subject);
testControls(subject);
