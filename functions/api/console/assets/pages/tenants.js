import { get, now } from '../api.js';
import { h } from '../dom.js';
import { age, count, countOf, duration, words } from '../format.js';
import { live } from '../live.js';
import { badge, card, empty, figure, heading, segments, twoLines } from '../parts/blocks.js';
import { meter } from '../parts/charts.js';
import { pagedTable } from '../parts/table.js';
import { href } from '../router.js';

// Usage takes a request for each tenant, so pages are short.
const tenantsPerPage = 20;
const periods = { 1: '1 hour', 24: '24 hours', 720: '30 days' };

async function load(cursor, hours) {
  const page = await get('operator/tenants', { cursor, limit: tenantsPerPage });
  const from = new Date(now() - hours * 3_600_000).toISOString();
  await Promise.all(page.data.map(async (t) => {
    const { data } = await get('statistics', { from, all_currencies: true }, { tenant: t.tenant });
    Object.assign(t, { count: countOf(data), latency: data[0]?.latency_ms?.end_to_end });
  }));
  return page;
}

const sum = (items, name) => items.reduce((total, item) => total + item[name], 0);
const stateOf = ({ state, controls }) => (state !== 'active' ? state : ['paused', 'gateway_paused'].find((name) => controls[name]) ?? state);
const alarming = (n, tone) => (n ? h(`span.badge.${tone}`, count(n)) : h('span.muted', 0));

function render(page, period, cursor) {
  const tenants = page.data;
  const busiest = Math.max(...tenants.map((t) => t.count));
  const throttling = tenants.every((t) => t.throttled !== undefined);
  return [
    (page.next_cursor || cursor) && h('p.muted', 'These totals are of the tenants on this page.'),
    h('div.figures',
      figure('Transfers', count(countOf(tenants)), `in the last ${period}`),
      figure('Backlog', count(sum(tenants, 'backlog')), 'unfinished now'),
      figure('Stalled', count(sum(tenants, 'stalled')), 'waiting for a person'),
      figure('Throttled', throttling ? count(sum(tenants, 'throttled')) : '—', throttling ? 'requests since the server started' : 'on AWS, see the CloudWatch dashboard')),
    card(null, null, pagedTable([
      ['Tenant', (t) => twoLines(h('a.row', { href: href('overview', { tenant: t.tenant }) }, t.name || t.tenant), `${words(t.mode)} · ${t.isolation}`)],
      ['State', (t) => badge(stateOf(t))],
      ['Transfers', (t) => twoLines(meter([{ tone: 'busy', value: t.count }], busiest), count(t.count)), 'bars'],
      ['p95', (t) => (t.latency ? duration(t.latency.p95) : '—'), 'number'],
      ['Backlog', (t) => twoLines(h('strong', count(t.backlog)), `of ${count(t.max_backlog)}`), 'number'],
      ['Oldest active', (t) => (t.oldest_unfinished ? age(t.oldest_unfinished) : '—'), 'number'],
      ['In review', (t) => alarming(t.in_review, 'review'), 'number'],
      ['Stalled', (t) => alarming(t.stalled, 'warn'), 'number'],
      ['Dead letters', (t) => alarming(sum(t.queues, 'dead'), 'bad'), 'number'],
      throttling && ['Throttled', (t) => alarming(t.throttled, 'warn'), 'number'],
    ], page, empty('No tenants yet', 'Add one with sluice tenant add.'))),
  ];
}

export default function tenants({ query }) {
  const hours = Object.hasOwn(periods, query.hours) ? query.hours : '24';
  return [
    heading('Tenants', 'Choose one to see its overview, exceptions and queues.', segments('Period of usage', 'hours', periods, hours)),
    live(() => load(query.cursor, hours), (page) => render(page, periods[hours], query.cursor), 10_000),
  ];
}
