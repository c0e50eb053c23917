import { h } from '../dom.js';
import { capital } from '../format.js';
import { banner } from '../parts/blocks.js';
import { field, form, input } from '../parts/forms.js';
import { brand } from '../parts/shell.js';
import { themeButton } from '../theme.js';

export const signInPage = (signIn, why) => h('main.signin',
  h('div.card',
    h('header', brand(), themeButton()),
    form([
      h('h1', 'Sign in'),
      why && banner('warn', capital(why)),
      field('API key', input('key', { type: 'password', required: true, placeholder: 'sk_…' }),
        'It stays in this tab, and is forgotten when you close it. Its roles decide what you can see and do.'),
    ], h('button.primary', 'Sign in'), ({ key }) => signIn(key))));
