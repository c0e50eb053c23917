import { get, path } from '../api.js';
import { h } from '../dom.js';
import { capital, destination, money, when, words } from '../format.js';
import { live } from '../live.js';
import { cancel, replay, resolve } from '../parts/acts.js';
import { back, badge, banner, card, code, facts, heading } from '../parts/blocks.js';
import { evidence } from '../parts/evidence.js';
import { accountLink, batchLink } from '../parts/links.js';
import { waterfall } from '../parts/waterfall.js';
import { href } from '../router.js';
import { can } from '../session.js';
import { reasonName, toneOf } from '../terms.js';

// The timeline is read second, so it is never behind the status.
async function load(id) {
  const t = await get(can('review') ? path`transfers/${id}/review` : path`transfers/${id}`);
  return { t, events: (await get(path`transfers/${id}/events`)).data };
}

function actions(t, events) {
  const stall = t.exception ?? (t.status === 'stalled' && t.reason);
  const step = events.findLast((event) => event.type === 'stalled')?.step;
  const sent = events.some((event) => event.type === 'submitted');
  return [!sent && cancel(t), stall && resolve({ ...t, cause: stall.code, step }), replay(t)];
}

const why = (tone, reason) => reason && banner(tone, reasonName(reason.code), h('span', capital(reason.detail)));

const render = ({ t, events }) => [
  heading([money(t.amount, t.currency), badge(t.status)], t.erased ? 'The customer’s personal data has been erased.' : ['to ', h('bdi', t.payee.name)], actions(t, events)),
  why(toneOf(t.status), t.reason),
  why('warn', t.exception),
  (t.notes?.length > 0 || (t.notes && t.status === 'review')) && card('Evidence and notes', null, evidence(t)),
  card('Timeline', 'the four checks run at the same time', waterfall(events)),
  h('div.columns',
    card('Payment', null, facts([
      ['From', accountLink(t.account)],
      ['Payee', t.payee.name],
      ['Payee’s account', code(destination(t.payee))],
      ['Reference', t.reference],
      ['Channel and rail', `${words(t.channel)} · ${words(t.rail)}`],
      ['Execute on', t.execute_on],
      ['Returned', t.returned_amount && money(t.returned_amount, t.currency)],
      ['Blocked funds', t.status === 'blocked' && (t.funds_released ? 'Released to the account' : 'Frozen')],
    ])),
    card('Record', null, facts([
      ['Transfer id', code(t.id)],
      ['Gateway reference', code(t.gateway_reference)],
      ['Accepted', when(t.created_at)],
      ['Submitted by', t.submitter],
      ['Initiator', t.initiator],
      ['Batch', t.batch && batchLink(t.batch)],
    ]))),
  t.metadata && card('Metadata', null, facts(Object.entries(t.metadata))),
];

export default ({ id }) => [
  back(href('transfers'), 'Transfers'),
  live(() => load(id), render, ({ t }) => (['pending', 'submitted'].includes(t.status) ? 1000 : 5000)),
];
