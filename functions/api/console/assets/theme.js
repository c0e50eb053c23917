// Light or dark: the system's choice, until the person makes the other.
import { h } from './dom.js';
import { icon } from './parts/icons.js';

const system = matchMedia('(prefers-color-scheme: dark)');
const systemTheme = () => (system.matches ? 'dark' : 'light');
const theme = () => localStorage.getItem('theme') ?? systemTheme();
const apply = () => { document.documentElement.dataset.theme = theme(); };

function toggle() {
  const next = theme() === 'dark' ? 'light' : 'dark';
  if (next === systemTheme()) localStorage.removeItem('theme');
  else localStorage.setItem('theme', next);
  apply();
}

system.addEventListener('change', apply);
apply();

const label = 'Switch between light and dark';
export const themeButton = () => h('button.quiet', { type: 'button', 'aria-label': label, title: label, onclick: toggle }, icon('theme'));
