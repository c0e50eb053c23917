import { get, post } from '../api.js';
import { h } from '../dom.js';
import { count, words } from '../format.js';
import { live } from '../live.js';
import { badge, card, code, empty, facts, heading } from '../parts/blocks.js';
import { action, confirm } from '../parts/forms.js';
import { transferList } from '../parts/links.js';
import { pagedTable, pageSize } from '../parts/table.js';

const take = ({ name }, verb, dialog) => action(verb, () => confirm({
  ...dialog, verb, title: `${verb} this entry?`, content: facts([['Entry', code(name)]]),
  act: async () => {
    await post(`quarantine/${verb.toLowerCase()}`, { body: { name } });
    return 'Done.';
  },
}), { key: name });

const columns = [
  ['Entry', (e) => [code(e.name), e.damaged && badge('damaged')], 'text'],
  ['Function', (e) => words(e.function)],
  ['Records', (e) => count(e.records), 'number'],
  ['Tenants', (e) => e.tenants?.join(', '), 'text'],
  ['Transfers', (e) => transferList(e.transfers ?? [])],
  ['', (e) => h('div.actions',
    take(e, 'Discard', { danger: true, text: 'A discarded record cannot be brought back.' }),
    take(e, 'Redrive', { text: 'Its records are appended to the log again.' }))],
];

export default ({ query: { cursor } }) => [
  heading('Quarantine', 'Records of the log that a function could not handle, set aside so that the rest could go on'),
  card(null, null, live(() => get('quarantine', { cursor, limit: pageSize }), (page) => pagedTable(columns, page, empty('Nothing is in quarantine')), 30_000)),
];
