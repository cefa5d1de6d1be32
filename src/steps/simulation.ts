import { Branch } from '../engine/branch.ts';
import type { Pass } from '../engine/pass.ts';
import { isRehearsal } from './waiting.ts';

/** Whether what the workflow holds may have come from the mock agent. Ask before a command that others would notice. */
export function isSimulated(): boolean {
  // Not inside a step: its record would answer a real run too.
  return restsOnSimulation(Branch.current('isSimulated()').pass);
}

/** @internal */
export function restsOnSimulation(pass: Pass): boolean {
  return isRehearsal(pass) || pass.replay.simulated;
}
