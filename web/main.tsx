import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { Router } from 'wouter';
import { queries } from './api/hooks.ts';
import { signInFromAddress } from './api/sign-in.ts';
import { App } from './shell/app.tsx';

addEventListener('hashchange', signInFromAddress);
await signInFromAddress();

createRoot(document.getElementById('root')!).render(
  <QueryClientProvider client={queries}>
    <Router base="/ui">
      <App />
    </Router>
  </QueryClientProvider>,
);
