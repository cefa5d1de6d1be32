import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { OwnFolder } from '../process/sandbox/layout.ts';
import { homeOf, inHome } from '../process/sandbox/paths.ts';
import type { Environment } from './agent.ts';

/** What an agent CLI needs of the user's home and environment in order to work inside a sandbox. */
interface Home {
  folders: (Omit<OwnFolder, 'kept'> & { sessions?: string[] })[];
  reads?: string[];
  /** What only makes it start faster. It is shown, read-only, where the profile may read everything. */
  caches?: string[];
  /** It is told to keep its sessions in the run's folder. */
  writesState?: boolean;
}

/** The variables that configure the CLIs and their providers. Secrets among them pass only by name. */
export const AGENT_VARIABLES =
  /^(ANTHROPIC|CLAUDE|DISABLE|CODEX|OPENAI|COPILOT|WF_COPILOT|OPENCODE|PI|GEMINI|GOOGLE|CLOUD_ML|AWS|AZURE|npm_config)_/;

const EVERYTHING = /^/;

export const HOMES: Record<string, (env: Environment) => Home> = {
  claude: (env) => ({
    folders: [
      {
        dir: env.CLAUDE_CONFIG_DIR ?? inHome('.claude', env),
        login: '.credentials.json',
        sessions: ['projects'],
        fresh:
          /^(backups|cache|debug|file-history|history\.jsonl|ide|paste-cache|plans|session-env|sessions|shell-snapshots|statsig|tasks|telemetry|todos)$|daemon|\.(lock|sock)$/,
      },
    ],
    reads: [inHome('.claude.json', env)],
  }),
  codex: (env) => ({
    folders: [
      {
        dir: env.CODEX_HOME ?? inHome('.codex', env),
        login: 'auth.json',
        sessions: ['sessions'],
        fresh:
          /^(\.?tmp|log|cache|shell_snapshots|archived_sessions|installation_id|models_cache\.json)$|\.(jsonl|sqlite.*|sock)$|locks?$|^(app-server|ipc)/,
      },
    ],
  }),
  copilot: (env) => ({
    folders: [
      {
        dir: env.COPILOT_HOME ?? inHome('.copilot', env),
        sessions: ['session-state'],
        fresh: /^(logs|ide)$|history|\.db(-\w+)?$|\.lock$/,
      },
      { dir: inHome('.cache/copilot', env), fresh: /^(?!pkg$)/ },
    ],
  }),
  opencode: (env) => ({
    folders: [
      { dir: inHome('.config/opencode', env) },
      { dir: inHome('.local/share/opencode', env), login: 'auth.json', sessions: ['.'], fresh: EVERYTHING },
      { dir: inHome('.local/state/opencode', env), fresh: /^(?!model\.json$)/ },
      { dir: inHome('.cache/opencode', env) },
    ],
    reads: [inHome('.claude/skills', env), env.OPENCODE_CONFIG ?? []].flat(),
  }),
  pi: (env) => ({
    folders: [
      {
        dir: env.PI_CODING_AGENT_DIR ?? inHome('.pi/agent', env),
        login: 'auth.json',
        fresh: /^sessions$|\.(lock|log)$/,
      },
    ],
    caches: [compileCache(env)],
    writesState: true,
  }),
  gemini: (env) => ({
    folders: [
      {
        dir: join(env.GEMINI_CLI_HOME ?? homeOf(env), '.gemini'),
        login: 'oauth_creds.json',
        sessions: ['tmp', 'history'],
        fresh: /^projects\.json/,
      },
    ],
  }),
};

/** Where Node keeps the compiled code of a CLI that the user has run. A sandbox's own /tmp starts without it. */
export function compileCache(env: Environment): string {
  return env.NODE_COMPILE_CACHE ?? join(env.TMPDIR ?? '/tmp', 'node-compile-cache');
}

/** The files behind the credentials of a cloud provider, for an agent that is set to use one. */
export function providerFiles(credentials: string[], env: Environment): string[] {
  const aws = [inHome('.aws', env), env.AWS_SHARED_CREDENTIALS_FILE, env.AWS_WEB_IDENTITY_TOKEN_FILE];
  const google =
    env.GOOGLE_APPLICATION_CREDENTIALS ?? inHome('.config/gcloud/application_default_credentials.json', env);
  return [
    ...(credentials.includes('AWS_ACCESS_KEY_ID') ? aws : []),
    ...(credentials.includes('GOOGLE_APPLICATION_CREDENTIALS') ? [google] : []),
  ].filter((path): path is string => path !== undefined && existsSync(path));
}
