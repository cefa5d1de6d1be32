import { useParams } from 'wouter';
import { Page, Tabs } from '../../components/page.tsx';
import { Routines } from './routines.tsx';
import { Schedules } from './schedules.tsx';
import { Tokens } from './tokens.tsx';

const SECTIONS = [
  { path: 'schedules', label: 'Schedules', view: Schedules },
  { path: 'routines', label: 'Routines', view: Routines },
  { path: 'tokens', label: 'Tokens', view: Tokens },
];

export default function Settings() {
  const { section } = useParams<{ section?: string }>();
  const current = SECTIONS.find(({ path }) => path === section) ?? SECTIONS[0]!;
  const tabs = SECTIONS.map(({ path, label }) => ({
    href: `/settings/${path}`,
    label,
    isCurrent: path === current.path,
  }));
  return (
    <Page title="Settings">
      <Tabs label="Settings" tabs={tabs} />
      <div className="stack settings">
        <current.view />
      </div>
    </Page>
  );
}
