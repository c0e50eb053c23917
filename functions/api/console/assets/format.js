// Writes amounts, counts and times for people.
import { now } from './api.js';
import { digits } from './currencies.js';
import { session } from './session.js';

// A formatter costs far more to make than to use.
const formatters = new Map();
function formatter(Kind, options, locale) {
  const key = Kind.name + locale + JSON.stringify(options);
  if (!formatters.has(key)) formatters.set(key, new Kind(locale, options));
  return formatters.get(key);
}

// Intl reads a decimal string exactly, so no amount passes through a float.
export function money(minor, currency) {
  const places = digits[currency];
  if (places === undefined) return `${minor} minor units of ${currency || 'no currency'}`;
  return formatter(Intl.NumberFormat, { style: 'currency', currency, minimumFractionDigits: places, maximumFractionDigits: places })
    .format(`${minor}E-${places}`);
}

// Adds amounts by currency, never across them.
export function totals(items) {
  const sums = {};
  for (const { amount, currency } of items) sums[currency] = (sums[currency] ?? 0n) + BigInt(amount);
  return sums;
}

export const moneys = (sums) => Object.entries(sums ?? {}).map(([currency, amount]) => money(amount, currency)).join(' · ');

export const count = (n) => formatter(Intl.NumberFormat, {}).format(n);
export const compact = (n) => formatter(Intl.NumberFormat, { notation: 'compact', maximumSignificantDigits: 3 }).format(n);
export const counted = (n, one, many = `${one}s`) => `${count(n)} ${n === 1 ? one : many}`;
export const countOf = (rows) => rows.reduce((sum, row) => sum + row.count, 0);

// Rounds down, so that 100% means all.
export const percent = (part, whole) =>
  formatter(Intl.NumberFormat, { style: 'percent', maximumFractionDigits: 1, roundingMode: 'floor' }).format(part / whole);

const units = [['d', 86_400_000], ['h', 3_600_000], ['min', 60_000], ['s', 1000], ['ms', 1]];

export function duration(ms) {
  const [unit, size] = units.find(([, size]) => ms >= size) ?? units.at(-1);
  const value = ms / size;
  return `${formatter(Intl.NumberFormat, { maximumFractionDigits: value < 1 ? 2 : value < 10 ? 1 : 0 }).format(value)} ${unit}`;
}

export function age(at) {
  const ms = Math.max(1000, now() - Date.parse(at));
  const [unit, size] = units.find(([, size]) => ms >= size);
  return `${Math.floor(ms / size)} ${unit}`;
}

// Times are the tenant's, as the days of its limits and filters are.
export const zone = () => session.tenant?.time_zone || 'UTC';
const dated = (options, locale) => (at) => formatter(Intl.DateTimeFormat, { ...options, timeZone: zone() }, locale).format(new Date(at));

export const when = dated({ year: 'numeric', month: 'short', day: 'numeric', hour: '2-digit', minute: '2-digit', second: '2-digit', hourCycle: 'h23' });
export const clock = dated({ hour: '2-digit', minute: '2-digit', hourCycle: 'h23' });
export const isoDay = dated({ dateStyle: 'short' }, 'sv');
export const shortDay = (day) => formatter(Intl.DateTimeFormat, { month: 'short', day: 'numeric', timeZone: 'UTC' }).format(new Date(day));

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const words = (name) => (name === 'api' ? 'API' : capital(name.replaceAll('_', ' ')));

export const destination = (payee) =>
  payee.iban ? payee.iban.replaceAll(' ', '').toUpperCase().replace(/.{4}(?=.)/g, '$& ') : [payee.bank_code, payee.account_number].filter(Boolean).join(' / ');
