// The field that names a paying account. It suggests the newest accounts, and takes any id.
import { get } from '../api.js';
import { fill, h } from '../dom.js';
import { money } from '../format.js';
import { field, input } from './forms.js';

const suggested = 100;

export function payerField(hint, attributes) {
  const choices = h('datalist', { id: 'accounts' });
  get('accounts', { limit: suggested }).then(
    ({ data }) => fill(choices, data.filter((a) => a.status === 'active').map((a) => h('option', { value: a.id }, `${a.name} · ${a.outside_ledger ? a.currency : money(a.available, a.currency)}`))),
    () => choices.remove()); // an id can still be typed
  return field('From account', [input('account', { list: 'accounts', maxlength: 64, ...attributes }), choices], hint);
}
