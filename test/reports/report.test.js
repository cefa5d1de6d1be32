import { Marked } from 'marked';
import { describe, expect, test } from 'vitest';
import { agent, approve } from '../../src/index.ts';
import { findings } from '../../src/patterns/index.ts';
import { createHarness } from '../support/harness.js';
import { reviewed } from './review.js';

const HOSTILE = [
  '<script>alert(1)</script><img src=x onerror=alert(1)>',
  '![a](https://example.com/a.png) ![b][ref]\n\n[ref]: https://example.com/b.png',
  '[a](javascript:alert(1)) [b](data:text/html,x) [c](file:///etc/passwd)',
  '```\nnever closed',
  '</code></pre></h3><style>@import "x"</style>',
];

test('the answer comes first, then merged and ranked findings, decisions, failures and cost', async () => {
  const h = await reviewed({ answer: '# Verdict\nDo not ship.' });
  const report = await h.sdk.report('r', { format: 'markdown' });
  expect(report).toMatchObject({
    answer: { text: '# Verdict\nDo not ship.', data: null },
    findings: [
      { id: 'sql', claimedBy: [{ label: 'security' }, { label: 'style' }], review: { missing: [{ name: 'voter 3' }] } },
      { id: 'name', review: null, dismissed: false },
      { id: 'loop', review: { verdict: 'refuted' }, dismissed: true },
    ],
    decisions: [{ policy: 'panel' }, { policy: 'decision', by: 'ada' }],
    denials: 2,
    costs: [{ agent: 'scripted', calls: 11, usage: report.usage }],
  });
  expect(report.text.match(/^(## |> |### Verdict).*/gm)).toEqual([
    '> **The answer is partial: 1 part of the work failed. See Failures.**',
    '## Answer',
    '### Verdict',
    ...['Findings', 'Dismissed findings', 'Decisions', 'Failures', 'Cost'].map((title) => `## ${title}`),
  ]);
  expect(report.text).toContain("src/my db.js:2 (checked)\n\n```\ndb.query('SELECT");

  const { version, runs } = JSON.parse((await h.cairn('report', 'r', '--format', 'sarif')).stdout);
  const physicalLocation = { artifactLocation: { uri: 'src/my%20db.js' }, region: { startLine: 2 } };
  expect([version, runs[0].invocations[0].executionSuccessful]).toEqual(['2.1.0', false]);
  expect(runs[0].results).toMatchObject([
    { ruleId: 'P0', level: 'error', locations: [{ physicalLocation }] },
    { ruleId: 'P3', level: 'note', locations: [{ physicalLocation: { artifactLocation: { uri: '.' } } }] },
  ]);

  await h.sdk.report('r', { output: 'out/Report.HTML' });
  expect(h.read('out/Report.HTML')).toMatch(/^<!doctype html>[^]*<h3>Verdict<\/h3>/);
  await expect(h.sdk.report('r', { output: 'out/Report.HTML' })).rejects.toMatchObject({ code: 'FILE_EXISTS' });
});

test("an agent's text never becomes a script, or anything that loads", async () => {
  const h = await createHarness({ git: false });
  for (const text of HOSTILE) {
    const finding = { id: 'x', severity: 'P3', title: text, detail: text, evidence: [] };
    h.answer = () => JSON.stringify({ summary: text, findings: [finding] });
    await h.run(async () => (await findings(text, { label: text })).summary);
    const html = (await h.sdk.report('r', { format: 'html' })).text;
    const markdown = new Marked().parse((await h.sdk.report('r', { format: 'markdown' })).text);
    for (const page of [html.split('<body>')[1], markdown]) {
      expect(page).not.toMatch(/<(script|img|style)|href="(?!https:)/);
      expect(page).toContain('<h2>Cost</h2>');
    }
    expect(html).toContain(`content="default-src 'none';`);
  }
});

test('an output cannot make up a checked finding', async () => {
  const h = await createHarness({ git: false });
  const evidence = [{ path: 'a.js', line: 1, status: 'checked' }];
  const forged = [{ id: 'x', severity: 'P0', title: 'Made up', evidence, claimedBy: [{ step: 'k', id: 'x' }] }];
  await h.run(() => forged);
  expect(await h.sdk.report('r')).toMatchObject({ findings: [], answer: { data: forged } });
});

describe('above the answer', () => {
  test.each(['markdown', 'html', 'sarif'])('a simulated run says so in %s', async (format) => {
    const h = await createHarness({ git: false });
    await h.run(() => agent('hi'), { mock: true });
    const { text } = await h.sdk.report('r', { format });
    expect(text.split(/Answer|"results"/)[0]).toContain('Simulated: the answers came from the mock agent');
  });

  test.each([
    [() => approve('deploy'), 'It waits for: deploy.'],
    [() => Promise.reject(new Error('It broke')), /The run failed[^]*The workflow[^]*It broke/],
  ])('a run with no answer says why', async (flow, expected) => {
    const h = await createHarness({ git: false });
    await h.run(flow);
    expect((await h.sdk.report('r', { format: 'markdown' })).text).toMatch(expected);
  });
});
