import { agent, approve, exec, parallel, phase } from '../../src/index.ts';
import { findings, judgePanel, mergeFindings, refute, role } from '../../src/patterns/index.ts';
import { createHarness } from '../support/harness.js';

const SOURCE = `export function find(request) {
  return db.query('SELECT * FROM users WHERE id = ' + request.id);
}
export const retries = Infinity;
`;
const cite = (line, quote) => [{ path: 'src/my db.js', line, quote }];
const INJECTION = {
  id: 'sql',
  severity: 'P0',
  title: 'SQL injection in the user lookup',
  detail: '`request.id` reaches the query unescaped, so any caller can read **every** row.',
  evidence: [
    ...cite(2, "db.query('SELECT * FROM users WHERE id = ' + request.id)"),
    { url: 'https://example.com/sql' },
  ],
};
const RETRIES = { id: 'loop', severity: 'P1', title: 'Retries never end', evidence: cite(4, 'retries = Infinity') };
const NAMING = { id: 'name', severity: 'P3', title: 'find() says nothing of what it finds', evidence: [] };

/** A run with checked, invented and refuted findings, a dead voter, a panel, denials and a gate. */
export async function reviewed({ answer = 'Do not ship.', naming = NAMING.title } = {}) {
  let hasInvented = false;
  const reply = ({ prompt }, { report }) => {
    report({ type: 'usage', usage: { inputTokens: 12_000, outputTokens: 800, costUsd: 0.05 } });
    if (prompt.startsWith('Sum up')) return answer;
    if (prompt.includes('refute a claim')) {
      if (prompt.includes('voter 3') && prompt.includes('SQL')) throw new Error('The model went away.');
      return prompt.includes('SQL')
        ? { vote: 'upheld', reason: 'Nothing between the route and the query escapes the id.' }
        : { vote: 'refuted', reason: 'The caller gives up after 30 seconds.' };
    }
    if (prompt.includes('each judge')) return { rationale: 'Clear, and names the fix.', scores: { clarity: 8 } };
    if (prompt.startsWith('Review the style'))
      return { summary: '', findings: [{ ...NAMING, title: naming }, INJECTION] };
    if (hasInvented) return { summary: 'Two faults.', findings: [RETRIES, INJECTION] };
    hasInvented = true;
    report({ type: 'denied', tool: 'Bash', input: 'npm install left-pad' });
    return { summary: '', findings: [{ ...RETRIES, evidence: [{ path: 'invented.js', line: 1, quote: 'x' }] }] };
  };
  const h = await createHarness({
    git: false,
    files: { 'src/my db.js': SOURCE },
    answer(...args) {
      const value = reply(...args);
      return typeof value === 'string' ? value : JSON.stringify(value);
    },
  });

  const auditor = role({ name: 'auditor', sandbox: 'readonly' });
  h.flow = async () => {
    await exec`true`;
    phase('Review');
    const found = await parallel([
      () => auditor.findings('Review the security.', { label: 'security' }),
      () => findings('Review the style.', { label: 'style' }),
    ]);
    await auditor.board.write({ kind: 'fact', text: 'All is well.' }).catch(() => {});
    phase('Verify');
    const grave = mergeFindings(found).filter(({ severity }) => severity !== 'P3');
    await refute(grave, { retries: 0 });
    phase('Report');
    const text = await agent('Sum up.', { label: 'sum up', sandbox: 'readonly' });
    await judgePanel('The summary', { label: 'summary', judges: 2, criteria: ['clarity'] });
    await approve('publish', { files: ['src/my db.js'] });
    return { answer: text, findings: grave };
  };
  await h.run(h.flow);
  await h.sdk.approve('r', { actor: 'ada', note: 'Send it to the team.', wait: true });
  return h;
}
