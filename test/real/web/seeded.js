import { newPage } from './browser.js';

/** The dashboard of a harness. Its server is in this process, and so can continue the harness's workflows. */
export async function openOn({ sdk }) {
  const { url, token } = await sdk.serve({ port: 0 });
  const page = await newPage();
  return { page, url, visit: (path, as = token) => page.goto(`${url}/ui${path}#token=${as}`) };
}
