export const variables = {
  n: 3,
  ratio: 1.5,
  nothing: null,
  host: "dc1-web-eu-07",
  roles: ["web", "db"],
  vm: { cores: 2, tags: ["a"], disk: { size: "8G" }, items: 1, note: null },
  vms: [
    { name: "b", zone: "x", cores: 4, on: true },
    { name: "A", zone: "y", cores: 2, on: false },
    { name: "c", zone: "x", cores: 2, on: true },
  ],
};

export const files = {
  "lib.j2": "{% set size = 4 %}{% set _own = 1 %}{% macro vm(n) %}<{{ n }}:{{ size }}>{% endmacro %}body",
  "context.j2": "{% macro show() %}{{ local }}{% endmacro %}",
  "part.j2": "[{{ i | default('-') }}{% set leak = 1 %}]\n",
  "base.j2": "<{% block a %}A{% endblock %}|{% block b %}B{{ x | d }}{% endblock b %}>",
  "middle.j2": "{% extends 'base.j2' %}{% block a %}M{{ super() }}{% endblock %}",
  "required.j2": "{% block a required %}{% endblock %}",
  "data.json": '{"count": {{ 1 + 1 }}, "names": ["x"]}',
};

const lines = (text: string) => text.trim().split("\n");
/** Expressions, set apart by new lines or by `;;`. */
const printed = (text: string) =>
  text
    .trim()
    .split(/\n| ;; /)
    .map((one) => `{{ ${one} }}`);

