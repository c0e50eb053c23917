import { get } from '../api.js';
import { h } from '../dom.js';
import { count, moneys, when } from '../format.js';
import { live } from '../live.js';
import { card, empty, heading, twoLines } from '../parts/blocks.js';
import { batchLink } from '../parts/links.js';
import { batchBadge, progress } from '../parts/progress.js';
import { pagedTable } from '../parts/table.js';
import { href } from '../router.js';
import { mayOpen } from '../sections.js';

const batchesPerPage = 20;

const columns = [
  ['Batch', (b) => twoLines(batchLink(b.id, { row: true }), [b.version || b.format?.toUpperCase(), b.message_id].filter(Boolean).join(' · '))],
  ['State', batchBadge],
  ['Settled', (b) => twoLines(progress(b), `${count(b.by_status?.settled ?? 0)} of ${count(b.count)}`), 'bars'],
  ['Total', (b) => h('strong', moneys(b.totals)), 'number'],
  ['Uploaded', (b) => twoLines(when(b.created_at), b.submitted_by)],
];

export default ({ query: { cursor } }) => [
  heading('Batches', 'Payment files, newest first', mayOpen('upload') && h('a.button.primary', { href: href('upload') }, 'Upload a batch')),
  card(null, null, live(() => get('batches', { cursor, limit: batchesPerPage }), (page) =>
    pagedTable(columns, page, empty('No batches yet', 'A batch is a CSV, pain.001 or NACHA file of payments.')), 10_000)),
];
