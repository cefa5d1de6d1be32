import { agent } from './agent.ts';
import { boardRead, boardUpdate, boardWait, boardWrite } from './board.ts';
import { call } from './call.ts';
import { program } from './program.ts';
import { run } from './run.ts';
import { tool } from './tool.ts';
import { validate } from './validate.ts';
import { fail, halt, value } from './values.ts';
import { approve, ask, sleep, wait } from './waits.ts';

/** Each by the key that gives a step that kind. */
export const KINDS = {
  agent,
  run,
  approve,
  ask,
  wait,
  sleep,
  call,
  tool,
  boardRead,
  boardWrite,
  boardUpdate,
  boardWait,
  validate,
  value,
  fail,
  halt,
  program,
};

export type KindName = keyof typeof KINDS;

export const KIND_NAMES = Object.keys(KINDS) as KindName[];