export const expressions = printed(String.raw`
roles ;; vm ;; true, False, none ;; (1,) ;; () ;; {1: 'a', (1, 2): 2, none: 3, 1.0: 'b'} ;; {'a': {'b': 1}}
["it's", 'a"b', 'a\'"', '\n\t\\', 'é\x00\u00a0😀'] ;; 'a' "b" ;; '\d\101' ;; 0x1f, 0o17, 0b11, 1_000
1.0, 1e3, 1e16, 1e-5, 0.1 + 0.2, -0.0, 1e100 ;; 7 / 2, 4 / 2, 7 // 2, -7 // 2, 7.5 // 2, -7 % 3, 7 % -3, -7.5 % 2
2 ** 100, 2 ** -1, 2 ** 3 ** 2 ;; true + 1, -true, +n ;; 1 + 2 * 3 ~ '' == '' if false else 0 ;; 'a' ~ 1 ~ none
'ab' * 2, 2 * [1], (1,) * 2, [1] + [2], (1,) + (2,), 'a' * -1 ;; 1 < n < 5, 1 < n < 2, 1 == 1.0, [1] == (1,)
[1, 2] < [1, 3], 'a' < 'B', (1,) <= (1,) ;; 'web' in roles, 'x' not in host, 'cores' in vm, 2 in range(3)
[] or 'x', {} or 0, '' and 1, 0.0 or none, not [], not '0' ;; 'a' if n else 'b' ;; 'a' if not n ;; ('a' if 0) ~ 'b'
host[0], host[-1], host[4:7], host[::-1], host[:-3], roles[1:], (1, 2, 3)[::2], roles.0, host[9:2:-2], 'a😀b'[1:]
vm.disk.size, vm['items'], vm.note, vm.nope is defined, roles[5] is defined ;; vm.items() ;; vm.keys(), vm.values()
vm.get('x'), vm.get('x', 1), vm.get('note', 1), vm.pop('cores'), vm.setdefault('z', []), vm.popitem(), vm.copy()
roles.append(1), roles.extend('ab'), roles.insert(-1, 0), roles.pop(), roles.remove('db'), roles.index(1), roles
roles.sort(), roles, roles.count('db') ;; vm.update({'a': 1}, b=2), vm ;; dict(a=1), dict([(1, 2)]), dict(vm, **{'q': 1})
range(3), range(1, 9, 3) | list, range(5, 0, -2) | list, range(0) | list, range(3, 1, 5) | list, range(*[1, 3]) | list
'%02d' % n ;; '%s-%03d' % ('a', 7) ;; '%(a)s %(b)r' % {'a': 1, 'b': 'x'} ;; '%5.1f|%-5s|%+d|%x|%#X|%o|%%' % (2.25, 'a', 1, 255, 255, 8)
'%e %g %g %.0f %.2f' % (1234.5, 0.00001234, 100000000, 2.5, 2.675) ;; '%s' % roles ;; '%d %c %*d %.2s' % (3.9, 65, 4, 1, 'abc')
'{}'.format(n) ;; '{0}{1}{0}'.format('a', 'b') ;; '{a}{{}}'.format(a=roles) ;; '{:02d}|{:>5}|{:*^6}|{!r}'.format(1, 'a', 'b', 'c')
'{:,}|{:.2f}|{:08.3f}|{:#x}|{:.1%}|{:.3}|{:_b}'.format(1234567, 1, -1.5, 255, 0.256, 100.0, 255) ;; '{0[cores]} {1:{2}}|'.format(vm, 'a', 3)
host.split('-')[3] ;; ' a  b '.split(), 'a,b,c'.split(',', 1), 'a,b,c'.rsplit(',', 1), ' a b c '.split(none, 1), ''.split(',')
'xxaxx'.strip('x'), ' a '.lstrip(), ' a '.rstrip(), 'aaa'.replace('a', 'b', 2), 'ab'.replace('', '-'), 'a'.replace('a', '$&')
host.upper(), host.title(), host.capitalize(), 'aB'.swapcase(), host.startswith(('x', 'dc')), host.endswith('07')
host.find('-'), host.rfind('-'), host.find('-', 5), host.find('?'), host.count('-'), host.partition('-'), host.rpartition('?')
'-7'.zfill(4), 'a'.center(4, '*'), 'a'.ljust(3), 'a'.rjust(3, '0'), '12'.isdigit(), 'a1'.isalpha(), 'a1'.islower(), ''.isspace()
'a\nb\r\n\nc\n'.splitlines(), '-'.join(roles), host.removeprefix('dc1-'), host.removesuffix('')
nope | default('x'), '' | default('x', True), nothing | d('x'), vm.nope | default(1) ;; '%s:%d' | format('a', 1), '%(a)s' | format(a=1)
'12' | int, '1.9' | int, 'x' | int(5), 'ff' | int(base=16), '0x1f' | int(0, 16), nothing | int, 2.9 | int, '007' | int, '' | int
'1.5' | float, 'x' | float, 1 | float, -3 | abs, 2.5 | round, 2.675 | round(2), 3 | round, 1250 | round(-2), 2.1 | round(0, 'ceil')
1 | filesizeformat, 1500000 | filesizeformat, 2048 | filesizeformat(true) ;; 'a😀' | length, vm | count, roles | first, host | last
roles | join(','), vms | join('/', attribute='name'), host | list, roles | reverse | list, host | reverse, vm | items | list
vms | map(attribute='name') | sort, roles | map('upper') | list, vms | map(attribute='q', default=0) | list, roles | map('replace', 'b', '') | list
vms | selectattr('on') | list, vms | rejectattr('zone', 'eq', 'x') | list, range(6) | select('odd') | list, [0, 1] | reject | list
vms | sort(attribute='cores,name', reverse=true) ;; vms | groupby('zone') ;; (vms | groupby('cores'))[0].grouper ;; vms | sum(attribute='cores')
[[1], [2]] | sum(start=[]), [3, 1] | min, vms | max(attribute='cores'), [1, 2, 1.0] | unique | list, ['a', 'A'] | unique(false) | list
{'b': 1, 'A': 2} | dictsort, {'b': 1, 'a': 2} | dictsort(by='value') ;; range(5) | batch(2, 0) | list, range(7) | slice(3, 'x') | list
'a\n\nb\n' | indent(2) ;; 'a\n\nb' | indent('> ', true, true) ;; "it's a-b" | title, ' a ' | trim, 'a' | center(4), 'a b' | wordcount
'one two three four five' | truncate(12), 'one two three four five' | truncate(12, true) ;; '<a "b">&' | e ;; roles | string
'a b/é' | urlencode, {'a': 'b c', 'd': '/'} | urlencode ;; {'a': '<', 'b': none} | xmlattr ;; vm | tojson ;; ['<é😀', 1.0, {}, [1]] | tojson(2)
n is odd, n is even, n is divisibleby 3, n is number, ratio is float, true is integer, nothing is none, n is not string
vm is mapping, host is iterable, n is iterable, roles is sequence, range is callable, n is in [3], n is gt 2, 'a' is lower, n is sameas n
'upper' is filter, 'odd' is test, true is true, 1 is true, false is boolean ;; (host | attr('upper'))() ;; [7] | random
`);

