import { opencode } from '../../../src/agents/opencode.ts';
import { clis } from '../harness/clis.js';
import { testControls } from './controls.js';
import { testTurns } from './turns.js';

const subject = {
  agent: opencode,
  cli: clis.opencode,
  // Its log of retries gives the message but not the status.
  errorMessages: { 429: 'Rate limit reached for requests' },
  costUsd: 0.00375,
  mcpTool: 'echo_shout',
  lostSession: 'ses_0123456789abcdefghijklmnop',
  choice: {
    settings: { model: 'mock/other-model', effort: 'high' },
    body: { model: 'other-model', reasoning_effort: 'high' },
  },
};

testTurns(subject);
testControls(subject);
