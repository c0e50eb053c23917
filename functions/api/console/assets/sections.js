// Every page, and who may see it. pages/NAME.js shows #/NAME, and pages/DETAIL.js shows #/NAME/ID.
import { can, menders, session, tenantRoles } from './session.js';

export const sections = [
  { name: 'tenants', title: 'Tenants', roles: ['operator'], platform: true },
  { name: 'quarantine', title: 'Quarantine', roles: ['operator'], platform: true },
  { name: 'overview', title: 'Overview', roles: [...tenantRoles, 'operator'] },
  { name: 'transfers', title: 'Transfers', roles: tenantRoles, detail: 'transfer' },
  { name: 'reviews', title: 'Reviews', roles: ['review'] },
  { name: 'exceptions', title: 'Exceptions', roles: menders },
  { name: 'queues', title: 'Queues', roles: menders },
  { name: 'accounts', title: 'Accounts', roles: tenantRoles, detail: 'account' },
  { name: 'batches', title: 'Batches', roles: tenantRoles, detail: 'batch' },
  { name: 'send', title: 'Send a test transfer', roles: ['payments'], under: 'transfers', sandbox: true },
  { name: 'upload', title: 'Upload a batch', roles: ['payments'], under: 'batches' },
];

export const allowed = (section) =>
  can(...section.roles) && Boolean(section.platform || session.tenant) && (!section.sandbox || session.tenant.mode === 'sandbox');

export const mayOpen = (name) => allowed(sections.find((section) => section.name === name));
