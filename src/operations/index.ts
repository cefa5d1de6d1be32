import { diff } from './changes.ts';
import { boardRead, boardSummary, boardUpdate, boardWrite } from './board.ts';
import { cancel, wait } from './control.ts';
import { answer, approve, reconcile, reject, signal } from './decisions.ts';
import { doctor } from './doctor.ts';
import { convert, validate } from './graphs.ts';
import { init } from './init.ts';
import { list, show, status, steps } from './inspect.ts';
import { logs } from './logs.ts';
import { resume, run } from './running.ts';
import { gc, stateCheck } from './upkeep.ts';

/** Everything that a user can do. */
export const operations = {
  init,
  run,
  resume,
  status,
  steps,
  show,
  logs,
  diff,
  wait,
  cancel,
  approve,
  reject,
  answer,
  signal,
  reconcile,
  boardRead,
  boardWrite,
  boardUpdate,
  boardSummary,
  list,
  validate,
  convert,
  doctor,
  gc,
  stateCheck,
};

export type Operations = typeof operations;
export type OperationName = keyof Operations;
export type ResultOf<Name extends OperationName> = Awaited<ReturnType<Operations[Name]['handle']>>;
