import { newIdempotencyKey, path, post } from '../api.js';
import { h } from '../dom.js';
import { count, words } from '../format.js';
import { back, card, code, facts, heading } from '../parts/blocks.js';
import { checkbox, confirm, field, form, input, select } from '../parts/forms.js';
import { payerField } from '../parts/payer.js';
import { go, href } from '../router.js';
import { session } from '../session.js';

const formats = [
  ['CSV', ['the columns ', code('payee_name, iban, amount, currency, reference')]],
  ['pain.001', 'ISO 20022 credit transfer initiation'],
  ['NACHA', 'ACH credits'],
];

const boxes = { skip_faulty: 'Skip faulty payments', allow_duplicate: 'Allow a duplicate' };

// A refusal names the API's parameters, which here are boxes.
function reworded(error) {
  error.message = error.message.replace(/set (skip_faulty|allow_duplicate)/, (_, name) => `go back and tick “${boxes[name]}”`);
  throw error;
}

export default function upload() {
  const idempotencyKey = newIdempotencyKey();
  const review = ({ file, ...options }) => confirm({
    title: 'Pay this file?', verb: 'Upload and pay',
    text: `Its payments start as soon as it is accepted${session.tenant.mode === 'live' ? ', and move real money' : ''}.`,
    content: facts([
      ['File', `${file.name} (${count(file.size)} bytes)`],
      ['From', options.account || 'The accounts that the file names'],
      ['Faulty payments', options.skip_faulty ? 'Left out; the rest are paid' : 'Any one refuses the whole file'],
      ['If sent before', options.allow_duplicate ? 'Paid again' : 'Refused'],
    ]),
    act: async () => {
      const query = { ...options, skip_faulty: Boolean(options.skip_faulty), allow_duplicate: Boolean(options.allow_duplicate) };
      const batch = await post('batches', { query, body: file, idempotencyKey }).catch(reworded);
      go(href(path`batches/${batch.id}`));
    },
  });
  return [
    back(href('batches'), 'Batches'),
    heading('Upload a batch', 'The whole file is checked before anything is paid.'),
    h('div.columns.lopsided',
      card(null, null, form([
        field('File', input('file', { type: 'file', required: true })),
        h('div.fields',
          payerField('Pays where the file names none of your accounts'),
          field('Rail', select('rail', ['standard', 'instant', 'wire'].map((rail) => [rail, words(rail)])), 'Where the file names none'),
          field('Initiator (optional)', input('initiator', { maxlength: 128 }), 'For an account with mandates')),
        checkbox('skip_faulty', `${boxes.skip_faulty}, and pay the rest`),
        checkbox('allow_duplicate', `${boxes.allow_duplicate} of an earlier batch`),
      ], h('button.primary', 'Continue'), review)),
      card('Formats', null, facts(formats))),
  ];
}
