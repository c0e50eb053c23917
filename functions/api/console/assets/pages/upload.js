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

const boxes = { skip_faulty: 'Skip faulty payments', skip_duplicates: 'Skip repeated payments', allow_duplicate: 'Pay repeated payments again' };

// A refusal names the API's parameters, which here are boxes.
function reworded(error) {
  error.message = error.message.replace(/set (skip_faulty|skip_duplicates|allow_duplicate)/g, (_, name) => `go back and tick “${boxes[name]}”`);
  throw error;
}

function ifRepeated({ allow_duplicate, skip_duplicates }) {
  if (allow_duplicate) return 'Paid again';
  return skip_duplicates ? 'Left out; the rest are paid' : 'Any one refuses the whole file';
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
      ['Payments sent before', ifRepeated(options)],
    ]),
    act: async () => {
      const query = { ...options };
      for (const name of Object.keys(boxes)) query[name] = Boolean(options[name]);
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
        checkbox('skip_duplicates', `${boxes.skip_duplicates}, which an earlier batch has, and pay the rest`),
        checkbox('allow_duplicate', boxes.allow_duplicate),
      ], h('button.primary', 'Continue'), review)),
      card('Formats', null, facts(formats))),
  ];
}
