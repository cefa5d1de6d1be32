import type { McpServer } from '../agents/agent.ts';
import { isRecord } from '../core/json.ts';
import { Branch } from '../engine/branch.ts';
import type { StepOptions } from '../engine/effect.ts';
import { checkOptions, expect, STEP_OPTIONS } from '../engine/options.ts';
import { perform } from '../engine/perform.ts';
import { withoutSecrets } from '../process/secrets.ts';
import { declareEnv, siteOf, withDefaultTimeout } from './process-options.ts';

export interface ToolResult {
  /** Its blocks of text, joined. */
  text: string;
  content: unknown[];
  /** Its `structuredContent`, if it gave any. */
  structured?: unknown;
}

/** Calls one tool of an MCP server. A result that the server marks as an error is a failure. */
export async function callTool(
  server: McpServer,
  name: string,
  args: Record<string, unknown>,
  options: StepOptions = {},
): Promise<ToolResult> {
  const branch = Branch.current('A tool call');
  const {
    pass,
    setting: { workspace },
  } = branch;
  checkOptions('A tool call', options, STEP_OPTIONS);
  expect(isRecord(args), "A tool's arguments", 'a map', args);
  const own = 'url' in server ? undefined : server.env;
  const declared =
    'url' in server
      ? { ...server, headers: declareEnv(pass, server.headers) }
      : { ...server, env: declareEnv(pass, own) };
  return perform(branch, {
    kind: 'tool',
    identity: { server: declared, name, args },
    title: name,
    request: { tool: name, args },
    options: withDefaultTimeout(pass, options),
    external: true,
    files: { workspace, readOnly: 'url' in server },
    resultSchema: {
      type: 'object',
      default: {},
      properties: { text: { type: 'string', default: '' }, content: { type: 'array', default: [] } },
    },
    isStale: (since, record) => since.files && !record.result!.wrote,
    admit: (task) => pass.slots.acquire(task.signal),
    async run(task) {
      const { runTool } = await import('../executors/mcp.ts');
      // A server is someone else's program, and gets only the secrets that it is given by name.
      const env = { ...withoutSecrets(pass.project.env, []), ...own };
      return runTool(server, { name, arguments: args }, siteOf(task, { silence: Infinity }, workspace.dir, env));
    },
  });
}
