import { parse } from 'node:path';
import { CairnError } from '../core/errors.ts';
import type { RunOptions } from '../core/events.ts';
import type { Workflow } from '../core/workflow.ts';
import { Branch } from '../engine/branch.ts';
import { restoreSecrets } from './stored-source.ts';

/** A script has no function that returns: it is over when Node has nothing left to do, or when it exits. */
export function plainScript(file: string, begin: (options: RunOptions) => unknown): Workflow {
  return {
    meta: { name: parse(file).name },
    definedIn: file,
    async run() {
      const branch = Branch.current('A script');
      const { pass } = branch;
      const { argv = [], argvSecrets } = pass.history.options;
      Branch.setAmbient(branch);
      const over = new Promise((resolve) => process.once('beforeExit', resolve));
      process.prependOnceListener('exit', (code) => {
        // Leaving while agents still work is no success.
        if (code !== 0)
          pass.end({ status: 'failed', error: exited(code).toJSON(), retry: branch.stepsToRetry(undefined) });
        else if (pass.tasks.size === 0) pass.end({ status: 'succeeded' });
      });
      await begin({ argv: restoreSecrets(JSON.stringify(argv), argvSecrets, pass.secrets) as string[] });
      await over;
      if (process.exitCode) throw exited(process.exitCode);
    },
  };
}

function exited(code: number | string): CairnError {
  return new CairnError('WORKFLOW_FAILED', `The script exited with code ${code}.`);
}
