import { useParams } from 'wouter';
import { Overview } from './overview.tsx';
import { PackagePage } from './package.tsx';
import { Publish } from './publish.tsx';

export default function Library() {
  const { section } = useParams<{ section?: string }>();
  return section === 'package' ? <PackagePage /> : section === 'publish' ? <Publish /> : <Overview />;
}
