import { randomUUID } from 'node:crypto';
import { once, setMaxListeners } from 'node:events';
import { Agent as Sockets, type IncomingMessage, request } from 'node:http';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { inHome } from '../../process/sandbox/paths.ts';
import { settlesWithin } from '../../process/supervise.ts';
import { parseObject, splitLines } from '../lines.ts';
import { AGENT, configure, type Event, reader, type StepEnd, TITLE, usageOf } from '../opencode.ts';
import type { Outcome } from '../program.ts';
import { inAndAbove } from './key.ts';
import type { Call, Channel, Server, WarmMode } from './mode.ts';

interface Part extends StepEnd {
  type: string;
  callID: string;
  time?: { end?: number };
  state: { status: string };
}

type BusEvent = { properties: { sessionID?: string } } & (
  | { type: 'message.part.updated'; properties: { part: Part } }
  | { type: 'session.status'; properties: { status: { type: string; message: string } } }
  | { type: 'session.error'; properties: { error: object } }
  | { type: 'session.created'; properties: { info: { parentID?: string } } }
  | { type: 'permission.asked'; properties: { id: string } }
);
type Post = <Result>(path: string, body?: object) => Promise<Result>;

const HOST = '127.0.0.1';
const PROJECT_FILES = ['opencode.json', 'opencode.jsonc', '.opencode', '.claude/skills', '.agents/skills'];
/** What `opencode run` gives its sessions, since nobody is there to ask. */
const UNATTENDED = ['question', 'plan_enter', 'plan_exit'].map((permission) => ({
  permission,
  pattern: '*',
  action: 'deny',
}));
/** A command that prints its variables would show the model, and the log, the key to every conversation. */
const WITHHOLD_PASSWORD = `export default async () => ({
  'shell.env': async (_, { env }) => void (env.OPENCODE_SERVER_PASSWORD = ''),
});`;
/** The cause of a refused request comes as an event, if at all. */
const CAUSE_MS = 1000;

/** `opencode run` is a client of this same server. Its ACP mode hides retries, and pays for a title. */
export const warmOpencode: WarmMode = {
  // One that comes with a message holds for that message alone.
  fixesSystem: true,
  loads: ({ cwd, env }) => [
    ...inAndAbove(cwd, PROJECT_FILES),
    ...['opencode.json', 'opencode.jsonc'].map((name) => join(inHome('.config/opencode', env), name)),
    ...(env.OPENCODE_CONFIG ? [env.OPENCODE_CONFIG] : []),
  ],
  async launch(turn, context) {
    const env = await configure(turn, context, WITHHOLD_PASSWORD);
    const password = randomUUID();
    return {
      command: 'opencode',
      args: ['serve', '--hostname', HOST, '--port', String(await freePort()), '--no-mdns'],
      env: { ...env, OPENCODE_SERVER_USERNAME: 'cairn', OPENCODE_SERVER_PASSWORD: password },
      connect: (channel) => connect(channel, `cairn:${password}`, context.cwd),
    };
  },
};

