import { expect, test } from 'vitest';
import { createProject, REPOSITORY, until } from '../../support/project.js';
import { clis } from '../harness/clis.js';
import { silence, startModel, TOKENS } from '../harness/model.js';

const FILES = 6;

/** The label of the step that a request belongs to. */
function labelOf({ text }) {
  const [, found] = /Find bugs in (\S+)\. Report/.exec(text) ?? [];
  const [, verified] = /this claim about (\S+), line 1\./.exec(text) ?? [];
  return found ? `find ${found}` : verified ? `verify ${verified}:1` : 'report';
}

function answer(request) {
  const [kind] = labelOf(request).split(' ');
  if (kind === 'report') return `# Audit\n${request.text.match(/"real":true/g).length} findings`;
  const input =
    kind === 'find' ? { findings: [{ line: 1, problem: 'It is wrong.' }] } : { real: true, reason: 'It is.' };
  const usesTool = request.tools.includes('StructuredOutput') && request.toolResults.length === 0;
  return usesTool ? { tool: 'StructuredOutput', input } : JSON.stringify(input);
}

test.each(['claude', 'codex'])(
  '%s audits this repository, is killed half way, and repeats no finished call',
  async (agent) => {
    const asked = [];
    let answersLeft = FILES + 1;
    const model = await startModel((request) => {
      const label = labelOf(request);
      const isNew = !asked.includes(label);
      asked.push(label);
      return isNew && answersLeft-- <= 0 ? silence() : answer(request);
    });
    const project = createProject({}, { git: false });
    project.git('clone', '--quiet', REPOSITORY, '.');
    project.env = clis[agent].env(model.url);

    const first = project.start(
      'run',
      'examples/audit.ts',
      '--agent',
      agent,
      '--limit',
      String(FILES),
      '--concurrency',
      '2',
    );
    await until(() => answersLeft === -2);
    first.kill('SIGKILL');
    await first.done;
    expect((await project.json('status', 'last')).status).toBe('interrupted');
    const finished = (await project.json('steps', 'last', '--status', 'succeeded')).filter(
      ({ kind }) => kind === 'agent',
    );
    expect(finished).toHaveLength(FILES + 1);

    answersLeft = Infinity;
    asked.length = 0;
    const { exitCode, json: summary } = await project.cairn('resume', 'last', '--json');
    expect(summary).toMatchObject({
      status: 'succeeded',
      simulated: false,
      output: `# Audit\n${FILES} findings`,
      counts: { reused: FILES + 2, ran: FILES },
    });
    expect(exitCode).toBe(0);
    expect(finished.filter(({ label }) => asked.includes(label))).toEqual([]);
    expect(summary.usage.inputTokens).toBeGreaterThanOrEqual((2 * FILES + 1) * TOKENS.inputTokens);
    expect(summary.usage.costUsd).toEqual(agent === 'claude' ? expect.any(Number) : null);
  },
);
