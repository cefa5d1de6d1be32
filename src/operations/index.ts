import { boardRead, boardSummary, boardUpdate, boardWrite } from './board/index.ts';
import { candidateList, candidateScore, candidateSelect } from './candidates/index.ts';
import { diff } from './changes/index.ts';
import { cancel, wait } from './control.ts';
import { answer, approve, reconcile, reject, signal } from './decisions.ts';
import { doctor } from './doctor.ts';
import { evalCompare, evalGate, evalReplay, evalReport, evalScore, evalSnapshot } from './evals/index.ts';
import { fork } from './fork/index.ts';
import { gc } from './gc.ts';
import { dispatch, plan, result } from './host/index.ts';
import { init } from './init.ts';
import { list, show, status, steps } from './inspect.ts';
import { logs } from './logs.ts';
import { notify } from './notify/index.ts';
import { packageOperations } from './packages/index.ts';
import { audit, graph, report } from './reports.ts';
import { routineOperations } from './routines/index.ts';
import { resume, run } from './running.ts';
import { sandboxList, sandboxShow, sandboxValidate } from './sandbox.ts';
import { scheduleOperations } from './schedules/index.ts';
import { events, serve, ui } from './serve/index.ts';
import { skillInspect, skillInstall, skillList } from './skills/index.ts';
import { stateCheck } from './state-check.ts';
import { stats } from './stats.ts';
import { telemetryOperations } from './telemetry/index.ts';
import { worker } from './temporal/index.ts';
import { tokenCreate, tokenList, tokenRevoke } from './tokens.ts';
import { topologyApply, topologyList, topologyShow, topologyValidate } from './topology/index.ts';
import { convert, validate } from './workflow-files.ts';

/** Everything that a user can do. */
export const operations = {
  init,
  run,
  resume,
  fork,
  status,
  steps,
  show,
  logs,
  diff,
  report,
  graph,
  audit,
  stats,
  wait,
  cancel,
  approve,
  reject,
  answer,
  signal,
  reconcile,
  plan,
  dispatch,
  result,
  boardRead,
  boardWrite,
  boardUpdate,
  boardSummary,
  topologyList,
  topologyShow,
  topologyValidate,
  topologyApply,
  candidateList,
  candidateScore,
  candidateSelect,
  list,
  validate,
  convert,
  doctor,
  sandboxList,
  sandboxShow,
  sandboxValidate,
  skillList,
  skillInstall,
  skillInspect,
  ...packageOperations,
  evalSnapshot,
  evalReplay,
  evalCompare,
  evalScore,
  evalGate,
  evalReport,
  ...scheduleOperations,
  ...routineOperations,
  notify,
  events,
  serve,
  ui,
  tokenCreate,
  tokenList,
  tokenRevoke,
  worker,
  ...telemetryOperations,
  gc,
  stateCheck,
};

export type Operations = typeof operations;
export type OperationName = keyof Operations;
export type ResultOf<Name extends OperationName> = Awaited<ReturnType<Operations[Name]['handle']>>;
