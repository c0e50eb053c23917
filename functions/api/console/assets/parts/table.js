// Tables, their filters and their paging.
import { h } from '../dom.js';
import { go, here, hrefWith } from '../router.js';
import { empty } from './blocks.js';

export const pageSize = 50;

// A column is [title, cell(row), class]; a falsy one is left out. A click on a row follows its a.row link.
export function table(columns, rows, none) {
  if (!rows.length) return none;
  const shown = columns.filter(Boolean);
  return h('div.scroll', h('table', { onclick: followRow },
    h('thead', h('tr', shown.map(([title, , kind]) => h('th', { scope: 'col', class: kind }, title)))),
    h('tbody', rows.map((row) => h('tr', shown.map(([, cell, kind]) => h('td', { class: kind }, cell(row))))))));
}

function followRow({ target }) {
  if (!target.closest('a, button') && getSelection().isCollapsed) target.closest('tr')?.querySelector('a.row')?.click();
}

export function pager(page) {
  const { cursor } = here().query;
  return (cursor || page.next_cursor) && h('footer.pager',
    cursor && h('a.button', { href: hrefWith({}) }, 'First page'),
    page.next_cursor && h('a.button', { href: hrefWith({ cursor: page.next_cursor }) }, 'Next page'));
}

// A page of one of the API's lists. A rare filter can give an empty page that is not the last.
export const pagedTable = (columns, page, none) => [
  table(columns, page.data, page.next_cursor ? empty('Nothing matches so far', 'There is more to search on the next page.') : none),
  pager(page),
];

// Fields that set the query parameters of their names.
export function filters(...fields) {
  const apply = (event) => {
    event.preventDefault();
    go(hrefWith(Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, value.trim()]))));
  };
  const form = h('form.filters', { onsubmit: apply }, fields, h('button', { 'data-key': 'filter' }, 'Filter'));
  const { query } = here();
  const controls = [...form.elements].filter((control) => control.name);
  for (const control of controls) {
    control.value = query[control.name] ?? '';
    control.dataset.key = control.name;
  }
  if (controls.some(({ name }) => query[name])) {
    form.append(h('a', { href: hrefWith(Object.fromEntries(controls.map(({ name }) => [name, null]))) }, 'Clear'));
  }
  return form;
}
