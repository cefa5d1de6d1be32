import { basename, dirname, join, resolve } from 'node:path';
import type { Project } from '../../core/project.ts';
import { findWorkflow } from '../../formats/catalog.ts';
import { readJson } from '../../formats/json.ts';
import { lockedEntries } from '../../formats/package/lock.ts';
import { verifyInstalled } from '../../formats/package/verify.ts';
import { findSkill, hashFolder } from '../../steps/agent/skills.ts';
import { filesOfSkill } from '../../workspace/skill-files.ts';
import { type Contract, isGuidance, readContract } from '../../steps/skill/contract.ts';
import { unmetNeeds } from '../../steps/skill/needs.ts';
import { packageDirOf } from '../../workspace/shipped.ts';
import { isFile, readText } from '../../workspace/text-file.ts';
import { descriptionOf } from './sources.ts';

export function inspectSkill({ name, workflow }: { name: string; workflow?: string }, project: Project) {
  const { root, cwd } = project;
  const packages = () => Object.values(lockedEntries(root)).map((entry) => resolve(root, entry));
  const beside = workflow
    ? [findWorkflow(workflow, project)]
    : [...[cwd, root, join(root, 'workflows')].map((dir) => join(dir, 'any')), ...packages()];
  const dir = findSkill(project, beside, name);
  const installed = packageDirOf(join(dir, 'SKILL.md'));
  const owner = installed === undefined ? undefined : verifyInstalled(installed);
  const contract = readContract(dir);
  const { input = null, output = null, effect = null, completion = null, needs = null } = contract;
  return {
    name: basename(dir),
    description: descriptionOf(readText(join(dir, 'SKILL.md'))),
    dir,
    package: owner ? `${owner.name}@${owner.version}` : null,
    hash: hashFolder(dir),
    upstream: contract.upstream ?? declaredUpstream(dir, installed ?? dirname(dirname(dir))),
    /** Guidance can be one of any agent step's `skills`. An action is a step of its own. */
    kind: isGuidance(contract) ? 'guidance' : 'action',
    effect,
    input,
    output,
    completion,
    recovery: contract.recovery ?? (effect === 'external' ? 'reconcile' : isGuidance(contract) ? null : 'stop'),
    needs,
    unmet: unmetNeeds(contract, project),
    files: filesOfSkill(dir).sort(),
  };
}

function declaredUpstream(skill: string, packageDir: string): NonNullable<Contract['upstream']> | null {
  const file = join(packageDir, 'package.json');
  return (isFile(file) && Object(readJson(file)).cairn?.skills?.[basename(skill)]?.upstream) || null;
}
