import type { Enforcement, Profile } from '../core/sandbox.ts';
import { loadProfile } from '../executors/profile-file.ts';
import { BUILT_INS } from '../process/sandbox/profile.ts';
import { operation } from './operation.ts';

const PROFILE_FIELD = { type: 'string', description: 'A built-in profile, or the path of a profile file.' } as const;

const DESCRIPTIONS = {
  'workspace-write':
    "Reads all but credentials, writes the workspace, runs commands, uses the network. An agent CLI's default.",
  readonly: 'Reads all but credentials, and writes nothing. Its tools have no network.',
  'locked-down': 'Gets its prompt and nothing else.',
  none: 'Has your own access. The default of exec, command: and acp:.',
};

/** What a profile comes to on this machine for one agent, or for `exec`. */
export interface Holding {
  subject: string;
  enforcement?: Enforcement;
  /** Why it is refused, or gets less than the profile allows, and the fix. */
  refused?: string;
  shortfall?: string;
}

export const sandboxList = operation({
  summary: 'List, show and validate sandbox profiles.',
  needs: 'read',
  fields: {},
  handle: async () =>
    Object.entries(DESCRIPTIONS).map(([name, description]) => ({
      name,
      description,
      profile: BUILT_INS[name as keyof typeof BUILT_INS] ?? null,
    })),
});

export const sandboxShow = operation({
  summary: 'Show what a profile allows, and what enforces each limit on this machine.',
  needs: 'read',
  fields: {
    profile: PROFILE_FIELD,
    agent: { type: 'string', description: 'Show this agent alone.' },
  },
  positional: ['profile'],
  required: ['profile'],
  async handle({ profile: reference, agent }, { store }): Promise<{ profile: Profile | null; holdings: Holding[] }> {
    const { profile } = loadProfile(reference, [store.cwd, store.root]);
    if (!profile) return { profile: null, holdings: [] };
    const { holdingsOf } = await import('./checks/sandbox.ts');
    return { profile, holdings: await holdingsOf(profile, await store.project(), agent) };
  },
});

export const sandboxValidate = operation({
  summary: 'Check a profile file.',
  needs: 'read',
  fields: { profile: PROFILE_FIELD },
  positional: ['profile'],
  required: ['profile'],
  handle: async ({ profile }, { store }) => ({
    profile: loadProfile(profile, [store.cwd, store.root]).profile ?? null,
  }),
});