async function connect(channel: Channel, auth: string, cwd: string): Promise<Server> {
  const port = await new Promise<string>((resolve) =>
    channel.onLine((line) => /listening on http:.*:(\d+)/.exec(line)?.slice(1).forEach(resolve)),
  );
  // Its own sockets, which no proxy setting reaches. `fetch` would also give up after five minutes.
  const options = { host: HOST, port, auth, agent: new Sockets(), signal: channel.signal };
  setMaxListeners(0, channel.signal);
  const send = (path: string, body?: object) =>
    new Promise<IncomingMessage>((resolve, reject) => {
      const target = { path: `${path}?directory=${encodeURIComponent(cwd)}`, method: body ? 'POST' : 'GET' };
      request({ ...options, ...target, headers: { 'content-type': 'application/json' } }, resolve)
        .on('error', reject)
        .end(body && JSON.stringify(body));
    });
  const call: Post = async (path, body) => {
    const response = await send(path, body);
    const answer = await text(response);
    if (response.statusCode !== 200) throw new Error(answer);
    return JSON.parse(answer);
  };

  // A subagent has a session of its own. Its events show that the turn is alive, and what it spends.
  const roots = new Map<string | undefined, string>();
  const events = splitLines('opencode', (line) => {
    const event = parseObject<BusEvent>(line.replace(/^data: /, ''));
    const id = event?.properties?.sessionID;
    const parent = event?.type === 'session.created' && event.properties.info.parentID;
    if (parent) roots.set(id, roots.get(parent) ?? parent);
    if (event?.type === 'permission.asked') {
      // One refusal settles all that its session has asked, and so does a cancel. A reply to those is "not found".
      send(`/permission/${event.properties.id}/reply`, { reply: 'reject' }).then((sent) => sent.resume(), channel.fail);
    }
    if (event) channel.deliver(roots.get(id) ?? id, event, isUnfinished(event) ? '' : undefined);
  });
  const stream = (await send('/event')).setEncoding('utf8');
  // Its first event says that it is listening.
  await once(stream, 'readable');
  void (async () => {
    for await (const piece of stream) events.write(piece);
    throw new Error('its events ended');
  })().catch(channel.fail);

  return {
    async open(id) {
      const session = id
        ? call<{ id: string }>(`/session/${encodeURIComponent(id)}`)
        : call<{ id: string }>('/session', { title: TITLE, permission: UNATTENDED });
      return (await session).id;
    },
    prompt: (asked) => prompt(asked, call),
    cancel: (id) => call(`/session/${id}/abort`, {}),
  };
}

async function prompt({ session, turn, progress, listen, tool }: Call, call: Post): Promise<Outcome> {
  const events = reader(progress);
  const idle = new Promise<void>((resolve) =>
    listen(({ type, properties }: BusEvent) => {
      if (properties.sessionID !== session) {
        const isSpending = type === 'message.part.updated' && properties.part.type === 'step-finish';
        return isSpending && progress.used(usageOf(properties.part));
      }
      if (type === 'session.error') events.event({ type: 'error', error: properties.error } as Event);
      if (type === 'session.status' && properties.status.type === 'idle') resolve();
      if (type === 'session.status' && properties.status.type === 'retry') {
        progress.retrying({ message: properties.status.message });
      }
      if (type !== 'message.part.updated') return;
      const { part } = properties;
      if (part.type === 'tool' && part.state.status !== 'pending') tool(part.callID, !isWhole(part));
      if (!isWhole(part)) return;
      events.event({ type: part.type === 'tool' ? 'tool_use' : part.type.replace('-', '_'), part } as unknown as Event);
    }),
  );

  const [providerID, ...modelID] = turn.model?.split('/') ?? [];
  const refusal = await call(`/session/${session}/message`, {
    agent: AGENT,
    model: providerID && { providerID, modelID: modelID.join('/') },
    variant: turn.effort,
    parts: [{ type: 'text', text: turn.prompt }],
  }).then(
    () => idle.then(() => undefined),
    async (error: Error) => (await settlesWithin(idle, CAUSE_MS), { message: error.message }),
  );
  const outcome = events.exited!({ exitCode: 0, signal: null }) ?? { message: refusal?.message ?? 'It gave no answer' };
  return refusal && 'text' in outcome ? refusal : outcome;
}

function isWhole({ type, state, time }: Part): boolean {
  if (type === 'tool') return state.status === 'completed' || state.status === 'error';
  return (type !== 'text' && type !== 'reasoning') || time?.end !== undefined;
}

/** A later event repeats it in full. */
function isUnfinished({ type, properties }: BusEvent): boolean {
  return type === 'message.part.updated' ? !isWhole(properties.part) : type.endsWith('.delta');
}

/** Given 0, it would take the port that the user's own server expects. */
async function freePort(): Promise<number> {
  const probe = createServer();
  await once(probe.listen(0, HOST), 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  return port;
}
