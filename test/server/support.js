import { onTestFinished } from 'vitest';
import { openCairn } from '../../src/sdk.ts';
import { createProject, until } from '../support/project.js';

export const GATED = `name: gated
steps:
  - id: hello
    run: printf 'one\\ntwo\\nthree\\n'
  - id: review
    approve: Ship it?
`;

/** Gives `api(path, body, options)`, which POSTs if there is a body, and gives the response with its `json`. */
export function clientOf({ url, token: own }) {
  return async (path, body, { token = own, headers } = {}) => {
    const response = await fetch(url + path, {
      method: body === undefined ? 'GET' : 'POST',
      headers: { ...(token && { Authorization: `Bearer ${token}` }), ...headers },
      body: typeof body === 'object' ? JSON.stringify(body) : body,
    });
    const text = await response.text();
    const isJson = response.headers.get('content-type')?.includes('json');
    return { status: response.status, headers: response.headers, text, json: isJson ? JSON.parse(text) : undefined };
  };
}

/** A project, with its server in this process. */
export async function served(files) {
  const project = createProject(files);
  const cairn = await openCairn({ cwd: project.dir, env: project.env });
  onTestFinished(() => cairn.close());
  const address = await cairn.serve({ port: 0 });
  return { project, cairn, ...address, api: clientOf(address) };
}

/** Waits for the line in which a process gives its address and token. */
export async function addressOf(child) {
  const [, url, token] = await until(() =>
    /(http:\S+) \(token (\S+)\)\n/.exec(child.output.stdout + child.output.stderr),
  );
  return { url, token, api: clientOf({ url, token }) };
}

export function eventsIn(text) {
  return [...text.matchAll(/^event: (.+)\nid: (\d+)\ndata: (.+)\n\n/gm)].map(([, , , data]) => JSON.parse(data));
}
