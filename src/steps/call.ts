import { CairnError } from '../core/errors.ts';
import { isWorkflow, type Workflow } from '../core/workflow.ts';
import { Branch } from '../engine/branch.ts';
import { checkInput, invoke } from '../engine/invoke.ts';
import { expect } from '../engine/options.ts';

const MAX_DEPTH = 32;

/** Runs another workflow as a child: a scope of this run, under the same limits and in the same journal. */
export function call<Input, Output>(
  child: Workflow<Input, Output>,
  ...input: {} extends Input ? [Input?] : [Input]
): Promise<Output>;
export async function call(child: Workflow, input?: unknown): Promise<unknown> {
  const branch = Branch.current('call()');
  expect(
    isWorkflow(child),
    'The first argument of call()',
    'a workflow',
    child,
    'Import it from its file and pass that.',
  );
  const { name } = child.meta;
  const { scope, children, childFiles = [] } = branch.setting;
  if (children.length >= MAX_DEPTH) {
    throw new CairnError('TOO_DEEP', `Child runs are nested more than ${MAX_DEPTH} deep, at ${name}.`, {
      hint: 'Give the recursion a way to end.',
    });
  }
  const childScope = scope.child(scope.nextKey(branch.pass.fingerprint(['call', name, input])));
  const setting = { scope: childScope, children: [...children, name], childFiles: [child.definedIn, ...childFiles] };
  return branch.fork(setting, async () => invoke(child, await checkInput(child, input)));
}
