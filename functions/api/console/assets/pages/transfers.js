import { find, get, path } from '../api.js';
import { h } from '../dom.js';
import { money, when, words } from '../format.js';
import { live } from '../live.js';
import { back, badge, card, code, empty, heading, twoLines } from '../parts/blocks.js';
import { field, input, select } from '../parts/forms.js';
import { transferLink } from '../parts/links.js';
import { filters, pagedTable, pageSize } from '../parts/table.js';
import { href } from '../router.js';
import { mayOpen } from '../sections.js';
import { reasonName, stateName, statuses } from '../terms.js';

const columns = [
  ['Payee', (t) => twoLines(transferLink(t.id, { text: t.erased ? 'Erased' : t.payee.name, row: true }), t.reference), 'text'],
  ['Amount', (t) => h('strong', money(t.amount, t.currency)), 'number'],
  ['Status', (t) => twoLines(badge(t.status), t.reason && reasonName(t.reason.code))],
  ['From', (t) => twoLines(t.account, `${words(t.channel)} · ${words(t.rail)}`)],
  ['Accepted', (t) => twoLines(when(t.created_at), code(t.id))],
];

// One text may be any of three things. A cursor belongs to one list, so it is prefixed with that list's name.
async function search({ q, cursor }) {
  const list = async (name, after) => {
    const page = await get('transfers', { [name]: q, cursor: after, limit: pageSize });
    return { ...page, next_cursor: page.next_cursor && `${name}.${page.next_cursor}` };
  };
  if (cursor) return list(...cursor.split('.'));
  const [byID, ours, gateways] = await Promise.all([/^tr_\w+$/.test(q) && find(path`transfers/${q}`), list('reference'), list('gateway_reference')]);
  const found = [byID, ...gateways.data, ...ours.data].filter(Boolean);
  return { data: [...new Map(found.map((t) => [t.id, t])).values()], next_cursor: ours.next_cursor ?? gateways.next_cursor };
}

export default function transfers({ query }) {
  const { q, status, account, from, to, cursor } = query;
  if (q) {
    return [
      back(href('transfers'), 'Transfers'),
      heading('Search', ['Transfers whose id, reference or gateway reference is ', h('bdi', code(q))]),
      card(null, null, live(() => search(query), (page) =>
        pagedTable(columns, page, empty('No transfer matches', 'A search needs the whole id or reference, in the same letter case.')))),
    ];
  }
  const none = status || account || from || to ? empty('No transfer matches these filters') : empty('No transfers yet', 'They show here as soon as they are accepted.');
  return [
    heading('Transfers', 'Newest first', mayOpen('send') && h('a.button.primary', { href: href('send') }, 'Send a test transfer')),
    card(null, null,
      filters(
        field('Status', select('status', [['', 'Any'], ...statuses.map((s) => [s, stateName(s)])])),
        field('Account', input('account', { maxlength: 64, placeholder: 'Any' })),
        field('From', input('from', { type: 'date' })),
        field('To', input('to', { type: 'date' }))),
      live(() => get('transfers', { status, account, from, to, cursor, limit: pageSize }), (page) => pagedTable(columns, page, none), cursor ? 0 : 10_000)),
  ];
}
