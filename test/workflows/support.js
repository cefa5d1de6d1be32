import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { vi } from 'vitest';
import { CairnError } from '../../src/index.ts';
import { createHarness } from '../support/harness.js';
import { REPOSITORY } from '../support/project.js';

// The workflows import the package, and must get the same Cairn as the harness.
vi.mock('cairnflow', () => import('../../src/index.ts'));
vi.mock('cairnflow/patterns', () => import('../../src/patterns/index.ts'));

export const CITED = { path: 'src/pay.js', line: 1, quote: 'run("SELECT " + user)' };

const FILES = {
  'src/pay.js': 'export const pay = (user) => run("SELECT " + user);\n',
  'readonly-web.json': readFileSync(join(REPOSITORY, 'workflows/readonly-web.json'), 'utf8'),
};

/**
 * A harness whose agent follows `script`, which maps a part of a prompt to the answer: a text, a value, or a function of
 * the turn and its context. The first part that a prompt holds counts.
 */
export async function scripted(script = {}, { files, ...options } = {}) {
  const h = await createHarness({
    files: { ...FILES, ...files },
    ...options,
    answer(turn, context) {
      const [, given] = Object.entries(script).find(([part]) => turn.prompt.includes(part)) ?? [];
      if (given === undefined) throw new Error(`No answer is scripted for: ${turn.prompt.slice(0, 200)}`);
      const answer = typeof given === 'function' ? given(turn, context) : given;
      return typeof answer === 'string' ? answer : JSON.stringify(answer);
    },
  });
  let id;
  return Object.assign(h, {
    async begin(name, input = {}, settings = {}) {
      const folder = name === 'route-auth-audit' ? 'examples' : 'workflows';
      const { default: flow } = await import(`../../${folder}/${name}.ts`);
      id = settings.id ?? name;
      return h.sdk.run(flow, { id, input, ...settings });
    },
    /** Settles the open wait, and gives the summary once the run has ended or waits again. */
    async settle(how, fields) {
      await h.sdk[how](id, fields);
      return h.sdk.wait(id);
    },
    promptWith: (part) => h.turns.findLast(({ prompt }) => prompt.includes(part))?.prompt,
    /** Puts a shell script on the PATH. */
    install: (name, body) => h.write(join(h.bin, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 }),
    commit(changes, message = 'Change') {
      for (const [name, text] of Object.entries(changes)) h.write(name, text);
      h.git('add', '--all');
      h.git('commit', '--quiet', '--message', message);
    },
  });
}

export function found(...titles) {
  const findings = titles.map((title) => ({ id: title, severity: 'P1', title, evidence: [CITED] }));
  return { summary: 'Looked.', findings, evidence: [CITED] };
}

/** Upholds a claim with "Real" in it, dies on one with "Murky", and refutes the rest. */
export function voter({ prompt }) {
  const claim = prompt.slice(prompt.lastIndexOf('The claim:'));
  if (claim.includes('Murky')) die();
  return { reason: 'I read it.', vote: claim.includes('Real') ? 'upheld' : 'refuted' };
}

export function die() {
  throw new CairnError('AGENT_FAILED', 'It crashed.');
}
