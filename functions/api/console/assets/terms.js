// The API's vocabulary, with the console's words and colours for it.
import { words } from './format.js';

export const channels = ['api', 'mobile', 'web', 'branch', 'file'];
export const rails = ['instant', 'standard', 'wire'];
export const checks = ['entitlements', 'limits', 'sanctions', 'fraud'];
export const statuses = ['settled', 'pending', 'submitted', 'scheduled', 'review', 'stalled', 'rejected', 'blocked', 'returned', 'cancelled'];
export const finalStatuses = ['settled', 'rejected', 'cancelled', 'blocked', 'returned'];

const tones = {
  good: ['settled', 'active', 'passed', 'held', 'approved', 'finished', 'running'],
  busy: ['pending', 'submitted', 'scheduled', 'checking', 'checked', 'deferred', 'gateway_pending', 'in_progress'],
  review: ['review', 'flagged'],
  warn: ['stalled', 'frozen', 'suspended', 'draining', 'parked', 'attempt_failed', 'contradicted', 'paused', 'gateway_paused', 'waiting'],
  bad: ['rejected', 'blocked', 'refused', 'hold_refused', 'damaged', 'missing'],
};

export const toneOf = (state) => Object.keys(tones).find((tone) => tones[tone].includes(state)) ?? 'plain';
export const stateName = (state) => (state === 'review' ? 'In review' : words(state));

export const causes = {
  no_answer: 'A step gave no answer',
  step_unavailable: 'A step is unavailable',
  sanctions_lists: 'Sanctions lists not usable',
  gateway_refused: 'Gateway would not take it',
  outcome_unknown: 'Outcome unknown',
  pending_too_long: 'Pending too long',
  contradiction: 'Gateway contradicts the outcome',
};

const reasons = {
  AC01: 'Wrong account number', AC04: 'Account closed', AC06: 'Account blocked', AG01: 'Not entitled',
  AM02: 'Over the transfer limit', AM03: 'Currency not allowed', AM04: 'Insufficient funds', AM14: 'Over a cumulative limit',
  CUST: 'Cancelled on request', FRAD: 'Fraud', MS03: 'No reason given', RR04: 'Sanctions',
};

export const reasonName = (code) => causes[code] ?? (reasons[code] ? `${reasons[code]} (${code})` : code);
