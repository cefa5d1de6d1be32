import { Branch } from '../engine/branch.ts';
import { isRehearsal } from './waiting.ts';

/** Whether what the workflow holds may have come from the mock agent. Ask before a command that others would notice. */
export function isSimulated(): boolean {
  // Not inside a step: its record would answer a real run too.
  const { pass } = Branch.current('isSimulated()');
  return isRehearsal(pass) || pass.replay.simulated;
}
