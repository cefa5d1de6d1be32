import { relative } from 'node:path';
import { indent, paragraphs, plural } from '../../core/text.ts';
import type { ResultOf } from '../../operations/index.ts';
import type { packageOperations } from '../../operations/packages/index.ts';
import type { Commands } from '../commands.ts';
import { describeDestination, describeFiles, describePackage } from '../package-text.ts';
import { fields, table } from '../table.ts';
import { type Paint, printable } from '../terminal.ts';

const VERSIONS_SHOWN = 10;

export const packageCommands: Commands<keyof typeof packageOperations> = {
  pack: {
    examples: ['pack ./review --output review.tgz', 'pack workflows/triage.yaml --name @team/triage --version 1.0.0'],
    render: (packed, paint) =>
      `${describePackage(packed, paint)}\n\n${describeFiles(packed, paint)}\n\n${printable(`Wrote ${relative('.', packed.file)}.`)}`,
  },
  publish: {
    examples: [
      'publish ./review --registry http://localhost:4873',
      "publish triage --version 1.1.0 --changelog 'Labels duplicates' --dry-run",
    ],
    flags: { yes: { type: 'boolean', description: 'At a terminal too, upload without asking.' } },
    through: () => import('../publishing.ts').then(({ showFirst }) => showFirst),
    render: (result, paint) =>
      result.published
        ? printable(`Published ${result.name}@${result.version} to ${result.registry}.`)
        : `${describeDestination(result, paint)}\n\nNothing was uploaded.`,
  },
  pull: {
    examples: [
      'pull @team/review',
      'pull https://git.example.com/team/review.git#v1.2.0',
      'pull ./review-1.2.0.tgz',
      'pull',
    ],
    render: describePulled,
  },
  update: { examples: ['update', 'update @team/review'], render: describePulled },
  remove: {
    examples: ['remove @team/review'],
    render: ({ name, kept }) =>
      `Removed ${name}.${kept.length > 0 ? ` The files of ${kept.join(', ')} stay, since runs began with them. After \`cairn gc\`, remove it again.` : ''}`,
  },
  packages: {
    examples: ['packages'],
    render(packages, paint) {
      const rows = packages.map(({ name, version, status, from }) => ({ name, version, status, from }));
      return table(rows, paint) || 'No packages. `cairn search` finds some, and `cairn pull` installs one.';
    },
    remark: (packages) =>
      packages.some(({ status }) => status !== 'installed') ? '`cairn pull` restores them.' : undefined,
  },
  search: {
    examples: ['search review', 'search --registry http://localhost:4873'],
    render(found, paint) {
      const rows = found.map(({ name, version, installed, description }) => ({
        name,
        version,
        installed: installed ?? '',
        description: description ?? '',
      }));
      return table(rows, paint) || 'No workflow package matches.';
    },
  },
  info: {
    examples: ['info @team/review', 'info ./review-1.2.0.tgz --texts', 'info @team/review --installed'],
    render(info, paint) {
      const { registry, installed, weeklyDownloads } = info;
      const versions = info.versions
        .slice(0, VERSIONS_SHOWN)
        .map(({ version, tags }) => version + (tags.length > 0 ? ` (${tags.join(', ')})` : ''));
      const more = fields(
        { installed, registry, versions: versions.join(', ') || null, 'downloads last week': weeklyDownloads },
        paint,
      );
      const texts = info.texts.map(
        ({ path, text }) => `${paint('bold', printable(`${path}:`))}\n${printable(indent(text))}`,
      );
      return paragraphs(`${describePackage(info, paint)}\n${more}`.trimEnd(), describeFiles(info, paint), ...texts);
    },
  },
  authLogin: {
    words: 'auth login',
    examples: ['auth login --registry http://localhost:4873', 'auth login --create'],
    render: ({ user, registry }) => printable(`Logged in to ${registry} as ${user}.`),
  },
  authWhoami: { words: 'auth whoami', examples: ['auth whoami'], render: ({ user }) => printable(user) },
  authLogout: {
    words: 'auth logout',
    examples: ['auth logout'],
    render: ({ registry }) => printable(`Logged out of ${registry}.`),
  },
};

function describePulled(results: ResultOf<'pull'>, paint: Paint): string {
  const texts = results.map(({ name, version, previous, status, shadowedBy, package: view }) => {
    const spec = `${name}@${version}`;
    const outcome = {
      installed: `Installed ${spec}, ${plural(view?.files.length ?? 0, 'file')}. None of it has run. Start it with \`cairn run ${name}\`.`,
      updated: `Updated ${name} from ${previous} to ${version}. Runs that have begun keep their version.`,
      restored: `Restored ${spec}.`,
      unchanged: `${spec} is unchanged.`,
    }[status];
    const warning = shadowedBy && `${relative('.', shadowedBy)} has that name too, and runs in its place. Rename it.`;
    const isNews = view && (status === 'installed' || status === 'updated');
    return [isNews && `${describePackage(view, paint)}\n`, outcome, warning && printable(warning)]
      .filter(Boolean)
      .join('\n');
  });
  return texts.join('\n') || 'The project has no packages. `cairn pull NAME` installs one.';
}
