// A part of a page that loads its data and keeps it fresh while it is on show.
import { fill, h } from './dom.js';
import { failure } from './parts/blocks.js';

const slowestRetry = 60_000;
const regions = new Set();

// Loads every region again, as after an action.
export function refresh() {
  for (const region of regions) region.update();
}

export function stopAll() {
  regions.clear();
}

document.addEventListener('visibilitychange', () => {
  if (!document.hidden) for (const region of regions) if (region.due) region.update();
});

// every is in milliseconds, or a function of the data; zero loads once.
export function live(load, render, every = 0) {
  const notice = h('div');
  const body = h('div.stack', h('div.loading', { role: 'status' }, 'Loading…'));
  const element = h('div.region', { 'aria-busy': 'true' }, notice, body);
  let timer, latest = 0, failures = 0, loaded = false;

  const region = {
    async update() {
      clearTimeout(timer);
      region.due = false;
      const attempt = ++latest;
      let pause;
      try {
        const data = await load();
        if (attempt !== latest || !regions.has(region)) return;
        swap(body, h('div', render(data)));
        fill(notice);
        [loaded, failures, pause] = [true, 0, typeof every === 'function' ? every(data) : every];
      } catch (error) {
        if (attempt !== latest || !regions.has(region)) return;
        if (error.status === undefined) reportError(error);
        if (!loaded) fill(body);
        swap(notice, h('div', failure(error, loaded, region.update)));
        const passing = error.status === 0 || error.status === 429 || error.status >= 500;
        pause = passing ? Math.min(slowestRetry, 2000 * 2 ** failures++) : 0;
      }
      element.removeAttribute('aria-busy');
      if (pause) timer = setTimeout(tick, pause);
    },
  };

  function tick() {
    const selection = getSelection();
    if (!regions.has(region)) return;
    if (document.hidden) region.due = true;
    else if (!selection.isCollapsed && body.contains(selection.anchorNode)) timer = setTimeout(tick, 1000); // someone is copying
    else region.update();
  }

  regions.add(region);
  region.update();
  return element;
}

const focusKey = (element) => element.dataset.key ?? element.getAttribute('href') ?? element.textContent;

// Replaces only the blocks that changed, and keeps the keyboard's place and any sideways scroll.
function swap(container, fresh) {
  const focused = container.contains(document.activeElement) && document.activeElement;
  const scrolls = [...container.querySelectorAll('.scroll')].map((box) => box.scrollLeft);
  const [olds, news] = [[...container.childNodes], [...fresh.childNodes]];
  if (olds.length !== news.length) fill(container, news);
  else olds.forEach((old, i) => old.isEqualNode(news[i]) || old.replaceWith(news[i]));

  container.querySelectorAll('.scroll').forEach((box, i) => { if (scrolls[i]) box.scrollLeft = scrolls[i]; });
  if (focused && !focused.isConnected) {
    [...container.querySelectorAll(focused.localName)].find((other) => focusKey(other) === focusKey(focused))?.focus({ preventScroll: true });
  }
}
