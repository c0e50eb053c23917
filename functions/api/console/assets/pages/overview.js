import { get, now } from '../api.js';
import { h } from '../dom.js';
import { age, clock, compact, count, counted, countOf, duration, isoDay, money, percent, shortDay, words } from '../format.js';
import { live } from '../live.js';
import { badge, banner, card, empty, figure, heading, segments } from '../parts/blocks.js';
import { legend, lines, meter, stackedBars } from '../parts/charts.js';
import { transferLink } from '../parts/links.js';
import { table } from '../parts/table.js';
import { href } from '../router.js';
import { mayOpen } from '../sections.js';
import { checks, finalStatuses, reasonName, statuses, toneOf } from '../terms.js';

const ranges = {
  '15m': { title: '15 min', unit: 'minute', intervals: 15, every: 5000 },
  '1h': { title: '1 hour', unit: 'minute', intervals: 60, every: 5000 },
  '24h': { title: '24 hours', unit: 'hour', intervals: 24, every: 15_000 },
  '30d': { title: '30 days', unit: 'day', intervals: 30, every: 30_000 },
};
const lengths = { minute: 60_000, hour: 3_600_000, day: 86_400_000 };

const outcomes = { good: 'Settled', busy: 'In progress', review: 'In review', warn: 'Stalled', bad: 'Rejected or blocked', plain: 'Cancelled or returned' };
const percentiles = [{ name: 'p99', tone: 'faint' }, { name: 'p95', tone: 'soft' }, { name: 'p50', tone: 'busy' }];
const steps = [...checks, 'balance', 'gateway', 'end_to_end'];
const mostReasons = 5;
const partialHoldsLast = 60_000;

// The intervals up to now, each named as the API's from takes it. Days are the tenant's.
function intervalsOf({ unit, intervals }) {
  const length = lengths[unit];
  const byDay = unit === 'day';
  const last = byDay ? Date.parse(isoDay(now())) : now() - (now() % length);
  const names = Array.from({ length: intervals }, (_, i) => new Date(last - (intervals - 1 - i) * length).toISOString().slice(0, byDay ? 10 : undefined));
  return { names, labels: names.map(byDay ? shortDay : clock), nameOf: (row) => (byDay ? isoDay(row.start) : new Date(row.start).toISOString()) };
}

// Summing a large backlog's holds is costly, so a partial sum is kept for a while.
function holdsReader() {
  let holds, readAt;
  return async () => {
    if (!holds || holds.complete || now() - readAt > partialHoldsLast) [holds, readAt] = [await get('holds'), now()];
    return holds;
  };
}

async function load(range, readHolds) {
  const intervals = intervalsOf(range);
  const statistics = async (query) => (await get('statistics', { from: intervals.names[0], ...query })).data;
  const [series, latencies, groups, [whole], status, holds] = await Promise.all([
    statistics({ group_by: `${range.unit},status`, all_currencies: true }),
    statistics({ group_by: range.unit, all_currencies: true }),
    statistics({ group_by: 'status,reason' }),
    statistics({ all_currencies: true }),
    get('status'),
    readHolds(),
  ]);
  return { range, intervals, series, latencies, groups, latency: whole?.latency_ms ?? {}, status, holds };
}

function warnings({ state, controls, queues }) {
  const dead = queues.reduce((sum, queue) => sum + queue.dead, 0);
  return [
    state !== 'active' && banner('warn', `This tenant is ${state}`, 'It takes no new transfers.'),
    controls.paused && banner('warn', 'Payments are paused', 'Transfers are accepted and checked, but nothing is held or paid.'),
    controls.gateway_paused && banner('warn', 'The gateway is paused', 'Funds are held, but nothing is sent.'),
    dead > 0 && banner('warn', counted(dead, 'dead letter'), linked('queues', 'A step could not handle some of its messages.')),
  ];
}

const linked = (section, text) => (mayOpen(section) ? h('a', { href: href(section) }, text) : text);

function figures({ groups, latency: { end_to_end: time }, status, holds: { oldest } }) {
  const settled = countOf(groups.filter((g) => g.status === 'settled'));
  const ended = countOf(groups.filter((g) => finalStatuses.includes(g.status)));
  return h('div.figures',
    figure('Transfers', count(countOf(groups)), 'accepted in this period'),
    figure('Settled', ended ? percent(settled, ended) : '—', `${count(settled)} of ${count(ended)} ended`),
    figure('End to end, p95', time ? duration(time.p95) : '—', time ? `median ${duration(time.p50)}` : 'none ended'),
    figure('Unfinished now', count(status.backlog),
      [linked('reviews', `${count(status.in_review)} in review`), ' · ', linked('exceptions', `${count(status.stalled)} stalled`)]),
    figure('Oldest unfinished', oldest ? [age(oldest.started_at), badge(oldest.status)] : '—', oldest ? transferLink(oldest.id) : 'nothing is waiting'));
}

