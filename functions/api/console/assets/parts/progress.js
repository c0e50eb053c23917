// How far a batch has got.
import { finalStatuses, statuses, toneOf } from '../terms.js';
import { badge } from './blocks.js';
import { meter } from './charts.js';

export const statusesOf = (batch) => statuses.filter((status) => batch.by_status?.[status]);

export const hasEnded = (batch) => batch.done && statusesOf(batch).every((status) => finalStatuses.includes(status));

export function batchBadge(batch) {
  if (batch.state !== 'accepted') return badge(batch.state);
  return badge(hasEnded(batch) ? 'finished' : batch.done ? 'waiting' : 'in_progress');
}

export const progress = (batch) =>
  meter(statusesOf(batch).map((status) => ({ tone: toneOf(status), value: batch.by_status[status] })), batch.count);
