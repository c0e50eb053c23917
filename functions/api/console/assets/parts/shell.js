// The frame round every page: menu, search, and who is signed in.
import { h } from '../dom.js';
import { zone } from '../format.js';
import { go, here, href } from '../router.js';
import { allowed, mayOpen, sections } from '../sections.js';
import { session, signOut } from '../session.js';
import { themeButton } from '../theme.js';
import { icon } from './icons.js';

export const brand = () => h('div.brand', h('img', { src: new URL('../mark.svg', import.meta.url), alt: '', width: 26, height: 26 }), 'Sluice');

function menu(title, current, platform) {
  const shown = sections.filter((s) => allowed(s) && !s.under && Boolean(s.platform) === platform);
  return shown.length > 0 && h('div.menu', h('div.menu-title', title), shown.map((s) =>
    h('a', { href: href(s.name, platform ? { tenant: null } : {}), 'aria-current': s.name === (current?.under ?? current?.name) && 'page' }, icon(s.name), s.title)));
}

function search() {
  const input = h('input', {
    id: 'search', type: 'search', maxlength: 140, autocomplete: 'off', value: here().query.q,
    placeholder: 'Transfer id, your reference or the gateway’s', 'aria-label': 'Search transfers',
  });
  const onsubmit = (event) => {
    event.preventDefault();
    go(href('transfers', { q: input.value.trim() }));
  };
  return h('form.search', { role: 'search', onsubmit }, icon('search'), input, h('kbd', { 'aria-hidden': 'true' }, '/'));
}

addEventListener('keydown', (event) => {
  const input = document.getElementById('search');
  if (event.key !== '/' || event.ctrlKey || event.metaKey || !input || event.target.closest('input, textarea, select, dialog')) return;
  event.preventDefault();
  input.focus();
  input.select();
});

export function shell(section, content) {
  const { me, tenant } = session;
  const main = h('main.stack', { tabindex: -1 }, content);
  return h('div.shell',
    h('button.skip', { type: 'button', onclick: () => main.focus() }, 'Skip to the page'),
    h('aside', brand(),
      h('nav', { 'aria-label': 'Pages' }, menu('Platform', section, true), menu(tenant?.name || tenant?.id, section, false)),
      h('div.zone', `Times in ${zone()}`)),
    h('div.sheet',
      h('header.top',
        mayOpen('transfers') && search(),
        h('div.identity',
          tenant && h(`span.mode.${tenant.mode}`, tenant.mode === 'sandbox' ? 'Sandbox' : 'Live'),
          h('div.holder', h('strong', me.holder), h('small', me.roles.join(' · '))),
          themeButton(),
          h('button.quiet', { type: 'button', onclick: () => signOut() }, 'Sign out'))),
      main));
}
