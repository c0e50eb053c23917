import { download, get, path, post } from '../api.js';
import { h } from '../dom.js';
import { capital, count, counted, destination, money, moneys, when } from '../format.js';
import { live } from '../live.js';
import { back, badge, card, code, empty, heading, twoLines } from '../parts/blocks.js';
import { legend } from '../parts/charts.js';
import { action, confirm, problemBanner } from '../parts/forms.js';
import { transferLink } from '../parts/links.js';
import { batchBadge, hasEnded, progress, statusesOf } from '../parts/progress.js';
import { pagedTable, pageSize } from '../parts/table.js';
import { href } from '../router.js';
import { can } from '../session.js';
import { reasonName, stateName, toneOf } from '../terms.js';

function payee(r) {
  const text = r.erased ? 'Erased' : r.payee.name || 'No name';
  return twoLines(r.transfer ? transferLink(r.transfer, { text, row: true }) : text, destination(r.payee));
}

const columns = [
  ['In the file', (r) => h('span.muted', capital(r.where))],
  ['Payee', payee, 'text'],
  ['Reference', (r) => r.reference, 'text'],
  ['Amount', (r) => (r.amount ? h('strong', money(r.amount, r.currency)) : '—'), 'number'],
  ['Status', (r) => twoLines(badge(r.status), r.reason && (r.transfer ? reasonName(r.reason.code) : capital(r.reason.detail))), 'text'],
];

async function load(id, cursor) {
  const b = await get(path`batches/${id}`);
  const readable = b.state !== 'checking' && !b.refusal && b.count > 0;
  return { b, results: readable && (await get(path`batches/${id}/results`, { cursor, limit: pageSize })) };
}

const cancel = (b) => action('Cancel batch', () => confirm({
  title: 'Cancel the rest of this batch?', verb: 'Cancel batch', danger: true, text: 'Payments that have gone to the gateway are not called back.',
  act: async () => {
    await post(path`batches/${b.id}/cancel`);
    return 'The rest of the batch is being cancelled.';
  },
}));

const report = (b, title, format, extension) =>
  action(title, () => download(path`batches/${b.id}/results`, { format }, `${b.id}.${extension}`));

const refusal = ({ detail, problems = [], more_problems }) =>
  problemBanner({ message: detail, body: { more_problems, errors: problems.map((p) => ({ location: p.where, message: p.detail })) } });

function leftOut({ faulty, duplicates }) {
  const kinds = [faulty > 0 && counted(faulty, 'faulty payment'), duplicates > 0 && counted(duplicates, 'repeated payment')].filter(Boolean);
  return kinds.length > 0 && `${kinds.join(' and ')} left out`;
}

const render = ({ b, results }) => [
  heading([counted(b.count, 'payment'), batchBadge(b)], [code(b.id), ' · uploaded by ', h('bdi', b.submitted_by), `, ${when(b.created_at)}`],
    can('payments', 'admin') && b.state === 'accepted' && !hasEnded(b) && cancel(b),
    results && [report(b, 'Download CSV', 'csv', 'csv'), report(b, 'Download pain.002', 'pain.002', 'xml')]),
  b.refusal && refusal(b.refusal),
  results && [
    card(moneys(b.totals), leftOut(b), h('div.padded', progress(b)),
      legend(statusesOf(b).map((status) => ({ tone: toneOf(status), name: `${stateName(status)} ${count(b.by_status[status])}` })))),
    card('Results', 'in the file’s order', pagedTable(columns, results, empty('No more payments'))),
  ],
];

export default ({ id, query: { cursor } }) => [
  back(href('batches'), 'Batches'),
  live(() => load(id, cursor), render, ({ b }) => (b.done ? 15_000 : 1500)),
];
