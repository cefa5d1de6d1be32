import { LogOut, Monitor, Moon, Sun } from 'lucide-react';
import { Link, useLocation } from 'wouter';
import { token } from '../api/client.ts';
import { useSession } from '../api/hooks.ts';
import { storedSignal } from '../api/signal.ts';
import { Button } from '../components/form.tsx';
import { routes } from '../routes.ts';

const theme = storedSignal('cairn.theme');
const applyTheme = () => void (document.documentElement.style.colorScheme = theme.get() ?? '');
theme.subscribe(applyTheme);
applyTheme();

export function Nav() {
  const [location] = useLocation();
  const session = useSession().data;
  return (
    <header className="side">
      <Link href="/runs" className="brand">
        <img src="/ui/assets/icon.svg" alt="" />
        <span>
          <strong>Cairn</strong>
          <small>{session?.project}</small>
        </span>
      </Link>
      <nav aria-label="Main">
        {routes.map(({ path, nav }) => {
          const first = path.split('/')[1];
          return (
            nav && (
              <Link key={path} href={`/${first}`} aria-current={location.split('/')[1] === first ? 'page' : undefined}>
                <nav.icon />
                {nav.label}
                {nav.badge && <nav.badge />}
              </Link>
            )
          );
        })}
      </nav>
      <div className="side-foot">
        <small title={`May ${session?.caller.rights.join(', ')}`}>{session?.caller.name}</small>
        <ThemeButton />
        <Button look="quiet" icon={LogOut} aria-label="Sign out" title="Sign out" onClick={() => token.set(null)} />
      </div>
    </header>
  );
}

function ThemeButton() {
  const chosen = theme.use();
  const [icon, next] = chosen === 'light' ? [Sun, 'dark'] : chosen === 'dark' ? [Moon, null] : [Monitor, 'light'];
  const label = `Theme: ${chosen ?? 'system'}`;
  return <Button look="quiet" icon={icon} aria-label={label} title={label} onClick={() => theme.set(next)} />;
}
