import { codex } from '../../../src/agents/codex.ts';
import { clis } from '../harness/clis.js';
import { testControls } from './controls.js';
import { testTurns } from './turns.js';

const patch = (path, content) =>
  `apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: ${path}\n+${content}\n*** End Patch\nEOF`;

const subject = {
  agent: codex,
  cli: { ...clis.codex, write: (path, content) => clis.codex.shell(patch(path, content)) },
  // It makes five requests before each notice of a retry.
  maxRequests: 10,
  tooLong: 2 ** 20 + 200,
  costUsd: null,
  mcpTool: 'mcp__echo::shout',
  maxPromptLength: 2 ** 20,
  choice: { settings: { model: 'gpt-5.5', effort: 'low' }, body: { model: 'gpt-5.5', reasoning: { effort: 'low' } } },
};

testTurns(subject);
testControls(subject);
