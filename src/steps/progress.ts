import { Branch } from '../engine/branch.ts';
import { perPass } from '../engine/pass.ts';

const phasesOf = perPass(() => new Set<string>());

/** Groups the steps that this branch asks for from here on. */
export function phase(title: string): void {
  const branch = Branch.current('phase()');
  if (branch.pass.ending) return;
  branch.setting = { ...branch.setting, phase: title };
  const entered = phasesOf(branch.pass);
  const label = branch.pass.toLabel(title);
  if (!entered.has(label)) branch.pass.append({ type: 'phase', title: label });
  entered.add(label);
}

export function log(...parts: unknown[]): void {
  Branch.nearest('log()').pass.log(process.getBuiltinModule('node:util').format(...parts));
}
