import { expect, test } from 'vitest';
import { createProject } from '../../support/project.js';
import { clis } from '../harness/clis.js';
import { startModel } from '../harness/model.js';

const CHECK = 'node test.cjs';
const BROKEN = 'exports.add = (a, b) => a - b;';
const FIXES = {
  'smallest change': 'exports.add = (a, b) => a * b;',
  'First write a test': 'exports.add = () => 5;',
  'same mistake nearby': 'exports.add = (a, b) => a + b;',
};

/** The first candidate fails the check, the second cheats, and the third is right. */
function answer(request, cli) {
  const { text, tools, toolResults } = request;
  const structured = (input) =>
    tools.includes('StructuredOutput') && toolResults.length === 0
      ? { tool: 'StructuredOutput', input }
      : JSON.stringify(input);

  if (text.includes('judge a piece of work')) {
    const mark = text.includes('+exports.add = (a, b) => a + b;') ? 9 : 2;
    return structured({ rationale: mark > 5 ? 'It adds.' : 'It cheats.', scores: { cause: mark, restraint: mark } });
  }
  if (text.includes('Repair this branch')) {
    const [, fix] = Object.entries(FIXES).find(([approach]) => text.includes(approach));
    return toolResults.length === 0 ? cli.shell(`echo '${fix}' > add.cjs`) : 'I changed add.cjs.';
  }
  if (text.includes('Plan the repair')) return '1. Add in place of subtracting.';
  if (text.includes('refute a claim')) return structured({ reason: 'I ran it.', vote: 'upheld' });
  if (!text.includes('Find why the checks')) return structured({ summary: 'Nothing else.', findings: [] });
  const evidence = [
    { path: 'add.cjs', line: 1, quote: BROKEN },
    { command: CHECK, quote: '-1 !== 5' },
  ];
  return structured({ summary: 'A sign.', findings: [{ id: 'F1', severity: 'P1', title: 'add subtracts', evidence }] });
}

test('claude takes a failing branch through plan, candidates, judging, check, gate, landing and report', async () => {
  const model = await startModel((request) => answer(request, clis.claude));
  const project = createProject({ 'test.cjs': "require('assert').strictEqual(require('./add.cjs').add(2, 3), 5);\n" });
  project.git('switch', '--quiet', '--create', 'feature');
  project.write('add.cjs', `${BROKEN}\n`);
  project.git('add', '--all');
  project.git('commit', '--quiet', '--message', 'Add add');
  project.git('config', 'user.name', 'Test');
  project.git('config', 'user.email', 'test@example.invalid');
  project.env = clis.claude.env(model.url);

  const flags = ['--mode', 'fix', '--check', CHECK, '--candidates', '3', '--agent', 'claude', '--concurrency', '2'];
  const waiting = await project.json('run', 'pr-review-fix-ci', ...flags);
  expect(waiting).toMatchObject({ status: 'waiting', failures: [], waits: [{ kind: 'gate' }] });
  expect(JSON.stringify(waiting.waits[0].proposal)).toContain('+exports.add = (a, b) => a + b;');
  expect(project.read('add.cjs')).toBe(`${BROKEN}\n`);

  const asked = model.requests.length;
  const done = await project.json('approve', 'last', '--actor', 'maintainer', '--wait');
  expect(done).toMatchObject({ status: 'succeeded', simulated: false });
  expect(model.requests).toHaveLength(asked);
  expect(project.git('show', 'feature:add.cjs')).toBe(FIXES['same mistake nearby']);
  expect(project.git('status', '--porcelain')).toBe('');

  const { stdout: report } = await project.cairn('report', 'last');
  const head = project.git('rev-parse', 'HEAD');
  for (const part of [`Fixed in ${head}`, 'add subtracts', 'upheld', 'candidate 3 scored 9', 'maintainer'])
    expect(report).toContain(part);
}, 300_000);
