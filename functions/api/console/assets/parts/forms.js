// Fields, and the dialog that stands before every consequential act.
import { fill, h } from '../dom.js';
import { capital } from '../format.js';
import { refresh } from '../live.js';
import { banner, toast } from './blocks.js';

export const field = (label, control, hint) => h('label.field', h('span', label), control, hint && h('small', hint));

export const input = (name, attributes = {}) => h('input', { name, autocomplete: 'off', spellcheck: 'false', ...attributes });

// choices are [value, title] pairs.
export const select = (name, choices, attributes = {}) =>
  h('select', { name, ...attributes }, choices.map(([value, title]) => h('option', { value }, title)));

export const checkbox = (name, label) => h('label.check', h('input', { type: 'checkbox', name }), label);

export const noteField = (label, required) => field(label, h('textarea', { name: 'note', rows: 3, maxlength: 2000, required }));

const shownProblems = 20;

// The API's own words, less the names of its parameters.
export function problemBanner(error) {
  const plain = (text) => capital(text.replace(/^query\.typed: /, '').replace(/^(body|query)\./, ''));
  const details = (error.body?.errors ?? []).filter(({ message }) => !error.message.includes(message));
  const more = Math.max(0, details.length - shownProblems) + (error.body?.more_problems ?? 0);
  if (details.length === 0 && error.message.startsWith('header.Idempotency-Key')) {
    return banner('bad', 'This form has been sent already, with other details. Look for what it made before you start a new one.');
  }
  return banner('bad', plain(error.message), details.length > 0 && h('ul',
    details.slice(0, shownProblems).map(({ location, message }) => h('li', plain(location ? `${location}: ${message}` : message))),
    more > 0 && h('li', `and ${more} more`)));
}

// A form that runs one submission at a time, and shows why it failed. submit gets the trimmed values.
export function form(content, buttons, submit) {
  const problem = h('div.problem');
  const element = h('form.form', { onsubmit }, content, problem, h('div.actions', buttons));
  async function onsubmit(event) {
    event.preventDefault();
    if (element.ariaBusy) return;
    element.ariaBusy = 'true';
    fill(problem);
    try {
      await submit(Object.fromEntries([...new FormData(element)].map(([name, value]) => [name, value.trim?.() ?? value])));
    } catch (error) {
      fill(problem, problemBanner(error));
    }
    element.ariaBusy = null;
  }
  return element;
}

// Asks, then runs act, which may return a line to announce. A failure stays in the dialog, to be tried again.
export function confirm({ title, text, content, verb, danger, act }) {
  const body = form(
    [h('h2', title), text && h('p.muted', text), content],
    [
      h('button', { type: 'button', onclick: () => body.ariaBusy || dialog.close() }, 'Go back'),
      // The second half of a double click may land on a dialog that the first half opened.
      h(danger ? 'button.danger' : 'button.primary', { onclick: (event) => event.detail > 1 && event.preventDefault() }, verb),
    ],
    async (values) => {
      try {
        const done = await act(values);
        dialog.close();
        if (done) toast(done);
      } finally {
        refresh();
      }
    });
  const dialog = h('dialog', { 'aria-label': title, onclose: () => dialog.remove(), oncancel: (event) => body.ariaBusy && event.preventDefault() }, body);
  document.body.append(dialog);
  dialog.showModal();
}

// A button whose failure is announced. key tells it from its like in other rows.
export function action(label, run, { kind, key = '' } = {}) {
  const onclick = async ({ currentTarget: button }) => {
    if (button.ariaBusy) return;
    button.ariaBusy = 'true';
    try {
      await run();
    } catch (error) {
      toast(capital(error.message));
    }
    button.ariaBusy = null;
  };
  return h('button', { type: 'button', class: kind, 'data-key': label + key, onclick }, label);
}
