import { get, newIdempotencyKey, path, post, readAmount } from '../api.js';
import { h } from '../dom.js';
import { destination, money, when, words } from '../format.js';
import { live } from '../live.js';
import { back, badge, banner, card, code, empty, facts, figure, heading, twoLines } from '../parts/blocks.js';
import { action, confirm, field, input } from '../parts/forms.js';
import { transferLink } from '../parts/links.js';
import { filters, pagedTable, pageSize, table } from '../parts/table.js';
import { href } from '../router.js';
import { mayOpen } from '../sections.js';
import { can } from '../session.js';

function deposit(a) {
  const idempotencyKey = newIdempotencyKey();
  const book = (amount) => confirm({
    title: `Deposit ${money(amount, a.currency)}?`, verb: 'Deposit', content: facts([['Account', a.id], ['Holder', a.name]]),
    act: async () => {
      await post(path`accounts/${a.id}/deposits`, { body: { amount }, idempotencyKey });
      return `${money(amount, a.currency)} deposited.`;
    },
  });
  confirm({
    title: 'Deposit', verb: 'Continue', content: field(`Amount in ${a.currency}`, input('amount', { required: true, inputmode: 'decimal', maxlength: 64 })),
    act: async ({ amount }) => book(await readAmount(amount, a.currency)),
  });
}

function freezing(a) {
  const freeze = a.status === 'active';
  const verb = freeze ? 'Freeze' : 'Unfreeze';
  return action(verb, () => confirm({
    title: `${verb} this account?`, verb, danger: freeze, content: facts([['Account', a.id], ['Holder', a.name]]),
    text: freeze ? 'New transfers and withdrawals are refused. Those whose funds are held go on.' : 'It can pay again.',
    act: async () => `The account is ${(await post(path`accounts/${a.id}/${verb.toLowerCase()}`)).status}.`,
  }));
}

const any = (values) => [values ?? 'any'].flat().map(words).join(', ');

function summary([a, { data: limits }]) {
  const amount = (minor) => (minor === undefined ? h('span.muted', 'No limit') : money(minor, a.currency));
  const left = (remaining, limit) => twoLines(amount(remaining), limit !== undefined && `of ${amount(limit)}`);
  return [
    heading([h('bdi', a.erased ? 'Erased' : a.name), badge(a.status)], [code(a.id), a.iban && [' · ', code(destination(a))]],
      h('a.button', { href: href('transfers', { account: a.id }) }, 'Transfers'),
      can('admin') && a.status !== 'closed' && [freezing(a), !a.outside_ledger && action('Deposit', () => deposit(a))],
      mayOpen('send') && a.status === 'active' && h('a.button.primary', { href: href('send', { account: a.id }) }, 'Send a test transfer')),
    a.outside_ledger && banner('plain', 'Your own ledger keeps this account’s money', a.available !== undefined && 'These balances remain from before it was connected.'),
    a.available !== undefined && h('div.figures',
      figure('Available', money(a.available, a.currency), 'can be paid now'),
      figure('Held', money(a.held, a.currency), 'for unfinished transfers'),
      figure('Blocked', money(a.blocked, a.currency), 'frozen in review')),
    limits.length > 0 && card('Limits', 'all that match a transfer apply', table([
      ['Channel', (l) => any(l.channel)],
      ['Rail', (l) => any(l.rail)],
      ['Per transfer', (l) => amount(l.per_transfer), 'number'],
      ['Left today', (l) => left(l.daily_remaining, l.daily), 'number'],
      ['Left this month', (l) => left(l.monthly_remaining, l.monthly), 'number'],
    ], limits)),
    a.mandates?.length > 0 && card('Mandates', null, table([
      ['Initiator', (m) => m.initiator, 'text'],
      ['Channels', (m) => any(m.channels)],
      ['Rails', (m) => any(m.rails)],
      ['Per transfer', (m) => amount(m.max_amount), 'number'],
    ], a.mandates)),
  ];
}

const statementColumns = [
  ['Posted', (l) => when(l.at)],
  ['Type', (l) => words(l.type)],
  ['Source', (l) => (['deposit', 'withdrawal'].includes(l.type) ? code(l.source) : transferLink(l.source, { row: true }))],
  ['Amount', (l) => h(l.amount > 0 ? 'strong.credit' : 'strong', l.amount > 0 && '+', money(l.amount, l.currency)), 'number'],
  ['Balance', (l) => money(l.balance, l.currency), 'number'],
];

export default ({ id, query: { from, to, cursor } }) => [
  back(href('accounts'), 'Accounts'),
  live(() => Promise.all([get(path`accounts/${id}`), get(path`accounts/${id}/allowance`)]), summary, 10_000),
  card('Statement', 'the balance is available plus held',
    filters(field('From', input('from', { type: 'date' })), field('To', input('to', { type: 'date' }))),
    live(() => get(path`accounts/${id}/statement`, { from, to, cursor, limit: pageSize }), (page) =>
      pagedTable(statementColumns, page, empty(from || to ? 'No postings on these days' : 'No postings yet')), cursor ? 0 : 10_000)),
];
