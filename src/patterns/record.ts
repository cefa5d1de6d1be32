import type { Missing, Records } from '../core/findings.ts';
import { plainJson } from '../core/json.ts';
import { Branch } from '../engine/branch.ts';
import { perform } from '../engine/perform.ts';

/** Puts a pattern's conclusion in the journal, where reports and audits find it. */
export function record<Kind extends keyof Records>(kind: Kind, label: string, value: object): Promise<Records[Kind]> {
  const branch = Branch.current(label);
  const simulated = branch.pass.history.options.mock === true || branch.pass.replay.simulated;
  const json = plainJson(value);
  return perform(branch, { kind, identity: [json, simulated], title: label, options: {}, simulated, run: () => json });
}

export async function recordJoin(pattern: string, label: string, outcome: string, missing: Missing[]): Promise<void> {
  await record('join', label, { pattern, outcome, missing });
}
