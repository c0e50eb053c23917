// The blocks that pages are made of.
import { h } from '../dom.js';
import { capital } from '../format.js';
import { hrefWith } from '../router.js';
import { stateName, toneOf } from '../terms.js';

export const heading = (title, note, ...actions) =>
  h('div.heading', h('div', h('h1', title), note && h('p.muted', note)), h('div.actions', actions));

export const back = (address, title) => h('a.back', { href: address }, `← ${title}`);

export const card = (title, aside, ...content) =>
  h('section.card', title && h('header', h('h2', title), aside && h('div.aside', aside)), content);

export const figure = (label, value, note) => h('div.figure', h('div.label', label), h('div.value', value), h('small', note));

export const badge = (state) => h(`span.badge.${toneOf(state)}`, stateName(state));

export const code = (text) => text && h('code', text);

export const twoLines = (first, second) => [h('div', first), second && h('small', second)];

export const empty = (title, advice) => h('div.empty', h('strong', title), advice && h('p', advice));

export const banner = (tone, title, ...content) =>
  h(`div.banner.${tone}`, { role: tone === 'bad' ? 'alert' : null }, h('strong', title), content);

// facts([['Label', value], …]) leaves out those with no value.
export const facts = (pairs) =>
  h('dl.facts', pairs.filter(([, value]) => value || value === 0).map(([label, value]) => h('div', h('dt', label), h('dd', value))));

export function failure(error, stale, retry) {
  const title = stale ? 'What you see may be out of date' : error.status === 404 ? 'Not found' : 'This could not be loaded';
  return banner(stale ? 'warn' : 'bad', title, h('span', capital(error.message)), h('button', { type: 'button', onclick: retry }, 'Try again'));
}

// Links that choose a value of one query parameter.
export const segments = (label, name, choices, chosen) =>
  h('nav.segments', { 'aria-label': label }, Object.entries(choices).map(([value, title]) =>
    h('a', { href: hrefWith({ [name]: value }), 'aria-current': value === chosen && 'true', 'data-key': `${name}-${value}` }, title)));

export function toast(text) {
  const note = h('div.toast', text);
  document.getElementById('toasts').append(note);
  setTimeout(() => note.remove(), 6000);
}
