import type { StepType } from '../step-type.ts';
import { AGENT_TYPES } from './agents.ts';
import { CONTROL_TYPES } from './control.ts';
import { KNOWLEDGE_TYPES } from './knowledge.ts';
import { TOOL_TYPES } from './tools.ts';
import { WORK_TYPES } from './work.ts';

export const STEP_TYPES: Record<string, StepType> = {
  ...AGENT_TYPES,
  ...WORK_TYPES,
  ...KNOWLEDGE_TYPES,
  ...CONTROL_TYPES,
  ...TOOL_TYPES,
};
