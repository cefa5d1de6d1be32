import type { Server, ServerContext, ToolAnnotations } from '@modelcontextprotocol/server';
import { CairnError } from '../core/errors.ts';
import type { Remote, Store } from '../operations/context.ts';
import { type OperationName, operations, type ResultOf } from '../operations/index.ts';
import { execute, type Field, type Operation } from '../operations/operation.ts';
import { executeApart } from './apart.ts';

type Input = Record<string, unknown>;

/** An agent never has the right to approve. */
const AGENT: Remote = { rights: ['read', 'run'] };

export interface Tool extends Pick<Operation, 'fields' | 'required'> {
  description: string;
  annotations: ToolAnnotations;
  call(input: Input, call: Call): Promise<unknown>;
}

export interface Call {
  store: Store;
  server: Server;
  request: ServerContext['mcpReq'];
}

interface Projection<Result> {
  /** Follows the operation's summary: what an agent must know in order to use it well. */
  guide: string;
  /** The operation's fields that an agent may give. A field that is added later stays closed until it is named here. */
  offers: string[];
  defaults?: Input;
  /** It loads a workflow with this input, and so gets a process of its own. */
  loadsCode?(input: Input): boolean;
  destructive?: boolean;
  /** Whole numbers that only `present` reads. */
  paging?: Record<string, Field>;
  present?(result: Result, paging: Record<string, number | undefined>): unknown;
}

/** An operation as a tool. */
export function toolOf<Name extends OperationName>(name: Name, projection: Projection<ResultOf<Name>>): Tool {
  const { guide, offers, defaults, loadsCode, destructive = false, paging = {}, present } = projection;
  const definition: Operation = operations[name];
  const fields = { ...Object.fromEntries(offers.map((field) => [field, definition.fields[field]!])), ...paging };
  return {
    description: `${definition.summary} ${guide}`,
    fields,
    required: definition.required,
    annotations: { readOnlyHint: definition.needs === 'read', destructiveHint: destructive },
    async call(given, { store, request: { signal } }) {
      refuseWithheld(name, given, definition, fields);
      await execute(name, { ...definition, fields, handle: async () => {} }, given, { store });
      const input = {
        ...defaults,
        ...Object.fromEntries(Object.entries(given).filter(([field]) => !(field in paging))),
      };
      const result = await (loadsCode?.(input)
        ? executeApart({ name, input, remote: AGENT }, store, signal)
        : execute(name, definition, input, { store, signal, remote: AGENT }));
      return present ? present(result as ResultOf<Name>, given as Record<string, number>) : result;
    },
  };
}

function refuseWithheld(name: string, given: Input, definition: Operation, offered: Input): void {
  const withheld = Object.keys(given).find((field) => Object.hasOwn(definition.fields, field) && !(field in offered));
  if (withheld === undefined) return;
  throw new CairnError('FORBIDDEN', `${name}: an agent cannot give "${withheld}".`, {
    hint: 'Leave it out. Gates, caps and sandboxes are for the person to set, and the tool ask_person puts a wait to them.',
  });
}
