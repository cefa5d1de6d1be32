import { symlinkSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { agent, exec } from '../../src/index.ts';
import { checkResult, fence, findings, mergeFindings, rankFindings } from '../../src/patterns/index.ts';
import { createHarness } from '../support/harness.js';
import { createProject } from '../support/project.js';
import { CITED, FILES, finding, inTurn, report } from './support.js';

const harness = (answer) => createHarness({ files: FILES, git: false, answer });
const fenced = (result) => `# Result\n\nAll is said.\n\n\`\`\`cw:result\n${JSON.stringify(result)}\n\`\`\`\n`;

test('a bad citation goes back to the same conversation with the reason', async () => {
  const invented = finding({ evidence: [{ ...CITED, path: 'src/nowhere.js' }] });
  const h = await harness(inTurn(report(invented), report(finding({ evidence: [{ ...CITED, line: 4 }] }))));
  const { output } = await h.run(() => findings('Audit it'));

  expect(h.turns[1].sessionId).toBe(h.turns[0].sessionId);
  expect(h.turns[1].prompt).toContain('Finding F1 cites src/nowhere.js:2: there is no such file.');
  expect(output.findings[0].evidence).toEqual([
    { ...CITED, citedLine: 4, status: 'checked', hash: expect.any(String) },
  ]);
  const [claim, check] = await h.steps();
  expect([claim.kind, check.kind]).toEqual(['agent', 'findings']);
  expect((await h.sdk.show('r', { step: claim.stepKey })).result.findings[0].evidence).toEqual([{ ...CITED, line: 4 }]);
});

test('evidence that stays invented fails the step, and a resume asks again', async () => {
  const h = await harness(() => report(finding({ evidence: [{ ...CITED, quote: 'eval(user)' }] })));
  const flow = () => findings('Audit it', { repairs: 1 });
  expect(await h.run(flow)).toMatchObject({ status: 'failed', error: { code: 'CHECK_FAILED' } });
  expect(h.takePrompts()).toHaveLength(2);
  h.answer = () => report(finding());
  expect((await h.run(flow)).status).toBe('succeeded');
});

test('an edit of a cited file does not make the call be paid again', async () => {
  const h = await harness(() => report(finding()));
  const flow = () => findings('Audit it');
  const first = await h.run(flow);
  h.write('src/pay.js', 'mended\n');
  expect(await h.run(flow)).toMatchObject({ output: first.output, counts: { ran: 0 } });

  const late = await h.sdk.resume('r', { redo: ['findings of*'] });
  expect(late.output.findings[0].evidence[0].status).toBe('unchecked');
  expect(h.turns).toHaveLength(1);
});

test("a command's recorded output is evidence, and a URL stays unchecked", async () => {
  const cite = (quote) =>
    report(finding({ evidence: [{ command: 'echo 3 failed', quote }, { url: 'https://example.invalid/a' }] }));
  const h = await harness(inTurn(cite('9 failed'), cite('3 failed')));
  const { output } = await h.run(async () => {
    await exec({ label: 'tests' })`echo 3 failed`;
    return findings('Explain it');
  });
  expect(h.turns[1].prompt).toContain('the quote is not in its recorded output');
  expect(output.findings[0].evidence).toMatchObject([
    { status: 'recorded', exitCode: 0, step: (await h.steps())[0].stepKey },
    { status: 'unchecked' },
  ]);
});

test('a cached answer whose evidence no longer holds is asked for anew', async () => {
  const h = await createHarness({ files: { ...FILES, 'a.txt': 'a' }, answer: inTurn(report(finding()), report()) });
  const flow = () => findings('Audit it', { cache: { files: ['a.txt'] } });
  await h.run(flow);
  expect((await h.run(flow, { id: 'same' })).output.findings[0].evidence[0].status).toBe('checked');
  h.write('src/pay.js', 'mended\n');
  expect((await h.run(flow, { id: 'edited' })).output.findings).toEqual([]);
});

test('simulated evidence is never called checked', async () => {
  const h = await harness();
  const { output } = await h.run(() => findings('Audit it'), { mock: true });
  expect(new Set(output.findings.flatMap(({ evidence }) => evidence.map(({ status }) => status)))).toEqual(
    new Set(['simulated']),
  );
});

test('a handed-in result is held to the same rules', async () => {
  const project = createProject(
    { ...FILES, 'long.txt': `${'filler\n'.repeat(20)}the end\n`, '.cairn/log': 'said' },
    { git: false },
  );
  project.write(project.outside('notes.txt'), 'private');
  symlinkSync(project.outside('notes.txt'), project.path('link.txt'));
  const check = (evidence, rules) =>
    checkResult(fenced({ findings: [finding({ severity: 'p1', evidence })] }), { dir: project.dir, ...rules });

  const refused = [
    [[], 'is P1, and so needs evidence'],
    [[null], 'it has no `path`, `command` or `url`'],
    [['x'], 'no such file'],
    [['src/pay.js:999'], 'only 4 lines'],
    [['../notes.txt:1'], 'outside the workspace'],
    [['link.txt:1'], 'outside the workspace'],
    [['.cairn/log:1'], "Cairn's own"],
    [[{ ...CITED, quote: '}' }], 'no word or number'],
    [[{ path: 'long.txt', line: 2, quote: 'the end' }], 'not near that line, but at 21'],
    [[{ command: 'npm test', quote: 'ok' }], 'recorded no such command'],
  ];
  for (const [evidence, reason] of refused) await expect(check(evidence)).rejects.toThrow(reason);
  await expect(check(['https://example.invalid'], { requiresEvidence: 'checked' })).rejects.toThrow('needs a quote');
  await expect(checkResult('No block.', { dir: project.dir, requiresEvidence: true })).rejects.toThrow('has none');
  await expect(checkResult('```cw:result\n{oops\n```', { dir: project.dir })).rejects.toThrow('no JSON');
  expect(await check(['src/pay.js:2-3'])).toMatchObject({
    summary: 'All is said.',
    findings: [{ severity: 'P1', evidence: [{ line: 2, status: 'unchecked' }] }],
  });
});

test('BOM, CRLF, other indentation and backticks in a string make no difference', async () => {
  const { dir } = createProject({ 'a.md': '\uFEFFone\r\n\ttwo ```\r\nthree\r\n' }, { git: false });
  const text = `\uFEFF${fenced({ evidence: [{ path: '.\\a.md', line: 2, quote: '  two ```\n  three' }] })}`;
  const { evidence } = await checkResult(text.replaceAll('\n', '\r\n'), { dir });
  expect(evidence).toMatchObject([{ path: 'a.md', line: 2, status: 'checked' }]);
});

test('findings merge by place and title, and rank by severity', () => {
  const at = (step, line, changes) =>
    finding({ evidence: [{ ...CITED, line, status: 'checked' }], claimedBy: [{ step, id: 'F1' }], ...changes });
  const lists = [
    {
      findings: [
        at('a', 2, { severity: 'P2' }),
        at('a', 2, { id: 'F2', severity: 'P0', title: 'Unused import', classification: 'non-issue' }),
      ],
    },
    null,
    [at('b', 3, { title: 'pay() allows SQL injection' }), at('c', 40, { severity: 'P3' })],
  ];
  const merged = rankFindings(mergeFindings(lists));
  expect(merged.map(({ id, severity, claimedBy }) => [id, severity, claimedBy.length])).toEqual([
    ['F1', 'P1', 2],
    ['F1-2', 'P3', 1],
    ['F2', 'P0', 1],
  ]);
  expect(lists[0].findings[0].severity).toBe('P2');
});

test('a finding that thousands of agents report is one, with each claim and its evidence once', () => {
  const evidence = [{ path: 'pay.js', line: 2, quote: 'query(input)', status: 'checked' }];
  const copies = Array.from({ length: 20_000 }, (_, index) => ({
    id: 'F1',
    severity: 'P1',
    title: 'SQL injection',
    evidence,
    claimedBy: [{ step: `step ${index}`, id: 'F1' }],
  }));
  const [merged, ...others] = mergeFindings([copies, copies[0]]);
  expect([merged.evidence, merged.claimedBy.length, others]).toEqual([evidence, 20_000, []]);
});

test('no text can end its own fence', () => {
  const texts = fc.array(fc.constantFrom('`', '```', '\n', 'data', ' ', 'x')).map((parts) => parts.join(''));
  fc.assert(
    fc.property(texts, (text) => {
      const ticks = fence('It', text).split('\n').at(-1);
      expect(fence('It', text)).toBe(`It:\n${ticks}data\n${text}\n${ticks}`);
      expect(text).not.toContain(ticks);
    }),
    { seed: 1 },
  );
});

test('an agent mends its artifacts, and they are checked again before use', async () => {
  const drafts = inTurn('```\n# Risks\n```\n', '# Plan\n\n## risks\n');
  const h = await harness(() => (h.write('plan.md', drafts()), 'Written.'));
  let publishes = false;
  const flow = async () => {
    await agent('Plan it', { label: 'plan', artifacts: [{ path: 'plan.md', headings: ['Risks'] }] });
    return publishes && (await exec({ uses: ['plan.md'] })`cat plan.md`).stdout;
  };
  await h.run(flow);
  expect(h.takePrompts()).toEqual([
    expect.stringContaining('headings "Risks"'),
    expect.stringContaining('plan.md: it has no heading "Risks"'),
  ]);

  const accepted = h.read('plan.md');
  h.write('plan.md', '# Risks\nNone!\n');
  publishes = true;
  expect((await h.run(flow)).error).toMatchObject({
    code: 'ARTIFACT_CHANGED',
    message: 'plan.md has changed since it was accepted from "plan".',
  });
  h.write('plan.md', accepted);
  expect((await h.run(flow)).output).toBe(accepted.trim());
  expect(h.turns).toEqual([]);
});

test('a command fails if its artifacts are missing, empty or unfit', async () => {
  const h = await harness();
  const artifacts = ['none.txt', 'blank.txt', { path: 'a.json', schema: { type: 'array' } }];
  const { error } = await h.run(() => exec({ artifacts })`sh -c ${'echo > blank.txt; echo {} > a.json'}`);
  expect(error.message).toMatch(/none.txt: there is no such file\n- blank.txt: it is empty\n- a.json: .*array/);
  expect((await h.run(() => exec({ uses: ['x'] })`true`, { id: 'other' })).error.code).toBe('UNKNOWN_ARTIFACT');
});

test('a scrap that stands near any line is no evidence, unless it is the whole line', async () => {
  const { dir } = createProject({ 'a.js': 'const safe = escape(user);\nstop();\n' }, { git: false });
  const commands = () => [{ step: 's', names: ['test'], output: () => ({ text: '10 failed\nok', exitCode: 1 }) }];
  const check = (citation) => checkResult(fenced({ evidence: [citation] }), { dir, commands });
  await expect(check({ path: 'a.js', line: 1, quote: 'user' })).rejects.toThrow('too short');
  await expect(check({ command: 'test', quote: '0 fail' })).rejects.toThrow('too short');
  expect((await check({ path: 'a.js', line: 2, quote: 'stop();' })).evidence[0].status).toBe('checked');
  expect((await check({ command: 'test', quote: 'ok' })).evidence[0].status).toBe('recorded');
});
