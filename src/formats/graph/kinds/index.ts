import { agent } from './agent.ts';
import { block } from './block.ts';
import { boardRead, boardUpdate, boardWait, boardWrite } from './board.ts';
import { byHand } from './by-hand.ts';
import { call } from './call.ts';
import { readFile, writeFile } from './files.ts';
import { land } from './land.ts';
import { PATTERN_KINDS } from './patterns.ts';
import { program } from './program.ts';
import { run } from './run.ts';
import { searchCode } from './search-code.ts';
import { searchWeb } from './search-web.ts';
import { skill } from './skill.ts';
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
  skill,
  steps: block,
  land,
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
  byHand,
  readFile,
  writeFile,
  searchCode,
  searchWeb,
  ...PATTERN_KINDS,
};

export type KindName = keyof typeof KINDS;

export const KIND_NAMES = Object.keys(KINDS) as KindName[];