export const statements = [
  ...lines(`
a {{- n -}} b {#- note -#} c {%+ if n +%} d {% endif %}{# {{ x #}
{% raw %}{{ n }}{% if %}{% endraw %} {%- raw -%} a {%- endraw %} {{ '}}' }} { } #}
{% if n == 1 %}a{% elif n == 3: %}b{% else %}c{% endif %}{% if [] %}x{% endif %}
{% set a, (b, c) = 1, (2, 3) %}{{ a, b, c }}{% set t | upper %}x{{ a }}{% endset %}{{ t }}
{% set x = 0 %}{% for i in range(3) %}{{ x }}{% set x = x + 1 %}{{ x }}{% endfor %}{{ x }}{{ i is defined }}
{% set ns = namespace(x=0) %}{% for i in range(4) %}{% set ns.x = ns.x + i %}{% endfor %}{{ ns.x }}
{% for k, v in vm.disk.items() %}{{ k }}={{ v }}{% endfor %}{% for k in vm %}{{ k }}{% endfor %}
{% for v in vms if v.on %}{{ loop.index, loop.index0, loop.revindex, loop.first, loop.last, loop.length }}{% endfor %}
{% for i in 1, 1, 2 %}{{ loop.cycle('a', 'b'), loop.changed(i), loop.previtem | d, loop.nextitem | d }}{% endfor %}
{% for i in [] %}a{% else %}b{% endfor %}{% for i in [1] %}{% break %}{% else %}c{% endfor %}
{% for i in range(9) %}{% if i is odd %}{% continue %}{% elif i > 4 %}{% break %}{% endif %}{{ i }}{% endfor %}
{% for x in [1, [2, [3]]] recursive %}{% if x is iterable %}({{ loop(x) }}){% else %}{{ x }}@{{ loop.depth }}{% endif %}{% endfor %}
{% macro m(a, b=a + 1) %}{{ a, b, varargs, kwargs }}{% endmacro %}{{ m(1) }}{{ m(1, none, 3, z=4) }}{{ m(b=1, a=2) }}{{ m.name }}
{% macro f(k) %}{{ k }}{{ f(k - 1) if k }}{% endmacro %}{{ f(40) }}
{% macro m(a) %}{{ a is defined }}{{ late }}{% endmacro %}{% set late = 1 %}{{ m() }}
{% macro m() %}<{{ caller(1) }}>{% endmacro %}{% call(x) m() %}{{ x + n }}{% endcall %}
{% filter upper | replace('A', 'b') %}a{{ host }}{% endfilter %}{% with n = 1, b = n %}{{ n, b }}{% endwith %}{{ n }}
{% set all = [] %}{% for r in roles %}{% do all.append(r) %}{% endfor %}{% do vm.update({'all': all}) %}{{ vm }}
{% set c = cycler(1, 2) %}{{ c.next(), c.current, c.next(), c.next() }}{% set j = joiner() %}{{ j() }}a{{ j() }}
{% import 'lib.j2' as lib %}{{ lib.vm(1), lib.size, lib._own is defined }}{{ lib }}
{% from 'lib.j2' import vm as v, size %}{{ v(size) }}
{% set local = 1 %}{% from 'context.j2' import show with context %}{{ show() }}
{% for i in [1] %}{% include 'part.j2' %}{% include 'part.j2' without context %}{% endfor %}{{ leak is defined }}
{% include 'no' ignore missing %}{% include ['no', 'part.j2'] %}
a{% extends 'middle.j2' %}b{% set x = 1 %}{% block a %}C{{ super() }}{{ self.b() }}{% endblock %}
{% for i in [1] %}{% block a scoped %}{{ i }}{% endblock %}{% block b %}{{ i is defined }}{% endblock %}{% endfor %}
{% extends 'required.j2' %}{% block a %}ok{% endblock %}
`),
  "web:\r\n{% for i in range(2) %}\r\n  - web{{ '%02d' % i }}\r\n{% endfor %}\r\n",
  "a:\n  {%- if n %}\n  b\n  {% endif -%}\n\n  {# c #}\n  {{ n }}\n  {%+ if n +%}\nd{% endif %}\n",
  "  {% raw %}\n a\n  {% endraw %}\nb\n\n",
];

export const mistakes = [
  ...printed(`
nope ;; vm.nope ;; roles[9] ;; nope.a | default(1) ;; nope == 1 ;; nope | length ;; not nope ;; nope ~ '' ;; nope | int
1 + 'a' ;; 1 / 0 ;; 1 % 0 ;; 1 < 'a' ;; none > 1 ;; '%d' % 'a' ;; '%s %s' % 1 ;; 'a' % 1 ;; '{} {}'.format(1) ;; '{:d}'.format('a')
','.join([1]) ;; n() ;; n | nope ;; n is nope ;; {[]: 1} ;; [] | first ;; 1 in 'a' ;; range(1.5) ;; 'a'.split('') ;; roles[::0]
1 + ;; (1 ;; 'a ;; 010 ;; a b ;; f(a=1, 2) ;; n | length ;; vm.pop('x') ;; [1, 'a'] | sort ;; n | round(nope=1)
`),
  ...lines(`
{% for i in n %}{% endfor %}
{% for a, b in [(1, 2, 3)] %}{% endfor %}
{% if n %}
{% for i in roles %}{% endif %}
{% endfor %}
{% break %}
{# open
{% raw %}a
{% set vm.a = 1 %}
{% set true = 1 %}
{% macro m(a) %}{% endmacro %}{{ m(1, 2) }}
{% macro m(a) %}{% endmacro %}{{ m(b=2) }}
{% include 'no' %}
{% set local = 1 %}{% from 'context.j2' import show %}{{ show() }}
{% from 'lib.j2' import _own %}
{% extends 'required.j2' %}
`),
];

