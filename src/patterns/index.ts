export type { BoardRights } from '../core/board.ts';
export type {
  Artifact,
  Candidate,
  Citation,
  Classification,
  Evidence,
  Finding,
  Findings,
  Judgement,
  Missing,
  Score,
  Selection,
  Severity,
  Verdict,
  Vote,
} from '../core/findings.ts';
export { type Best, bestOf, type BestOfOptions } from './best-of.ts';
export { type Debate, debate, type DebateOptions } from './debate.ts';
export { DATA_RULE, fence } from './fence.ts';
export { findings, type FindingsOptions } from './findings.ts';
export { judgePanel, type PanelOptions } from './judge-panel.ts';
export { mapReduce, type MapReduceOptions, type Reduced } from './map-reduce.ts';
export { classifyFindings, mergeFindings, rankFindings } from './merge.ts';
export { refine, type Refined, type RefineOptions, type Review } from './refine.ts';
export { refute, type RefuteOptions } from './refute.ts';
export { checkResult } from './result-fence.ts';
export { type Role, role, type RoleDefinition } from './role.ts';
export { evidenceSchema } from './schemas.ts';
export type { Member } from './seats.ts';
export { type Searched, untilDry, type UntilDryOptions } from './until-dry.ts';
