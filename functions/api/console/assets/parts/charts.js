// Charts in SVG. Positions are percentages, so they fit any width without being measured.
import { fill, h, svg } from '../dom.js';

const gridLines = 4;
const axisLabels = 5;
const pointedAt = {}; // by chart, so that a refresh keeps the reader's place
const pct = (share) => `${(100 * share).toFixed(2)}%`;

// The least round step that covers the highest value.
function ceiling(highest, smallestStep) {
  const rough = Math.max(highest / gridLines, smallestStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  return gridLines * power * [1, 2, 3, 5, 10].find((step) => step * power >= rough);
}

// A series is {name, tone, values}, with one value or undefined for each label.
function chart({ title, labels, series, format, axis = format, top, marks }) {
  const n = labels.length;
  const stride = Math.ceil(n / axisLabels);
  const cursor = svg('rect.cursor', { height: '100%', width: pct(1 / n) });
  const tip = h('div.tip', { role: 'status' });
  let at = labels.includes(pointedAt[title]) ? labels.indexOf(pointedAt[title]) : n - 1;

  function point(index) {
    at = Math.max(0, Math.min(n - 1, index));
    pointedAt[title] = labels[at];
    cursor.setAttribute('x', pct(at / n));
    tip.classList.toggle('left', at >= n / 2);
    const present = series.filter((s) => s.values[at] !== undefined);
    fill(tip, h('strong', labels[at]), present.length ? present.map((s) => h('div', key(s), format(s.values[at]))) : h('div', 'None'));
  }

  const plot = svg('svg.plot', { 'aria-hidden': 'true', onpointermove: (event) => {
    const box = plot.getBoundingClientRect();
    point(Math.floor((n * (event.clientX - box.left)) / box.width));
  } },
  cursor,
  Array.from({ length: gridLines + 1 }, (_, i) => {
    const y = pct(1 - i / gridLines);
    return [svg('line.grid', { x2: '100%', y1: y, y2: y }), svg('text', { x: -8, y, dy: 4, 'text-anchor': 'end' }, i ? axis((top * i) / gridLines) : '0')];
  }),
  labels.map((label, i) => (n - 1 - i) % stride === 0 && svg('text', { x: pct((i + 0.5) / n), y: '100%', dy: 18, 'text-anchor': 'middle' }, label)),
  marks);

  point(at);
  const onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step) point(at + step);
  };
  return h('div.chart', { tabindex: 0, role: 'group', 'data-key': title, 'aria-label': `${title}. The arrow keys read each interval.`, onkeydown }, plot, tip);
}

const key = ({ name, tone }) => h(`span.key.${tone}`, name);
export const legend = (series) => h('div.legend', series.map(key));

export function stackedBars(options) {
  const { labels, series } = options;
  const n = labels.length;
  const top = ceiling(Math.max(...labels.map((_, i) => series.reduce((sum, s) => sum + (s.values[i] ?? 0), 0))), 1);
  const marks = labels.map((_, i) => {
    let stacked = 0;
    return series.filter((s) => s.values[i]).map((s) => {
      stacked += s.values[i];
      return svg(`rect.mark.${s.tone}`, { x: pct((i + 0.15) / n), width: pct(0.7 / n), y: pct(1 - stacked / top), height: pct(s.values[i] / top) });
    });
  });
  return chart({ ...options, top, marks });
}

// A line breaks where there is no value. Each run ends in a dot, so that a lone value shows.
export function lines(options) {
  const { labels, series } = options;
  const top = ceiling(Math.max(...series.flatMap((s) => s.values.map((value) => value ?? 0))), 0.01);
  const trace = (values) => values.map((value, i) =>
    (value === undefined ? '' : `${values[i - 1] === undefined ? 'M' : 'L'}${i + 0.5} ${(1 - value / top).toFixed(4)}`)).join('');
  const dots = ({ tone, values }) => values.map((value, i) => value !== undefined && values[i + 1] === undefined &&
    svg(`circle.mark.${tone}`, { cx: pct((i + 0.5) / labels.length), cy: pct(1 - value / top), r: 3.5 }));
  const marks = [
    svg('svg', { viewBox: `0 0 ${labels.length} 1`, preserveAspectRatio: 'none' }, series.map((s) => svg(`path.trace.${s.tone}`, { d: trace(s.values) }))),
    series.map(dots),
  ];
  return chart({ ...options, top, marks });
}

// One bar of parts, each {tone, value}, out of a whole.
export function meter(parts, whole) {
  let used = 0;
  return svg('svg.meter', { 'aria-hidden': 'true' }, parts.filter((part) => part.value > 0).map(({ tone, value }) => {
    used += value;
    return svg(`rect.mark.${tone}`, { x: pct((used - value) / whole), width: pct(value / whole), height: '100%' });
  }));
}
