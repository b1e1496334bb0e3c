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
'a b/é' | urlencode, {'a': 'b c', 'd': '/'} | urlencode ;; {'a': '<', 'b': none} | xmlattr
'a <b x="1">b</b>\n <!-- <i> --> &amp; &eacute;&#65; &copy 1 < 2' | striptags ;; ['<p>a</p>'] | map('striptags') | list
'(see www.example.com/a_(b)), <http://10.0.0.1:80/x?a&b>. me@example.org mailto:a@b.c x.io tel:1' | urlize(12, true, '_top', 'x', ['tel:'])
'aé'.encode(), 'aé'.encode('ascii', 'replace'), 'é'.encode('latin-1').hex(), 'é'.encode().decode(), "a'\n".encode()[1:], 'ab'.encode() | list
'a\tbc\td\n\te'.expandtabs(4), '{cores}'.format_map(vm), 'a b'.isprintable(), '\n'.isprintable(), 'abc'.translate(''.maketrans('ab', 'xy', 'c'))
dict.fromkeys(roles, 0), {}.fromkeys('a'), [1, 2, 1].index(1, -2), roles.sort(key={'db': 2, 'web': 1}.get, reverse=true), roles, n.bit_length(), ratio.is_integer()
vms | pprint ;; {'k': [vms, (host * 9,)], 'a': 'one two\n' * 2 ~ 'three ' * 30} | pprint ;; ('word ' * 30) | pprint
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
{% autoescape false %}{{ '<' }}{% endautoescape %}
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
{% for loop in roles %}{% endfor %}
{{ n is number is odd }}
{% if 0 %}{% block a required %}text{% endblock %}{% endif %}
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
roles | zip([1, 2, 3]) | list ;; '/etc' | path_join('salt', '/cloud') ;; 'a/' | path_join('b/', '../c/'), '/' | path_join
[{'a': 1}, [2]] | flatten, {true: {1.5: 2} } | traverse('True:1.5'), host | json_query('[0:2]')
vm | tojson ;; ['<é😀', 1.0, {}, [1]] | tojson(2) ;; vm | tojson(sort_keys=true, separators=(',', ':')) ;; 'é' | tojson(ensure_ascii=false) ;; {'é': '😀'} | json
{'a': 'x\n\ty', 'b': [{'c': '\n'}, '\n']} ;; vms | python ;; {'vm': {'id': 1, 'q': '<"&', 'n': none, 'disk': [{'a': 1}, 'x<', ''], 'os': {'name': ['deb']} } } | xml
roles | combinations(1) | list, range(4) | combinations(2) | list, 'ab' | combinations_with_replacement(2) | list, 'ab' | combinations(3) | list
'abc' | permutations | list, 'abc' | permutations(2) | list, roles | product([1, 2]) | list, 'ab' | product(repeat=2) | list, roles | product([]) | list
'abc' | compress([1, 0]) | list, roles | zip_longest([1, none, 3], fillvalue='-') | list, roles | zip_longest([]) | list
{'a': 1, 'b': 2, 'd': none} | compare_dicts({'b': 3, 'c': none, 'd': none}) | dictsort ;; [1, 2, 2] | compare_lists([3, 1]), [1] | compare_lists([1])
vm | json_encode_dict, ['é', (1, 'a')] | json_encode_list, vm | json_decode_dict, roles | json_decode_list ;; 'é' | to_bytes, 'a' | to_bytes('utf-16-le') | md5
[1, 0, 'a'] | exactly_n_true(2), [1, 1] | exactly_one_true, 'eb' | substring_in_list(roles), ['b', 'C', 'a'] | sorted_ignorecase
['+--+', '| id | name |', '+--+', '| 7 | a b |', '| 1.5 | c |', ''] | mysql_to_dict('id') ;; vm | to_entries, roles | to_entries
[{'Key': 'a', 'VALUE': 1}, {'name': 'b'}, {'key': 0}] | from_entries ;; 'a,b' | method_call('split', ','), n | method_call('nope'), nope | skip
vms | json_query('[?cores > \x602\x60 || zone == \x60y\x60].{n: name, c: cores}') ;; [10, 9] | json_query('sort(@)') ;; vms | json_query("sort_by(@, &cores)[?zone=='x'].name | [0]")
vms | json_query("[[?name > 'a'].name, max([].name), min_by(@, &name).name, join('-', [].zone), to_string([0]), constructor, nope | [a]]"), vm | json_query('constructor')
vm | json_query('nope.a'), vm | json_query('keys(@)'), vms | map('json_query', 'name') | list, vms | json_query('[*].[name, on][]'), vms | json_query('max_by(@, &cores).name')
range(9) | list | random_shuffle('seed'), range(500) | list | random_sample(7, seed='é'), 'abcd' | random_sample(2, ''), (range(900) | list | random_shuffle('x'))[-3:]
0 | random_hash, 0 | rand_str('sha256'), 9 | random_str | length, '02:00:00' | gen_mac | length, roles | random_shuffle | sort
host | hmac_compute('k'), 'a' | hmac('k', 'eNqRUR5nVYf1ud94vt669VYNoqu4gWLuh1zfdElR2eQ='), 'a' | hmac('k', 'x') ;; '/w==' | base64_decode
['1', ' 1.5', '1_0', 'x', 2.7, '1e3'] | map('to_num') | list, '7' | str_to_num, ['0xF', 'g', 1, ''] | map('is_hex') | list, 'a b' | contains_whitespace, '' | contains_whitespace
['1K', '1.5 GiB', '2mb', 7, 'x', '1kk', '3Y'] | map('human_to_bytes') | list, '2MB' | human_to_bytes(handle_metric=true), 2 | human_to_bytes('G')
['aBc', 'HTTPServerID', 'A', 'a1B', 'a_Bc'] | map('to_snake_case') | list, ['a_bC__d', '_a', 'aB'] | map('to_camelcase') | list, 'aB_c' | to_camelcase(true)
host | check_whitelist_blacklist('*-07'), host | check_whitelist_blacklist(['dc\\d.*'], 'x'), host | check_whitelist_blacklist(blacklist=['dc1*']), host | check_whitelist_blacklist, host | check_whitelist_blacklist('dc1')
['10.0.0.1', '::1', '10.1.0.1'] | filter_by_networks(['10.0.0.0/16', '::/64']), {'e': ['10.0.0.1']} | filter_by_networks([]), roles | filter_by_networks(none)
['0::1', '10.0.0.1', host] | ipwrap, 'fe80::1%e0' | ipwrap, 'fe80::1%e0/64' | ipv6, '10.0.0.1%e' | is_ip, '3a-00-41-27-ff-5c' | mac_str_to_bytes
'aa' | unique, () | unique, 'ab' | intersect('bc'), (1, 2) | union((3,)) | sort, 'ab' | union('c') == 'cba' | unique ;; odict(b=1, a=2) ;; ifelse(1)
1709251199 | strftime('%C %e %k %l %f %u %U %W %V %G %c %D %x %X %R %r %h%n%t%z%Z %-m %-e') ;; 1609632000 | strftime('%U %W %V %G') ;; '2002-12-25T10:00:00+02:00' | strftime('%c')
`),
  "{% profile as 'part' %}{% set a = 1 %}b{% endprofile %}{{ a }}",
  "{% import_text 'part.j2' as text %}<{{ text }}>",
  "{% set own = 1 %}{% set all = show_full_context() %}{{ all.own, all.vm }}",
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
