// Addresses live in the fragment: #/transfers/ID?query. An operator's carry ?tenant=ID.
import { queryOf } from './api.js';
import { can, session } from './session.js';

export function here() {
  const url = new URL(`route:/${location.hash.replace(/^#\/*/, '')}`);
  const [section, id = ''] = url.pathname.slice(1).split('/');
  return { section, id: new URLSearchParams(`id=${id}`).get('id'), query: Object.fromEntries(url.searchParams) };
}

export function href(route, query = {}) {
  const search = queryOf({ tenant: can('operator') && session.tenant?.id, ...query });
  return `#/${route}${search && `?${search}`}`;
}

// This page, with some of its query changed.
export function hrefWith(changes) {
  const { section, id, query } = here();
  return href(id ? `${section}/${encodeURIComponent(id)}` : section, { ...query, cursor: null, ...changes });
}

export function go(address) {
  if (address === location.hash) dispatchEvent(new Event('hashchange'));
  else location.hash = address;
}
