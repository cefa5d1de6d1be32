import { z } from 'zod';
import type { McpServer } from '../../../agents/agent.ts';
import type { Path } from '../../../core/schema/values.ts';
import { didYouMean } from '../../../core/suggest.ts';
import { callTool } from '../../../steps/mcp-tool.ts';
import { ATTEMPTS, map, mcpServer, text } from '../fields.ts';
import { kind, type Preparation } from '../kind.ts';

export const tool = kind({
  fields: {
    tool: text.describe('The name of a tool of an MCP server.'),
    server: z.union([text, mcpServer]).describe("A name from the file's `mcp`, or a server."),
    args: z.union([text, map]).optional().describe("The tool's arguments."),
    ...ATTEMPTS,
  },
  gives: ['text', 'content'],
  prepare: ({ server }, context) =>
    typeof server === 'string' ? { server: serverNamed(server, ['server'], context) } : {},
  async run({ tool: name, server, args = {}, ...options }, { label }) {
    const { structured, ...more } = await callTool(server as McpServer, name, args as Record<string, unknown>, {
      ...options,
      label,
    });
    return { output: structured ?? more.text, more };
  },
});

export function serverNamed(name: string, path: Path, { graph: { mcp = {} }, report }: Preparation): McpServer {
  if (Object.hasOwn(mcp, name)) return mcp[name]!;
  report(
    path,
    `There is no server "${name}". ${didYouMean(name, Object.keys(mcp))}Declare it under the file's \`mcp\`.`,
  );
  return { command: name };
}
