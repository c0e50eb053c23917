import { get, path, postPages } from '../api.js';
import { h } from '../dom.js';
import { count, counted, when, words } from '../format.js';
import { live } from '../live.js';
import { badge, card, code, empty, heading } from '../parts/blocks.js';
import { action, confirm } from '../parts/forms.js';
import { transferList } from '../parts/links.js';
import { pageSize, table } from '../parts/table.js';
import { hrefWith } from '../router.js';

const ways = {
  redrive: { verb: 'Redrive', past: 'redriven', text: 'The step gets another try. Work that has been done since is not done again.' },
  discard: { verb: 'Discard', past: 'discarded', text: 'A discarded letter cannot be brought back.', danger: true },
};

// With no id, it takes all of the step's letters.
function take(way, step, id) {
  const { verb, past, ...dialog } = ways[way];
  return action(id ? verb : `${verb} all`, () => confirm({
    ...dialog, verb, title: `${verb} ${id ? 'this dead letter' : `every dead letter of the ${step} step`}?`,
    act: async () => {
      const taken = await postPages(path`queues/${step}/dead-letters/${way}`, { body: id ? { ids: [id] } : { all: true } });
      return `${counted(taken.length, 'letter')} ${past}.`;
    },
  }), { key: id ?? step });
}

const depth = (n) => (n === undefined ? h('span.muted', 'shared') : count(n));

const queueTable = ({ data }) => table([
  ['Step', (q) => h('a.row', { href: hrefWith({ step: q.step }) }, words(q.step))],
  ['Waiting', (q) => depth(q.waiting), 'number'],
  ['In flight', (q) => depth(q.in_flight), 'number'],
  ['Dead letters', (q) => (q.dead ? h('span.badge.bad', count(q.dead)) : 0), 'number'],
  ['', (q) => q.dead > 0 && h('div.actions', take('discard', q.step), take('redrive', q.step))],
], data);

// Looking at dead letters hides them from others for a moment, so this list is not polled.
const letters = (step) => card(`Dead letters: ${step}`, `the oldest ${pageSize} at most`,
  live(() => get(path`queues/${step}/dead-letters`, { limit: pageSize }), ({ data }) => table([
    ['Letter', (l) => [code(l.id), l.damaged && badge('damaged')]],
    ['Sent', (l) => when(l.sent_at)],
    ['Transfers', (l) => transferList(l.transfers)],
    ['', (l) => h('div.actions', take('discard', step, l.id), take('redrive', step, l.id))],
  ], data, empty('This step has no dead letters'))));

export default ({ query: { step } }) => [
  heading('Queues', 'Each step’s messages. One that a step keeps failing to handle becomes a dead letter; choose the step to see them.'),
  card(null, null, live(() => get('queues'), queueTable, 10_000)),
  step && letters(step),
];
