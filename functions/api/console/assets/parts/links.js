// Links to things, which stay plain text for a key that cannot open them.
import { path } from '../api.js';
import { h } from '../dom.js';
import { href } from '../router.js';
import { mayOpen } from '../sections.js';
import { code } from './blocks.js';

const linkTo = (section, plain) => (id, { text = plain(id), row = false } = {}) =>
  (mayOpen(section) ? h('a', { href: href(path`${section}/${id}`), class: row && 'row' }, text) : text);

export const transferLink = linkTo('transfers', code);
export const batchLink = linkTo('batches', code);
export const accountLink = linkTo('accounts', String);

const listed = 3;

export const transferList = (ids) =>
  [ids.slice(0, listed).map((id) => h('div', transferLink(id))), ids.length > listed && h('small', `and ${ids.length - listed} more`)];
