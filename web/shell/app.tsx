import { Compass, Unplug } from 'lucide-react';
import { Suspense, useEffect, useRef } from 'react';
import { Link, Redirect, Route, Switch, useLocation } from 'wouter';
import { isConnected, token } from '../api/client.ts';
import { useResource } from '../api/hooks.ts';
import { Page } from '../components/page.tsx';
import { Empty, Loading } from '../components/states.tsx';
import { routes } from '../routes.ts';
import { Boundary } from './boundary.tsx';
import { Nav } from './nav.tsx';
import { SignIn } from './sign-in.tsx';

export function App() {
  const signedIn = token.use();
  return signedIn ? <Dashboard key={signedIn} /> : <SignIn />;
}

function Dashboard() {
  const [location] = useLocation();
  const main = useRef<HTMLElement>(null);
  useEffect(() => void main.current!.scrollTo(0, 0), [location]);
  return (
    <div className="app">
      <a className="skip button" href="#main">
        Skip to the content
      </a>
      <Nav />
      <main ref={main} id="main" tabIndex={-1}>
        {!isConnected.use() && <Reconnecting />}
        <Boundary resetOn={location}>
          <Suspense fallback={<Loading />}>
            <Switch>
              {routes.map(({ path, view: View }) => (
                <Route key={path} path={path}>
                  <View />
                </Route>
              ))}
              <Route path="/">
                <Redirect to="/runs" replace />
              </Route>
              <Page title="Not found">
                <Empty icon={Compass} title="Nothing has this address">
                  <Link href="/runs">Go to the runs</Link>
                </Empty>
              </Page>
            </Switch>
          </Suspense>
        </Boundary>
      </main>
    </div>
  );
}

function Reconnecting() {
  useResource('/health', { everyMs: 1000 });
  return (
    <div className="reconnecting tone-warn" role="status">
      <Unplug /> The connection is lost, so this may be out of date. Trying again…
    </div>
  );
}
