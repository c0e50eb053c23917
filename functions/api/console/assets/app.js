// Signs in, and shows the page that the address names.
import { get } from './api.js';
import { fill } from './dom.js';
import { stopAll } from './live.js';
import { signInPage } from './pages/signin.js';
import { empty, failure } from './parts/blocks.js';
import { shell } from './parts/shell.js';
import { here } from './router.js';
import { allowed, sections } from './sections.js';
import { can, session } from './session.js';

const app = document.getElementById('app');
let visits = 0;

async function signIn(key) {
  if (!/^[!-~]+$/.test(key)) throw new Error('That is not a key. A key starts with sk_ and has no spaces.');
  const me = await get('me', {}, { key });
  Object.assign(session, { key, me, tenant: me.tenant ? { ...me, id: me.tenant } : null });
  show();
}

function leave() {
  stopAll();
  for (const dialog of document.querySelectorAll('dialog')) dialog.close();
  return ++visits;
}

function askForKey(why) {
  leave();
  document.title = 'Sign in · Sluice';
  fill(app, signInPage(signIn, why)).querySelector('input').focus();
}

async function stepInto(tenant) {
  if (!tenant) return null;
  return tenant === session.tenant?.id ? session.tenant : { ...(await get('status', {}, { tenant })), id: tenant };
}

async function show() {
  const visit = leave();
  const { section: name, id, query } = here();
  const section = sections.find((s) => s.name === (name || (can('operator') ? 'tenants' : 'overview')));
  let content;
  try {
    const tenant = can('operator') ? await stepInto(query.tenant) : session.tenant;
    const module = section && (id ? section.detail : section.name);
    const page = module && (await import(`./pages/${module}.js`));
    if (visit !== visits) return;
    session.tenant = tenant;
    if (!page) content = empty('No such page', 'Choose one from the menu.');
    else if (!allowed(section)) content = empty('This key cannot open this page', `It is for ${section.sandbox ? 'a sandbox’s' : 'a tenant’s'} key with one of these roles: ${section.roles.join(', ')}.`);
    else content = page.default({ id, query });
  } catch (error) {
    if (visit !== visits) return;
    if (error.status === undefined) reportError(error);
    content = failure(error, false, show);
  }
  const keptFocus = document.activeElement.closest('.filters, .segments') && document.activeElement.dataset.key;
  document.title = [section?.title, session.tenant?.name || session.tenant?.id, 'Sluice'].filter(Boolean).join(' · ');
  fill(app, shell(section, content));
  scrollTo(0, 0);
  ([...app.querySelectorAll('[data-key]')].find((e) => e.dataset.key === keptFocus) ?? app.querySelector('main')).focus({ preventScroll: true });
}

async function open() {
  const linked = new URLSearchParams(location.hash.slice(1)).get('key');
  if (linked) {
    history.replaceState(null, '', '#/');
    session.key = session.me = session.tenant = null;
  }
  const key = linked ?? session.key;
  if (session.me) await show();
  else if (key) await signIn(key).catch((error) => askForKey(error.message));
  else askForKey();
}

addEventListener('hashchange', open);
addEventListener('signedout', (event) => askForKey(event.detail));
open();
