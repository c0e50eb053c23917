// What a reviewer decides on: list matches, rules that fired, people's notes, and the approvals so far.
import { h } from '../dom.js';
import { when, words } from '../format.js';
import { awaitsDecision, barred, decisions } from './acts.js';
import { code, twoLines } from './blocks.js';
import { table } from './table.js';

const matches = (found) => table([
  ['Party', (m) => words(m.party)],
  ['Listed as', (m) => twoLines(h('strong', m.name), m.alias !== m.name && `matched as ${m.alias}`), 'text'],
  ['Score', (m) => m.score.toFixed(2), 'number'],
  ['List entry and version', (m) => twoLines(`${m.list} ${m.uid}`, code(m.list_version))],
], found);

const note = (n) => h('div.note',
  h('small', h('strong', words(n.source)), n.by && [' by ', h('bdi', n.by)], ` · ${when(n.at)}`),
  n.text && h('p', n.text),
  n.matches && matches(n.matches));

export const evidence = (c) => [
  h('div.notes', c.notes.length ? c.notes.map(note) : h('p.muted', c.erased ? 'The evidence was erased with the customer’s data.' : 'The check gave no evidence beyond its verdict.')),
  awaitsDecision(c) && h('footer.decision',
    h('div', twoLines(h('strong', `${c.approvers.length} of 2 approvals`, c.approvers.length > 0 && `: ${c.approvers.join(', ')}`), barred(c))),
    h('div.actions', decisions(c))),
];
