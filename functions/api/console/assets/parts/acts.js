// What a person can do to one transfer. Each gives its button, or nothing if the key or the transfer rules it out.
import { path, post } from '../api.js';
import { money } from '../format.js';
import { can, menders, session } from '../session.js';
import { code, facts } from './blocks.js';
import { action, confirm, field, noteField, select } from './forms.js';

const summary = (t) => facts([['Amount', money(t.amount, t.currency)], ['Payee', t.payee?.name], ['From', t.account], ['Transfer', code(t.id)]]);

function act(t, label, route, { kind, fields, body, done, ...dialog }) {
  return action(label, () => confirm({
    verb: label, ...dialog, content: [summary(t), fields?.()],
    act: async (values) => done(await post(path`transfers/${t.id}/${route}`, { body: body?.(values) })),
  }), { kind, key: t.id });
}

// A sanctions match can only be ended by a reviewer.
export const cancel = (t) => can('payments', 'admin') && ['scheduled', 'pending', 'review', 'stalled'].includes(t.status) && t.reason?.code !== 'RR04' &&
  act(t, 'Cancel transfer', 'cancel', {
    title: 'Cancel this transfer?', danger: true, text: 'It will never be paid, and any funds held for it are released.',
    done: () => 'The transfer is cancelled.',
  });

export const replay = (t) => can(...menders) && t.status === 'stalled' &&
  act(t, 'Replay', 'replay', {
    title: 'Replay this transfer?', text: 'It resumes at the step where it stalled. If the gateway may have it, the gateway is asked first.',
    done: () => 'The transfer is on its way again.',
  });

// Takes an item of GET /v1/exceptions.
export function resolve(t) {
  const contradiction = t.cause === 'contradiction';
  return can(...menders) && (contradiction || t.step === 'gateway') && act(t, 'Resolve', 'resolve', {
    title: contradiction ? 'Close this contradiction?' : 'Record what happened at the gateway',
    text: contradiction ? 'Closing it moves no money. Correct the books with a return, a deposit or a withdrawal.'
      : 'The gateway is asked once more, and its answer beats yours.',
    fields: () => [
      !contradiction && field('Outcome', select('outcome', [['', 'Choose…'], ['settled', 'It was paid'], ['rejected', 'It was not paid']], { required: true })),
      noteField('How you know', true),
    ],
    body: (values) => values, done: () => 'Your ruling is recorded.',
  });
}

const decide = (t, label, decision, options) =>
  act(t, label, 'review', { fields: () => noteField('Note (optional)', false), body: ({ note }) => ({ decision, note }), ...options });

const isMine = (person) => person.split('+').some((name) => session.me.person.split('+').includes(name));

// Why this person cannot give one of a case's two approvals, if they cannot.
export const barred = (c) =>
  (isMine(c.submitter) && 'You submitted this, so two other people must approve it.') ||
  (c.approvers.some(isMine) && 'You have approved this. The second approval must be another person’s.');

export const awaitsDecision = (c) => c.status === 'review' || (c.status === 'blocked' && !c.funds_released);

// Takes a case of GET /v1/reviews.
export function decisions(c) {
  const last = c.approvers.length > 0;
  if (c.status === 'blocked') {
    return !barred(c) && decide(c, 'Release funds', 'release', {
      title: 'Release the blocked funds?', text: 'Once two people agree, the money goes back to the account. The transfer stays unpaid.',
      done: (t) => (t.funds_released ? 'The funds are released.' : 'Recorded. A second person must agree.'),
    });
  }
  return [
    decide(c, 'Block', 'block', {
      title: 'Block this transfer?', danger: true, text: 'It is not paid, and its funds are frozen until two people release them.',
      done: () => 'The transfer is blocked.',
    }),
    decide(c, 'Reject', 'reject', {
      title: 'Reject this transfer?', danger: true, text: 'It is not paid, and its funds go back to the account.',
      done: () => 'The transfer is rejected.',
    }),
    !barred(c) && decide(c, 'Approve', 'approve', {
      kind: 'primary', title: 'Approve this transfer?',
      text: last ? 'Yours is the second approval, so it will be paid.' : 'It is paid as soon as two people have approved it.',
      done: (t) => (t.status === 'review' ? 'Approved. A second person must approve it too.' : 'Approved by two people, and on its way.'),
    }),
  ];
}
