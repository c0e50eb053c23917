import { get, path, post } from '../api.js';
import { digits } from '../currencies.js';
import { h } from '../dom.js';
import { money } from '../format.js';
import { live } from '../live.js';
import { badge, card, empty, heading, twoLines } from '../parts/blocks.js';
import { action, confirm, field, input, select } from '../parts/forms.js';
import { accountLink } from '../parts/links.js';
import { pagedTable, pageSize } from '../parts/table.js';
import { go, href } from '../router.js';
import { can } from '../session.js';

// An account has no balances here if its tenant's own ledger keeps the money.
const aside = (amount, currency) => h(amount ? 'span' : 'span.muted', amount === undefined ? '—' : money(amount, currency));

const columns = [
  ['Account', (a) => twoLines(accountLink(a.id, { text: a.erased ? 'Erased' : a.name, row: true }), a.id), 'text'],
  ['Status', (a) => badge(a.status)],
  ['Currency', (a) => a.currency],
  ['Blocked', (a) => aside(a.blocked, a.currency), 'number'],
  ['Held', (a) => aside(a.held, a.currency), 'number'],
  ['Available', (a) => (a.available === undefined ? h('span.muted', 'In your ledger') : h('strong', money(a.available, a.currency))), 'number'],
];

const show = (id) => go(href(path`accounts/${id}`));

const open = () => confirm({
  title: 'Open an account', verb: 'Open account',
  content: [
    field('Id', input('id', { required: true, maxlength: 64 }), 'It is stored in the clear, so keep personal data out of it.'),
    field('Holder', input('name', { required: true, maxlength: 140 })),
    field('Currency', select('currency', [['', 'Choose…'], ...Object.keys(digits).map((currency) => [currency, currency])], { required: true })),
  ],
  act: async (body) => show((await post('accounts', { body })).id),
});

function lookUp() {
  const id = input('id', { required: true, maxlength: 64 });
  const onsubmit = (event) => {
    event.preventDefault();
    show(id.value.trim());
  };
  return h('form.filters', { onsubmit }, field('Account id', id), h('button', 'Find'));
}

export default ({ query: { cursor } }) => [
  heading('Accounts', 'Newest first', can('admin') && action('Open an account', open, { kind: 'primary' })),
  card(null, null, lookUp(), live(() => get('accounts', { cursor, limit: pageSize }), (page) =>
    pagedTable(columns, page, empty('No accounts yet', 'A transfer needs an account to pay from.')), 10_000)),
];