const quiet = () => empty('No transfers in this period');

function throughput({ range, intervals, series: rows }) {
  const series = Object.entries(outcomes).map(([tone, name]) => {
    const own = Map.groupBy(rows.filter((row) => toneOf(row.status) === tone), intervals.nameOf);
    return { name, tone, values: intervals.names.map((at) => own.get(at) && countOf(own.get(at))) };
  }).filter((s) => s.values.some(Boolean));
  return card('Throughput', `transfers accepted each ${range.unit}`,
    series.length ? [stackedBars({ title: 'Throughput', labels: intervals.labels, series, format: count, axis: compact }), legend(series)] : quiet());
}

function latencyChart({ intervals, latencies }) {
  const measured = new Map(latencies.map((row) => [intervals.nameOf(row), row.latency_ms?.end_to_end]));
  const series = percentiles.map((p) => ({ ...p, values: intervals.names.map((at) => measured.get(at)?.[p.name]) }));
  return card('Latency', 'from acceptance to outcome', [...measured.values()].some(Boolean)
    ? [lines({ title: 'Latency', labels: intervals.labels, series, format: duration }), legend(series.toReversed())] : empty('No transfer ended in this period'));
}

function outcomeTable({ groups }) {
  const rows = statuses.map((status) => ({ status, count: countOf(groups.filter((g) => g.status === status)) })).filter((row) => row.count);
  const all = countOf(rows);
  return card('Outcomes', null, table([
    ['Status', (r) => (mayOpen('transfers') ? h('a.row', { href: href('transfers', { status: r.status }) }, badge(r.status)) : badge(r.status))],
    ['', (r) => meter([{ tone: toneOf(r.status), value: r.count }], all), 'bars'],
    ['Transfers', (r) => count(r.count), 'number'],
  ], rows, quiet()));
}

function reasonTable({ groups }) {
  const rows = [...Map.groupBy(groups.filter((g) => g.status === 'rejected'), (g) => g.reason ?? 'None given')]
    .map(([reason, own]) => ({ reason, count: countOf(own) })).sort((a, b) => b.count - a.count);
  const rest = rows.splice(mostReasons);
  if (rest.length) rows.push({ reason: counted(rest.length, 'other reason'), count: countOf(rest) });
  return card('Rejections', null, table([['Reason', (r) => reasonName(r.reason)], ['Transfers', (r) => count(r.count), 'number']], rows, empty('None in this period')));
}

const stepTable = ({ latency }) => card('Time in each step', null, table([
  ['Step', words],
  ...percentiles.toReversed().map(({ name }) => [name, (step) => duration(latency[step][name]), 'number']),
], steps.filter((step) => latency[step]), empty('None in this period')));

const valueTable = (rows, none, partial) => table([
  ['Currency', (r) => r.currency],
  ['Transfers', (r) => count(r.count), 'number'],
  ['Amount', (r) => h('strong', partial && 'at least ', money(r.amount, r.currency)), 'number'],
], rows, empty(none));

const values = ({ groups, holds }) => h('div.columns',
  card('Value held', holds.complete ? 'now, for unfinished transfers' : 'the oldest 2,000 unfinished transfers, summed each minute',
    valueTable(holds.held, holds.complete ? 'No funds are held' : 'These hold no funds', !holds.complete)),
  card('Value settled', 'accepted in this period', valueTable(groups.filter((g) => g.status === 'settled'), 'None in this period')));

export default function overview({ query }) {
  const chosen = Object.hasOwn(ranges, query.range) ? query.range : '15m';
  const range = ranges[chosen];
  const readHolds = holdsReader();
  const titles = Object.fromEntries(Object.entries(ranges).map(([name, { title }]) => [name, title]));
  return [
    heading('Overview', `Refreshed every ${duration(range.every)}`, segments('Period', 'range', titles, chosen)),
    live(() => load(range, readHolds), (data) => [
      warnings(data.status),
      figures(data),
      h('div.columns', throughput(data), latencyChart(data)),
      values(data),
      h('div.columns.three', outcomeTable(data), reasonTable(data), stepTable(data)),
    ], range.every),
  ];
}
