import { get, patch, postPages } from '../api.js';
import { h } from '../dom.js';
import { age, capital, counted, money, moneys, totals, words } from '../format.js';
import { live } from '../live.js';
import { replay, resolve } from '../parts/acts.js';
import { badge, card, empty, facts, heading, toast, twoLines } from '../parts/blocks.js';
import { action, confirm, field, input, select } from '../parts/forms.js';
import { transferLink } from '../parts/links.js';
import { filters, pagedTable, pageSize, table } from '../parts/table.js';
import { causes, reasonName } from '../terms.js';

const previewsPerCall = 1000;
const replaysPerCall = 200;

const columns = [
  ['Transfer', (x) => twoLines(transferLink(x.id), x.account)],
  ['Amount', (x) => twoLines(h('strong', money(x.amount, x.currency)), x.held ? 'held' : 'not held'), 'number'],
  ['Cause', (x) => twoLines(reasonName(x.cause), capital(x.detail)), 'text'],
  ['Step', (x) => twoLines(words(x.step ?? ''), x.in_doubt && 'may have the payment')],
  ['Stalled for', (x) => age(x.stalled_at), 'number'],
  ['', (x) => h('div.actions', resolve(x), replay(x))],
];

async function replayAll(filter) {
  const address = location.hash;
  const found = await postPages('exceptions/replay', { query: { ...filter, preview: true, limit: previewsPerCall } });
  if (location.hash !== address) return null;
  if (!found.length) return toast('No stalled transfer matches.');
  // The replay keeps to the span of time that the preview covered.
  const to = new Date(Date.parse(found[0].created_at) + 1).toISOString();
  const query = { ...filter, from: found.at(-1).created_at, to, limit: replaysPerCall };
  return confirm({
    title: `Replay ${counted(found.length, 'stalled transfer')}?`, verb: 'Replay all',
    text: 'Each resumes at the step where it stalled. If the gateway may have one, the gateway is asked first.',
    content: facts([['Total', moneys(totals(found))], ['Cause', causes[filter.cause] ?? 'Any'], ['Account', filter.account ?? 'Any']]),
    act: async () => `${counted((await postPages('exceptions/replay', { query })).length, 'transfer')} replayed.`,
  });
}

const switches = [
  { name: 'paused', title: 'All payments', noun: 'payments', effect: 'Transfers are accepted and checked, but nothing is held or paid.' },
  { name: 'gateway_paused', title: 'The gateway', noun: 'the gateway', effect: 'Funds are held, but the gateway is not called.' },
];

function toggle({ name, noun, effect }, paused) {
  const verb = paused ? 'Resume' : 'Pause';
  return action(`${verb} ${noun}`, () => confirm({
    title: `${verb} ${noun}?`, verb, danger: !paused, text: paused ? 'The transfers that were held back go on.' : effect,
    act: async () => {
      await patch('controls', { [name]: !paused });
      return paused ? 'Resumed.' : 'Paused.';
    },
  }));
}

export default function exceptions({ query: { cause, account, cursor } }) {
  const none = cause || account ? empty('No exception matches these filters') : empty('Nothing needs a person', 'A transfer comes here when its retries run out.');
  return [
    heading('Exceptions', 'Transfers that cannot go on without a person',
      action(cause || account ? 'Replay all that match' : 'Replay all stalled', () => replayAll({ cause, account }), { kind: 'primary' })),
    card(null, null,
      filters(field('Cause', select('cause', [['', 'Any'], ...Object.entries(causes)])), field('Account', input('account', { maxlength: 64, placeholder: 'Any' }))),
      live(() => get('exceptions', { cause, account, cursor, limit: pageSize }), (page) => pagedTable(columns, page, none), 5000)),
    card('Pauses', null, live(() => get('controls'), (controls) => table([
      ['What', (s) => h('strong', s.title)],
      ['State', (s) => badge(controls[s.name] ? 'paused' : 'running')],
      ['While paused', (s) => s.effect, 'text'],
      ['', (s) => h('div.actions', toggle(s, controls[s.name]))],
    ], switches), 15_000)),
  ];
}
