import type { Context } from '../operations/context.ts';
import type { OperationName, ResultOf } from '../operations/index.ts';
import type { Field } from '../operations/operation.ts';
import { boardCommands } from './commands/board.ts';
import { decisionCommands } from './commands/decisions.ts';
import { evalCommands } from './commands/evals.ts';
import { hostCommands } from './commands/host.ts';
import { inspectCommands } from './commands/inspect.ts';
import { packageCommands } from './commands/packages.ts';
import { reportCommands } from './commands/reports.ts';
import { runCommands } from './commands/runs.ts';
import { sandboxCommands } from './commands/sandbox.ts';
import { servingCommands } from './commands/serving.ts';
import { skillCommands } from './commands/skills.ts';
import { teamCommands } from './commands/teams.ts';
import { telemetryCommands } from './commands/telemetry.ts';
import { triggerCommands } from './commands/triggers.ts';
import { upkeepCommands } from './commands/upkeep.ts';
import { workerCommands } from './commands/worker.ts';
import { workflowCommands } from './commands/workflows.ts';
import type { Request } from './program.ts';
import type { Paint } from './terminal.ts';

/** How an operation looks on the command line. */
export interface Command<Result = never> {
  /** If it is not the operation's name. */
  words?: string;
  aliases?: string[];
  examples: string[];
  /** It may drive a run, and so shows progress. */
  drives?: boolean | 'many';
  /** Flags that are no fields of the operation. */
  flags?: Record<string, Field>;
  /** Another way to carry out this input, if it calls for one. */
  through?(input: Request['input']): Promise<Detour> | undefined;
  /** Completes the input when there is no `--json`. */
  forPeople?(input: Record<string, unknown>): Record<string, unknown>;
  /** For stdout. */
  render(result: Result, paint: Paint): string | undefined;
  /** For stderr. */
  remark?(result: Result, paint: Paint): string | undefined;
  exitCode?(result: Result): number;
}

/** `carryOut` is the usual way: it performs the operation and prints the result. Both give the exit code. */
export type Detour = (
  request: Request,
  context: Context,
  carryOut: (input: Request['input'], context: Context) => Promise<number>,
) => Promise<number>;

export type Commands<Names extends OperationName> = { [Name in Names]: Command<ResultOf<Name>> };

export const commands: Commands<OperationName> = {
  ...workflowCommands,
  ...runCommands,
  ...inspectCommands,
  ...decisionCommands,
  ...hostCommands,
  ...sandboxCommands,
  ...servingCommands,
  ...skillCommands,
  ...packageCommands,
  ...teamCommands,
  ...telemetryCommands,
  ...triggerCommands,
  ...boardCommands,
  ...reportCommands,
  ...evalCommands,
  ...upkeepCommands,
  ...workerCommands,
};
