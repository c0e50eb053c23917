// Line icons on a 20 by 20 grid.
import { svg } from '../dom.js';

const paths = {
  overview: 'M4 16v-5M8 16V4M12 16V8M16 16v-3',
  transfers: 'M3 7h13l-3-3M17 13H4l3 3',
  reviews: 'M10 2.5l6 2.2v5c0 3.6-2.4 6.2-6 7.8-3.6-1.6-6-4.2-6-7.8v-5zM7.5 10l2 2 3.2-4',
  exceptions: 'M10 3l7.5 13.5h-15zM10 8.5v3.2M10 14.2v.1',
  queues: 'M3 5h14M3 10h14M3 15h8',
  accounts: 'M3 8l7-4.5L17 8zM5.5 10.5V14M10 10.5V14M14.5 10.5V14M3 16.5h14',
  batches: 'M5 2.5h6.5L15.5 6.5v11H5zM8 10h4.5M8 13.5h4.5',
  tenants: 'M3.5 3.5h5v5h-5zM11.5 3.5h5v5h-5zM3.5 11.5h5v5h-5zM11.5 11.5h5v5h-5z',
  quarantine: 'M3 4h14v3.5H3zM4.5 7.5V16h11V7.5M8.5 11h3',
  search: 'M9 3.5a5.5 5.5 0 100 11 5.5 5.5 0 000-11zM13 13l4 4',
  theme: 'M10 3a7 7 0 100 14 7 7 0 000-14zM10 3v14M10 7h6M10 10h7M10 13h6',
};

export const icon = (name) => svg('svg.icon', { viewBox: '0 0 20 20', 'aria-hidden': 'true' }, svg('path', { d: paths[name] }));
