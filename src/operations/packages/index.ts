import { operation } from '../operation.ts';

const registry = {
  type: 'string',
  description: 'The registry (default: `registry` in cairn.config.json, and then what npm is set to).',
} as const;

const CONTENT = {
  workflow: { type: 'string', description: 'A folder, or a workflow by file or name.' },
  name: { type: 'string', description: "The package's name (default: that in package.json, or the workflow's)." },
  version: { type: 'string', description: "Its version (default: that in package.json, the workflow's, or 0.1.0)." },
  description: { type: 'string', description: 'What it does, in a line.' },
  keyword: { type: 'array', items: { type: 'string' }, description: 'A word to find it by. Repeat it for several.' },
  changelog: { type: 'string', description: 'What is new in this version.' },
} as const;

const SPEC = { type: 'string', description: 'NAME, NAME@VERSION, a git URL or a tarball.' } as const;

const making = () => import('./making.ts');
const taking = () => import('./taking.ts');
const browsing = () => import('./browsing.ts');

export const packageOperations = {
  pack: operation({
    summary: 'Make a tarball of a workflow, with its prompts, skills and hashes.',
    fields: { ...CONTENT, output: { type: 'string', description: 'The file to write (default: NAME-VERSION.tgz).' } },
    positional: ['workflow'],
    handle: async (input, context) => (await making()).packToFile(input, context),
  }),
  publish: operation({
    summary: 'Pack a workflow and upload it to a registry.',
    needs: 'packages',
    fields: {
      ...CONTENT,
      workflow: { type: 'string', description: 'A folder, a workflow by file or name, or a tarball of `cairn pack`.' },
      text: { type: 'string', description: 'In its place, the text of a workflow in YAML, JSON or Markdown.' },
      registry,
      tag: { type: 'string', description: 'The tag that is to point to this version (default latest).' },
      public: { type: 'boolean', description: 'Let everyone read it.' },
      otp: { type: 'string', description: 'A one-time password, if the registry asks for one.' },
      dryRun: { type: 'boolean', description: 'Show the files and the destination, and upload nothing.' },
      hash: { type: 'string', description: 'Upload only if the content has this hash, which a dry run showed.' },
    },
    positional: ['workflow'],
    handle: async (input, context) => (await making()).publish(input, context),
  }),
  pull: operation({
    summary: 'Install a workflow package, or with no name all that the lock file has. None of it runs.',
    needs: 'packages',
    fields: {
      spec: SPEC,
      registry,
      hash: { type: 'string', description: 'Install only if the content has this hash, which `cairn info` showed.' },
      restore: {
        type: 'boolean',
        description: 'Only put its files back, for older runs. The lock file stays as it is.',
      },
    },
    positional: ['spec'],
    handle: async (input, context) => (await taking()).pull(input, context),
  }),
  update: operation({
    summary: 'Pull the newest version of a package, or of all. Runs keep the version that they began with.',
    needs: 'packages',
    fields: { name: { type: 'string', description: 'The package (default: all).' } },
    positional: ['name'],
    handle: async (input, context) => (await taking()).update(input, context),
  }),
  remove: operation({
    summary: 'Take a package out of the project.',
    needs: 'packages',
    fields: { name: { type: 'string', description: 'The package.' } },
    positional: ['name'],
    required: ['name'],
    handle: async (input, context) => (await taking()).remove(input, context),
  }),
  packages: operation({
    summary: 'List the packages of the lock file, and whether each is installed and whole.',
    needs: 'read',
    fields: {},
    handle: async (_input, context) => (await browsing()).listPackages(context),
  }),
  search: operation({
    summary: 'Find workflow packages in a registry.',
    needs: 'packages',
    fields: {
      query: { type: 'string', description: 'Words of the name, description or keywords (default: all).' },
      registry,
    },
    positional: ['query'],
    handle: async (input, context) => (await browsing()).searchPackages(input, context),
  }),
  info: operation({
    summary: 'Show what a package holds and asks for, and its versions, without installing it.',
    needs: 'read',
    fields: {
      spec: SPEC,
      registry,
      installed: { type: 'boolean', description: "Show the project's copy, and ask no registry." },
      texts: { type: 'boolean', description: 'Also show the text of its files, up to 4 MB.' },
    },
    positional: ['spec'],
    required: ['spec'],
    handle: async (input, context) => (await browsing()).info(input, context),
  }),
  authLogin: operation({
    summary: 'Log in to a registry. npm asks, and keeps the token.',
    fields: { registry, create: { type: 'boolean', description: 'Make the account too.' } },
    handle: async (input, context) => (await import('./auth.ts')).login(input, context),
  }),
  authWhoami: operation({
    summary: 'Say who you are to a registry.',
    needs: 'packages',
    fields: { registry },
    handle: async (input, context) => (await import('./auth.ts')).whoami(input, context),
  }),
  authLogout: operation({
    summary: 'End your login to a registry.',
    fields: { registry },
    handle: async (input, context) => (await import('./auth.ts')).logout(input, context),
  }),
};
