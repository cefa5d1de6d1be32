import { Code } from '../../components/content.tsx';
import { Card } from '../../components/page.tsx';
import { useQueryParam } from '../../components/query-param.ts';
import { addressOf, Files, type Info } from './parts.tsx';

export function Source({ info: { name, workflow, files, texts } }: { info: Info }) {
  const [version] = useQueryParam('version');
  const current = useQueryParam('file')[0] || workflow;
  const text = texts.find(({ path }) => path === current)?.text;
  return (
    <div className="package-columns">
      <Card title={current}>
        {text === undefined ? (
          <p className="muted">It is no text, or too large to show here.</p>
        ) : (
          <Code key={current} text={text} />
        )}
      </Card>
      <Files files={files} current={current} hrefOf={(file) => addressOf(name, { version, tab: 'source', file })} />
    </div>
  );
}
