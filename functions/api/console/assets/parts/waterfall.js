// A transfer's timeline, with a bar for each step, so that the checks show side by side.
import { h, svg } from '../dom.js';
import { duration, when, words } from '../format.js';
import { checks, reasonName, stateName, toneOf } from '../terms.js';
import { table } from './table.js';

// These last until a person, a day or a retry ends them.
const waits = ['scheduled', 'review', 'stalled', 'parked'];
const checkAnswers = ['passed', 'refused', 'flagged', 'deferred', 'checked'];
const byPeople = ['approved', 'replayed', 'resolved', 'decided'];
const titles = { held: 'Funds held', hold_refused: 'Hold refused', submitted: 'Sent to the gateway', gateway_pending: 'Pending at the gateway' };

// A gap this long would squeeze the checks to nothing.
const longGapMs = 400;
const longGapInChecks = 10;

// Date.parse drops the microseconds, and a step may take less than a millisecond.
const micros = (at) => Date.parse(at.replace(/\.\d+/, '')) * 1000 + Math.round(Number(at.match(/\.\d+/)?.[0] ?? 0) * 1e6);

function spansOf(events) {
  const offsets = events.map((event) => (micros(event.at) - micros(events[0].at)) / 1000);
  const spans = events.map((event, i) => {
    const isWait = waits.includes(event.type);
    const isCheck = checkAnswers.includes(event.type) && checks.includes(event.step);
    const from = Math.max(0, offsets[i] - (event.duration_ms ?? 0));
    return { ...event, isCheck, from, to: isWait ? offsets[i + 1] ?? from : offsets[i], open: isWait && i === events.length - 1 };
  });
  // Checks that ran together are listed in one order, whichever answered first.
  for (let start = 0, end = 0; start < spans.length; start = ++end) {
    while (spans[end]?.isCheck) end++;
    spans.splice(start, end - start, ...spans.slice(start, end).sort((a, b) => checks.indexOf(a.step) - checks.indexOf(b.step)));
  }
  return spans;
}

// Maps a time to a share of the width: to scale, but for long gaps, which are cut short.
function scaleOf(spans) {
  const times = [...new Set(spans.flatMap((span) => [span.from, span.to]))].sort((a, b) => a - b);
  const longest = Math.max(longGapMs, longGapInChecks * Math.max(0, ...spans.filter((s) => s.isCheck).map((s) => s.to - s.from)));
  const gaps = times.slice(1).map((to, i) => ({ from: times[i], to, cut: to - times[i] > longest }));
  const kept = gaps.reduce((sum, gap) => sum + (gap.cut ? 0 : gap.to - gap.from), 0) || 1;
  const places = new Map([[times[0], 0]]);
  let width = 0;
  for (const gap of gaps) places.set(gap.to, (width += gap.cut ? kept / 4 : gap.to - gap.from));
  return { place: (time) => (100 * places.get(time)) / (width || 1), cuts: gaps.filter((gap) => gap.cut) };
}

function label(span) {
  const detail = span.detail && (byPeople.includes(span.type) ? `by ${span.detail}` : reasonName(span.detail));
  const title = span.isCheck ? words(span.step) : titles[span.type] ?? stateName(span.type);
  const note = [span.isCheck && span.type, span.type !== 'flagged' && detail].filter(Boolean).join(': ');
  return h('span', { title: when(span.at) }, h('strong', title), note && h('span.muted', ` ${note}`));
}

export function waterfall(events) {
  const spans = spansOf(events);
  const { place, cuts } = scaleOf(spans);
  const stretch = ({ from, to }) => ({ x: `${place(from)}%`, width: `${place(to) - place(from)}%` });
  const bar = (span) => svg('svg.lane', { 'aria-hidden': 'true' },
    cuts.map((cut) => svg('rect.cut', { ...stretch(cut), height: '100%' })),
    place(span.to) - place(span.from) > 0.5
      ? svg(`rect.mark.${toneOf(span.type)}`, { ...stretch(span), y: 12, height: 10, rx: 2 })
      : svg(`circle.mark.${toneOf(span.type)}`, { cx: `${place(span.to)}%`, cy: 17, r: 4 }));
  return h('div.waterfall',
    table([
      ['Step', label],
      ['Start', (span) => h('span.muted', `+${duration(span.from)}`), 'number minor'],
      ['', bar, 'bars'],
      ['Took', (span) => (span.open ? 'waiting' : span.to > span.from && duration(span.to - span.from)), 'number'],
    ], spans),
    cuts.length > 0 && h('footer.muted', 'Shaded stretches are long waits, drawn shorter than they were.'));
}
