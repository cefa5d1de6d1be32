import { indent, plural } from '../core/text.ts';
import type { ResultOf } from '../operations/index.ts';
import type { PackageView } from '../packages/view.ts';
import { fields } from './table.ts';
import { type Paint, printable } from './terminal.ts';

const READERS = {
  public: 'everyone',
  private: 'those whom its scope allows',
  registry: 'whoever the registry lets read',
};

export function describePackage(view: PackageView, paint: Paint): string {
  const { name, version, description, changelog, hash, access, skills, evals, dependencies } = view;
  const inLine = (items: string[]) => items.join(', ') || null;
  const inLines = (items: string[]) => items.join('\n') || null;
  const { properties = {}, required = [] } = Object(view.input);
  const details = {
    changes: changelog,
    inputs: inLine(
      Object.keys(properties).map((input) => (required.includes?.(input) ? input : `${input} (optional)`)),
    ),
    code: access.code && 'JavaScript, which runs with your access and can do more than is listed here',
    steps: inLine(access.steps),
    agents: inLine(access.agents),
    sandboxes: inLine(access.sandboxes),
    commands: inLines(access.commands),
    'MCP servers': inLines(access.servers),
    variables: inLine(access.env),
    skills: inLines(skills.map(describeSkill)),
    libraries: inLine(
      dependencies.map((each) => `${each.name}@${each.version}${each.bundled ? '' : " (the project's, not pinned)"}`),
    ),
    "its author's evals": inLines(
      evals.map(
        ({ suite, passed, score, stale }) =>
          `${suite}: ${passed ? 'passed' : 'failed'}, ${Math.round(score * 100)}%${stale ? ', of other content' : ''}`,
      ),
    ),
    hash,
  };
  return `${paint('bold', `${name}@${version}`)}${description ? printable(`: ${description}`) : ''}\n${fields(details, paint)}`;
}

export function describeFiles(
  { files, leftOut = [] }: Pick<PackageView, 'files'> & { leftOut?: string[] },
  paint: Paint,
): string {
  const own = files.filter(({ path }) => !path.startsWith('node_modules/'));
  const lines = own.map(({ path, size }) => `${size.toLocaleString('en').padStart(10)}  ${path}`);
  if (own.length < files.length)
    lines.push(`${' '.repeat(12)}and ${plural(files.length - own.length, 'file')} in node_modules/`);
  const secrets = leftOut.length > 0 ? `\nLeft out as secret: ${leftOut.join(', ')}` : '';
  return `${paint('bold', `${plural(files.length, 'file')}:`)}\n${printable(indent(lines.join('\n')) + secrets)}`;
}

export function describeDestination(plan: ResultOf<'publish'>, paint: Paint): string {
  const { registry, tag, visibility } = plan;
  const destination = fields({ registry, tag, 'readable by': READERS[visibility] }, paint);
  return [describePackage(plan, paint), describeFiles(plan, paint), destination].join('\n\n');
}

function describeSkill({ name, upstream, contract }: PackageView['skills'][number]): string {
  const effect =
    contract?.effect &&
    { read: 'reads', write: 'writes', external: 'acts outside the project, behind a gate' }[contract.effect];
  const needs = contract?.needs?.commands?.join(' and ');
  return [name, effect, needs && `needs ${needs}`, upstream?.repo && `from ${upstream.repo}`]
    .filter(Boolean)
    .join(', ');
}
