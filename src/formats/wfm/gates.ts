import type { WfmStep } from './document.ts';

/** wfm gives this to a step that has no `validation`, and writes it out when it publishes one. */
export const DEFAULT_VALIDATION = { mode: 'none', required: false, autoConfirm: true } as const;

export function modeOf({ kind, validation, approvalSpec }: WfmStep): string {
  const spec = approvalSpec?.validation;
  if (spec?.required) return spec.mode ?? 'human';
  if (validation?.required) return validation.mode ?? 'human';
  return kind === 'approval' ? (spec?.mode ?? 'human') : (validation?.mode ?? 'none');
}

/** As in wfm, except that a default which nobody chose does not open a gate. */
export function hasGate(step: WfmStep): boolean {
  const { kind, validation, approvalSpec } = step;
  const isDefault = validation?.mode === 'none' && validation.required === false && validation.autoConfirm === true;
  if ((isDefault ? undefined : validation?.autoConfirm) ?? approvalSpec?.validation?.autoConfirm) return false;
  return ['human', 'external'].includes(modeOf(step)) || (kind === 'approval' && !approvalSpec!.autoApprove);
}
