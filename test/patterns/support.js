import { CairnError } from '../../src/index.ts';

export const FILES = {
  'src/pay.js': 'export function pay(user) {\n  const query = "SELECT " + user;\n  return run(query);\n}\n',
};
export const CITED = { path: 'src/pay.js', line: 2, quote: 'const query = "SELECT " + user;' };

export function finding(changes) {
  return { id: 'F1', severity: 'P1', title: 'SQL injection in pay', evidence: [CITED], ...changes };
}

export function report(...findings) {
  return JSON.stringify({ summary: 'Looked.', findings });
}

export function vote(side) {
  return JSON.stringify({ reason: `It is ${side}.`, vote: side });
}

export function marks(scores) {
  return JSON.stringify({ rationale: 'Because.', scores });
}

export function die() {
  throw new CairnError('AGENT_FAILED', 'It crashed.');
}

/** Answers with each in turn, and then with the last. */
export function inTurn(...answers) {
  return () => (answers.length > 1 ? answers.shift() : answers[0]);
}
