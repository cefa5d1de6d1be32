import type { ResultOf } from '../../../src/operations/index.ts';
import type { Overview } from '../../../src/server/watch.ts';
import { useOperation } from '../../api/hooks.ts';
import { Value } from '../../components/content.tsx';
import { Lines } from '../../components/lines.tsx';
import { Card } from '../../components/page.tsx';
import { Loaded } from '../../components/states.tsx';

export default function Details({ run }: { run: Overview }) {
  const shown = useOperation('show', { subject: run.runId });
  return (
    <Loaded query={shown}>
      {(data) => {
        const { output, input, options } = data as Extract<ResultOf<'show'>, { passes: number }>;
        return (
          <div className="stack">
            {output !== null && (
              <Card title="Output">
                <Value value={output} />
              </Card>
            )}
            {run.log.length > 0 && (
              <Card title="Log">
                <Lines label="Log" lines={run.log} />
              </Card>
            )}
            {input !== null && (
              <Card title="Input">
                <Value value={input} />
              </Card>
            )}
            <Card title="Options">
              <Value value={options} />
            </Card>
          </div>
        );
      }}
    </Loaded>
  );
}
