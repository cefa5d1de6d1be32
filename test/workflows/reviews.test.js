import { describe, expect, test } from 'vitest';
import { CITED, die, found, scripted, voter } from './support.js';

describe('architecture-review', () => {
  const areas = ['payments', 'ledger'].map((name) => ({ name, paths: ['src'], purpose: 'Money.' }));
  const script = {
    'Divide this repository': { areas },
    'Map one area': ({ prompt }) => (prompt.includes('ledger') ? die() : 'It takes payments.'),
    'one angle, security': found('Real injection', 'Imagined leak', 'Murky race', 'Surplus worry'),
    'one angle, scale': die,
    'one angle': found(),
    'refute a claim': voter,
    'Conclude an architecture review': { ...found(), summary: 'Mend the query.' },
  };

  test('maps the areas that it found, and says what was refuted, unverified and missed', async () => {
    const h = await scripted(script);
    const { status, output } = await h.begin('architecture-review', { invariant: ['No double charge'], verify: 3 });
    expect(status).toBe('partial');
    expect(output.split('\n').filter(Boolean)).toEqual([
      'Mend the query.',
      '## Risks',
      '- **P1** Real injection (upheld) `src/pay.js:1`',
      '- **P1** Surplus worry (not verified) `src/pay.js:1`',
      '- **P1** Murky race (undecided) `src/pay.js:1`',
      '## Non-issues',
      '- **P1** Imagined leak (refuted) `src/pay.js:1`',
      '## Not covered',
      '- The area ledger was not mapped.',
      '- The scale assessment failed.',
      '- Past the limit of --verify: Surplus worry',
    ]);
    expect(h.promptWith('one angle, data')).toMatch(/No double charge.*It takes payments/s);
    expect(new Set(h.turns.map(({ sandbox }) => sandbox))).toEqual(new Set(['readonly']));
  });

  test('gives no review if nothing was assessed', async () => {
    const h = await scripted({ ...script, 'one angle, security': die, 'one angle': die });
    expect((await h.begin('architecture-review')).error.message).toContain('Every assessment failed');
  });
});

describe('research-synthesis', () => {
  const script = {
    'Split a question': { claims: ['Real speed', 'Cheap upkeep'] },
    'primary sources': { ...found(), evidence: [CITED, { url: 'https://example.invalid/paper' }] },
    'best case against this claim': ({ prompt }) => (prompt.includes('Cheap') ? die() : { ...found(), evidence: [] }),
    'Compare these research notes': 'They share a source.',
    'refute a claim': voter,
    'Answer a question': { ...found(), summary: 'It is fast.' },
  };

  test('answers from verdicts, and marks unchecked sources and missing research', async () => {
    const h = await scripted(script);
    const { status, output } = await h.begin('research-synthesis', { question: 'Is it good?' });
    expect(status).toBe('partial');
    expect(output).toContain('- **upheld**: Real speed\n- **refuted**: Cheap upkeep');
    expect(output).toContain('- `src/pay.js:1` (checked)\n- https://example.invalid/paper (unchecked)');
    expect(output).toContain('- No counterpoints for: Cheap upkeep');
    expect(h.promptWith('Answer a question')).toContain('They share a source.');
  });

  test('does not answer from no source', async () => {
    const h = await scripted({ ...script, 'primary sources': { summary: 'None.', findings: [] } });
    const { error } = await h.begin('research-synthesis', { question: 'Is it good?', web: false });
    expect(error.message).toContain('No source was found');
  });
});

describe('route-auth-audit', () => {
  test('names the files that it did not audit', async () => {
    const h = await scripted({
      'Find every file': { guards: 'A cookie.', files: ['src/pay.js', 'src/dead.js', 'src/late.js'] },
      'route in src/pay.js': found('Real hole', 'Guarded path'),
      'route in': die,
      'refute a claim': voter,
    });
    const { status, output } = await h.begin('route-auth-audit', { limit: 2 });
    expect(status).toBe('partial');
    expect(output).toMatch(/^Audited 1 of 3 .*Real hole \(upheld\).*Guarded path \(refuted\).*dead\.js.*late\.js$/s);
  });

  test('says so if there are no routes', async () => {
    const h = await scripted({ 'Find every file': { guards: '', files: [] } });
    expect((await h.begin('route-auth-audit')).output).toContain('nothing was audited');
  });
});

test('research whose researchers all died says that, and not that there are no sources', async () => {
  const h = await scripted({ 'Split a question': { claims: ['It holds'] }, Find: die });
  expect((await h.begin('research-synthesis', { question: 'Why?' })).error.message).toContain(
    'Every researcher failed',
  );
});