export const saltCases = [
  ...printed(String.raw`
vm | json ;; vm | json(false, 2) ;; '{"a": [1, 1.5, null]}' | load_json ;; 'a"b\n' | yaml_dquote ;; "it's" | yaml_squote
'a: b' | yaml_encode ;; 1 | yaml_encode ;; true | yaml_encode ;; none | yaml_encode ;; 1.5 | yaml_encode ;; 1e20 | yaml_encode
host | regex_replace('(\\w+)-(?P<x>\\d+)$', '\\g<x>_\\1') ;; 'A\nb' | regex_replace('^[ab]', '$&', true, true) ;; 'ab' | regex_replace('x*', '-')
host | regex_search('(w..)-(x)?') ;; host | regex_search('web') ;; host | regex_match('web') ;; host | regex_match('(?i)(DC)(.)') ;; host | regex_search('?')
'a.b-c d_é/' | regex_escape ;; host is match('dc'), host is match('web') ;; ['Yes', 'on', '1', 0, 2, none, [], [0], 1.5] | map('to_bool') | list
vm | traverse('disk:size'), vm | traverse('tags:0'), vm | traverse('a:b', 'x'), vms | traverse('name'), vm | traverse('note', 1)
host | uuid ;; 'é' | uuid ;; 1040814000 | strftime ;; '1040814000' | date_format('%d %b %y') ;; none | strftime | length
1709251199 | strftime('%F %T %j %w %a %A %B %I%p %s %%') ;; 1704067500.5 | strftime(format='%Y%m%d-%H%M%S %I %j')
'é' | base64_encode ;; 'w6k=' | base64_decode ;; host | md5 ;; host | sha1 ;; host | sha256 ;; host | sha512
[1, 2, 2] | union([3, 1]), [1, 2] | intersect([2, 3]), [1, 2] | difference([2]), [1, 2] | symmetric_difference([2, 3])
['a', 'A', 'a', [1], [1]] | unique ;; ['a', 'B'] | min, ['a', 'B'] | max, [1, 2] | avg ;; roles | is_list, host | is_list, vm | is_iter, host | is_iter
"a b'c" | quote, host | quote, '' | quote ;; host | sequence, roles | sequence, vm | sequence ;; [1, [2, [3, none]]] | flatten, [1, [2, [3]]] | flatten(1)
roles | zip([1, 2, 3]) | list ;; '/etc' | path_join('salt', '/cloud')
`),
  "{% import_json 'data.json' as d %}{{ d }}{% import_text 'data.json' as t %}{{ t }}",
  '{% load_json as d %}{"a": {{ n }} }{% endload %}{{ d.a }}',
];

const addresses =
  `10.1.2.3 10.1.2.3/30 10.1.2.3/31 10.1.2.3/32 192.0.2.9/255.255.255.248 192.0.2.9/0.0.0.3 172.32.0.1
  127.0.0.1 169.254.0.9 224.0.0.5 240.0.0.1 0.0.0.0 100.64.0.1 2001:0DB8:0:0:1:0:0:1 2001:db8::1/126 2001:db8::/127
  2600::1 :: ::1 fe80::1 fec0::1 fd00::1 ff02::2 4000::1 64:ff9b::192.0.2.1 1:2:3:4:5:6:7::
  10.1.2 010.1.2.3 10.1.2.3/33 10.1.2.3/ 10.1.2.3/8/8 10.1.2.3/255.0.255.0 ::1/255.0.0.0 ::/129 router1`.split(
    /\s+/,
  );
const kinds = "public,private,ll,site_local,lo,multicast,reserved,unspecified".split(",");

export const networkCases = [
  ...["is_ip", "is_ipv4", "is_ipv6", "ipaddr", "ipv4", "ipv6", "ip_host", "network_hosts", "network_size"],
  ...[...kinds, "private, loopback"].map((kind) => `ipaddr('${kind}')`),
  ...["is_ip(options='global')", "ip_host(version=6)", "network_size('private', 4)"],
].map(
  (filter) =>
    `{% set all = ${JSON.stringify(addresses.toReversed())} %}` +
    `{% for one in all + [none, ''] %}{{ one | ${filter} }} {% endfor %}{{ all | ${filter} }} {{ [] | ${filter} }}`,
);
