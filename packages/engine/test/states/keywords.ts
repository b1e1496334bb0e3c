/** SLS files that need no minion, for Salt and spindrift to run side by side. */
export const KEYWORDS = {
  pretend: `
idle: {test.nop: [{anything: 1}]}
calm: {test.succeed_without_changes: [{comment: All calm}]}
busy: test.succeed_with_changes
sulky: test.fail_without_changes
messy: {test.fail_with_changes: [{comment: Half done}]}
tuned: {test.configurable_test_state: [{changes: false}, {result: false}, {warnings: Mind the gap}]}
usual: test.configurable_test_state
note: {test.show_notification: [{text: Hello}]}
keys:
  test.check_pillar:
    - present: [pod, 'vlans:20', nope]
    - integer: [pod, version]
    - string: pod
    - listing: versions
    - dictionary: [vlans]
    - boolean: versions
    - verbose: true
watcher: {test.nop: [{watch: [busy, calm]}]}
deaf: {test.nop: [{watch: [busy]}, {onlyif: 'false'}]}
astray: {test.nop: [{watch: [nope]}]}`,

  modules: `
old: {module.run: [{name: test.echo}, {text: hi}]}
spread: {module.run: [{name: test.arg}, {args: [1, two]}, {kwargs: {three: 3}}]}
test.false: module.run
new: {module.run: [{test.echo: [hi]}]}
several:
  module.run:
    - test.ping:
    - 'test.echo:again': [{text: again}]
    - test.arg: [1, {two: 2}]
    - pillar.get: [versions]
    - test.false: []
shell: {module.run: [{name: cmd.run}, {cmd: echo ran}]}
busy: test.succeed_with_changes
woken: {module.wait: [{name: test.echo}, {text: up}, {watch: [busy]}]}
asleep: {module.wait: [{test.echo: [up]}, {watch: [{test: idle}]}]}
idle: test.nop
after: {test.nop: [{onchanges: [old]}]}`,

  conditions: `
c1: {test.succeed_with_changes: [{onlyif: 'true'}, {unless: ['true', 'false']}]}
c2: {test.succeed_with_changes: [{onlyif: ['true', exit 3]}]}
c3: {test.succeed_with_changes: [{onlyif: 'true'}, {unless: test -d / && true}, {creates: /no/such}]}
c4: {test.succeed_with_changes: [{creates: /}]}
c5: {test.succeed_with_changes: [{creates: [/, /dev/null]}]}
c6: {test.succeed_with_changes: [{creates: [/, /no/such]}]}
c7: {test.succeed_with_changes: [{onlyif: [{fun: pillar.get, args: [vlans], get_return: '7'}]}]}
c8: {test.succeed_with_changes: [{onlyif: [{fun: pillar.get, args: [nope], default: {a: 1}, get_return: nope}]}]}
c9: {test.succeed_with_changes: [{unless: [{fun: test.true}, {fun: file.directory_exists, path: /}]}]}
c10: {test.succeed_with_changes: [{unless: test "$PWD$X" = /dev1}, {cwd: /dev}, {env: [{X: '1'}]}]}
c11: {test.succeed_with_changes: [{unless: test "$PWD" = /dev}, {cwd: /dev}, {cmd_opts_exclude: cwd}]}
c12: {test.succeed_with_changes: [{onlyif: command -v no-such-program}]}
c13: {test.fail_without_changes: [{check_cmd: 'true'}]}
c14: {test.nop: [{check_cmd: ['true', 'false']}]}
c15: {module.run: [{name: test.echo}, {text: hi}, {unless: test "$PWD" = /dev}, {cwd: /dev}]}
slot: {test.show_notification: [{text: '__slot__:salt:test.arg(a, key="b, c").kwargs.key ~ /d'}]}
again: {test.fail_without_changes: [{retry: {attempts: 3, interval: 0}}]}
once: {test.nop: [{retry: true}]}
last: {test.nop: [{onlyif: [{fun: test.retcode}]}]}`,

  prereqs: `
upgrade: {test.succeed_with_changes: [{require: [fetch]}]}
fetch: test.succeed_with_changes
drain: {test.succeed_with_changes: [{prereq: [upgrade, current]}]}
current: {test.succeed_without_changes: [{prereq_in: [{test: needless}]}]}
needless: test.succeed_with_changes
backup: {test.fail_with_changes: [{prereq: [{test: migrate}]}]}
migrate: test.succeed_with_changes
wary: {test.nop: [{prereq: [{box: doomed}]}]}
doomed: {box.filled: [{broken: true}]}
astray: {test.nop: [{prereq: [{test: nope}]}]}`,

  listeners: `
restart: {module.wait: [{name: test.echo}, {text: again}, {listen: [{test: one}, two]}]}
one: {test.succeed_with_changes: [{listen_in: [{test: many}, {box: plain}]}]}
two: test.succeed_with_changes
many: {test.nop: [{names: [x, y]}]}
plain: box.filled
quiet: {test.nop: [{listen: [{box: plain}]}]}
guarded: {test.nop: [{listen: [one]}, {unless: 'true'}]}`,

  borrowers: `
defaults: {test.succeed_without_changes: [{comment: Lent}, {require: [broken]}, {use_in: [{test: second}]}]}
first: {test.succeed_without_changes: [{use: [{test: defaults}]}]}
second: {test.fail_without_changes: [{name: other}]}
own: {test.succeed_without_changes: [{comment: Own}, {use: [defaults]}]}
third: {test.succeed_without_changes: [{use: [first]}]}
later: {test.succeed_without_changes: [{use: [defaults, own]}]}
broken: test.fail_without_changes`,
};
