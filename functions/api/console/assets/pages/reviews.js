import { get } from '../api.js';
import { h } from '../dom.js';
import { age, capital, destination, money, words } from '../format.js';
import { live } from '../live.js';
import { card, code, empty, facts, heading } from '../parts/blocks.js';
import { evidence } from '../parts/evidence.js';
import { accountLink, transferLink } from '../parts/links.js';
import { pager } from '../parts/table.js';
import { reasonName } from '../terms.js';

const casesPerPage = 20;

const caseCard = (c) => card(
  [money(c.amount, c.currency), h('span.muted', ' to '), h('bdi', c.erased ? 'an erased payee' : c.payee.name)],
  [c.reason && h('span.badge.review', reasonName(c.reason.code)), `accepted ${age(c.created_at)} ago`],
  h('div.case',
    facts([
      ['Why', c.reason && capital(c.reason.detail)],
      ['From', accountLink(c.account)],
      ['Payee’s account', code(destination(c.payee))],
      ['Payee’s details', [c.payee.country, c.payee.birth_date].filter(Boolean).join(' · ')],
      ['Reference', c.reference],
      ['Submitted by', `${c.submitter} · ${words(c.channel)} · ${words(c.rail)}`],
      ['Transfer', transferLink(c.id)],
    ]),
    evidence(c)));

export default ({ query: { cursor } }) => [
  heading('Reviews', 'Paying needs two people’s approval, and neither may be the submitter. One person can reject or block.'),
  live(() => get('reviews', { cursor, limit: casesPerPage }), (page) => [
    page.data.length ? page.data.map(caseCard) : card(null, null, empty('Nothing is waiting for review', 'Transfers that sanctions screening or a fraud rule stops come here.')),
    pager(page),
  ], 10_000),
];
