import { find, newIdempotencyKey, path, post, readAmount } from '../api.js';
import { h } from '../dom.js';
import { destination, money, words } from '../format.js';
import { back, card, code, facts, heading } from '../parts/blocks.js';
import { confirm, field, form, input, select } from '../parts/forms.js';
import { payerField } from '../parts/payer.js';
import { go, href } from '../router.js';
import { channels, rails } from '../terms.js';

const tricks = [
  ['Rejected', ['the reference ', code('simulate:reject')]],
  ['Stalled', ['the reference ', code('simulate:stall')]],
  ['Returned', ['the reference ', code('simulate:return')]],
  ['In review', ['the invented payee ', code('Viktor Blokhadin')]],
];

async function requestOf(values) {
  const account = await find(path`accounts/${values.account}`);
  if (!account) throw new Error(`There is no account with the id ${values.account}.`);
  return {
    account: account.id, currency: account.currency, amount: await readAmount(values.amount, account.currency),
    channel: values.channel, rail: values.rail, reference: values.reference || undefined, execute_on: values.execute_on || undefined,
    payee: values.bank_code ? { name: values.payee, bank_code: values.bank_code, account_number: values.number } : { name: values.payee, iban: values.number },
  };
}

export default function send({ query }) {
  const idempotencyKey = newIdempotencyKey();
  async function review(values) {
    const body = await requestOf(values);
    confirm({
      title: `Send ${money(body.amount, body.currency)}?`, verb: 'Send',
      content: facts([
        ['From', body.account], ['Payee', body.payee.name], ['Payee’s account', code(destination(body.payee))],
        ['Reference', body.reference], ['Rail', words(body.rail)], ['Execute on', body.execute_on],
      ]),
      act: async () => go(href(path`transfers/${(await post('transfers', { body, idempotencyKey })).id}`)),
    });
  }
  const named = (values) => values.map((value) => [value, words(value)]);
  return [
    back(href('transfers'), 'Transfers'),
    heading('Send a test transfer', 'This is a sandbox, so no real money moves.'),
    h('div.columns.lopsided',
      card(null, null, form(h('div.fields',
        payerField('Type its id, or pick one', { required: true, value: query.account }),
        field('Amount', input('amount', { required: true, inputmode: 'decimal', maxlength: 64 }), 'In the account’s currency, such as 1250.00'),
        field('Payee’s name', input('payee', { required: true, maxlength: 140 })),
        field('Reference (optional)', input('reference', { maxlength: 140 })),
        field('IBAN or account number', input('number', { required: true, maxlength: 64 }), 'Such as DE89 3704 0044 0532 0130 00'),
        field('Bank code', input('bank_code', { maxlength: 35 }), 'Leave it empty with an IBAN'),
        field('Channel', select('channel', named(channels))),
        field('Rail', select('rail', named(rails))),
        field('Execute on (optional)', input('execute_on', { type: 'date' }))),
      h('button.primary', 'Continue'), review)),
      card('To try another ending', 'with the built-in simulator', facts(tricks))),
  ];
}
