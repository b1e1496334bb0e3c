import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describeWith } from "@spindrift/lab/needs";
import { QUIET_GRAINS, SALT_ENVIRONMENT, saltTool } from "@spindrift/lab/salt";
import { scratch, writeFiles } from "@spindrift/lab/scratch";
import { expect, test } from "vitest";
import { loadConfig, renderTemplate } from "../src/index.ts";

const GRAINS = { id: "edge1", rack: "r7", roles: ["db", "web"], app: { port: 1, from: "grains" } };

const FILES = {
  "pillar/top.sls": "base: {'*': [site]}",
  "pillar/site.sls": `
app: {port: 2, tls: {on_: 1}, from: pillar}
rack: shadowed
site: lon
version: 2.0
vlans: {20: b, 10: a}
ntp: [p1]
tuning: {a: pillar, b: 2}
dotted.key: 5
master: {fallback: 9}
`,
  "salt/web/defaults.yaml": "port: 80\nlimits: {open: 2.0}\n",
  "salt/web/map.jinja": "{% set web = {'site': pillar.site, 2: [1.0]} %}",
  "salt/web/where.jinja": "{% set here = [tpldir, tplfile, tpldot] %}",
  "salt/web/conf/init.sls": "a: {{ saltenv }}-{{ n | default(1) }}\n",
  "salt/web/data.json": '{"b": 1, "a": [true, null]}',
  "salt/note.txt": "first line\nsecond: é\n",
  "salt/plain.yml": "#!yaml\na: '{{ b }}'\n",
};

/** `D` stands for the folder of the files. */
const CALLS = `
config.get('rack')
config.get('app')
config.get('app|tls|on_', delimiter='|')
config.get('app', merge='recurse')
config.get('app', merge='overwrite')
config.get('app:port', omit_grains=True)
config.get('tuning', omit_opts=True)
config.get('fallback')
config.get('version')
config.get('nothing', None)
config.get('nothing', [], merge='recurse')
config.option('dotted.key')
config.option('nothing')
config.option('dotted.*', wildcard=True)
config.option('rack', omit_all=True, default=3)
config.merge('tuning')
config.merge('ntp')
config.merge('nothing', 4)
pillar.get('vlans:20')
pillar.fetch('app', {'x': 1, 'tls': {'y': 2}}, True)
pillar.get('ntp', ['p0'], merge=True)
pillar.item('site', 'app:port', 'nothing', default=0)
pillar.items('site')
pillar.keys('vlans')
pillar.ls()
pillar.raw('nothing')
pillar.filter_by({'l*': {'a': 1}, 'base': {'b': 2}}, 'site', merge={'c': 3}, base='base')
pillar.file_exists('site.sls')
grains.item('rack', 'app:port')
grains.has_value('app:nothing')
grains.equals('app:port', 1)
grains.filter_by({'web': 1.0, 'default': 2}, 'roles', merge='')
grains.filter_by({'x': 1}, grain='rack')
defaults.get('web:limits:open')
defaults.get('web')
defaults.get('none:a', 7)
defaults.merge({'a': [1]}, {'a': [2]}, merge_lists=True)
slsutil.merge({'a': 1, 'b': 1}, {'a': 2}, 'list')
slsutil.serialize('json', {'b': 1.0, 'a': ['é', None]})
slsutil.serialize('json', {'b': 1, 'a': [2]}, indent=2, sort_keys=True)
slsutil.serialize('yaml', {'b': {'c': [1, 2.0]}, 'a': 'yes'})
slsutil.serialize('yaml', {'b': [{'c': 1}], 'a': None}, default_flow_style=False, allow_unicode=True)
slsutil.serialize('yaml', 'word')
slsutil.deserialize('yaml', 'a: [1, 2.0, yes]')
slsutil.deserialize('json', '{"a": 1.0}')
slsutil.renderer('salt://web/conf/init.sls', n=2)
slsutil.renderer('D/salt/web/conf/init.sls', context={'n': 3})
slsutil.renderer('salt://plain.yml')
slsutil.renderer(string='{{ pillar.site }}!', default_renderer='jinja')
slsutil.renderer(string='{% from "web/where.jinja" import here %}a: {{ here }}')
slsutil.renderer(string='a: {{ [sls, slspath, tpldir, proxy, opts.id, opts.saltenv] | json }}')
slsutil.banner()
slsutil.banner(41, ' *', '-', '/*', ' */', 'Odd title', 'Some words that take more than one line of this', True)
slsutil.boolstr([], 'on', 'off')
slsutil.file_exists('web/map.jinja')
slsutil.file_exists('web')
slsutil.dir_exists('web/conf')
slsutil.path_exists('../minion')
slsutil.findup('web/conf', ['none', 'defaults.yaml', 'note.txt'])
match.glob('edge*')
match.glob('edge*', 'core1')
match.pcre('e.ge')
match.list('a,edge1')
match.grain('roles:w*')
match.grain_pcre('rack|r[0-9]', delimiter='|')
match.pillar('app:port:2')
match.pillar_pcre('site:^x')
match.compound('edge* and G@rack:r7 and not I@site:par')
match.filter_by({'core*': {'a': 1}, 'G@roles:db': {'a': 2}}, merge={'b': 1})
match.filter_by({'core*': 1, 'other': 2}, default='other')
match.search_by({'a': ['x*', 'edge*'], 'b': ['y']})
match.ifelse('core*', 1, False, 2, 'G@rack:r7', 3.0, 4)
match.ifelse('edge*', 1, 2, minion_id='core1')
match.ifelse(True, {'a': 1}, {}, merge={'b': 2})
match.search_by({'b': ['y']})
hashutil.digest('é')
hashutil.sha256_digest('a')
hashutil.digest_file('D/salt/note.txt', 'sha512')
hashutil.base64_b64encode('é')
hashutil.base64_b64decode('w6k=')
hashutil.base64_encodestring('x' * 60)
hashutil.base64_encodefile('D/salt/note.txt')
hashutil.hmac_compute('a', 'k')
hashutil.hmac_signature('a', 'k', 'no')
random.hash('a', 'sha3_256')
random.str_encode('a')
random.seed(60)
random.seed(1000, 'other')
random.rand_int(5, 500, 42)
random.sample([1, 2, 3, 4], 2, seed='s')
random.shuffle([1, 2, 3, 4], seed='s')
random.get_str(3, chars='a')
environ.get('COLOUR')
environ.item(['COLOUR', 'NO_COLOUR_SET'], 'none')
environ.has_value('COLOUR', 'red')
test.echo(2.0)
test.true()
test.kwarg(a=1)
log.debug('quiet')
cp.get_file_str('salt://note.txt')
cp.get_file_str('salt://nothing')
cp.list_master(prefix='web')
cp.list_master_dirs(prefix='web')
cp.list_states()
cp.hash_file('salt://note.txt')
file.file_exists('D/salt')
file.directory_exists('D/salt')
file.is_link('D/link')
file.grep('D/salt/*.txt', 'SECOND', '-i', '-B1').stdout
file.grep('D/link', 'absent').retcode
file.stats('D/link', 'md5') | dictsort | rejectattr('0', 'in', ['atime', 'ctime', 'mtime']) | list
file.stats('D/link', follow_symlinks=False).type
file.readlink('D/link')
file.read('D/link')
file.access('D/link', 'x')
file.path_exists_glob('D/s*/*.txt')
file.find('D/salt', name='*.j*', type='f')
file.find('D/salt', type='d', maxdepth=1, print='name')
file.get_hash('D/link', 'md5')
file.get_mode('D/link')
file.contains_regex('D/link', '^second')
file.search('D/link', '^SECOND', flags=['IGNORECASE', 'MULTILINE'])
file.basename('/a/b/')
file.dirname('/a//b')
file.dirname('/a')
file.normpath('/a/./b/../c/')
file.join('a', '/b', 'c/', 'd')
file.apply_template_on_contents('{{ a }}{{ b }} {{ grains.rack }}', 'jinja', {'a': 1}, {'a': 0, 'b': 2.0}, 'base')
jinja.load_map('web/map.jinja', 'web')
jinja.import_yaml('web/defaults.yaml')
jinja.import_json('web/data.json')
cmd.run('echo "a  b" \\'$COLOUR\\' c\\\\ d | wc')
cmd.run('echo $COLOUR | tr a-z A-Z', python_shell=True)
cmd.run(['printf', '%s.', 'a b', 1])
cmd.shell('echo 1; echo 2 >&2; echo 3')
cmd.run_stdout('sh -c "echo 1; echo 2 >&2"')
cmd.run_stderr('sh -c "echo 1; echo 2 >&2"')
cmd.run('cat', stdin='a\\\\nb', rstrip=False)
cmd.run('pwd', cwd='D/salt')
cmd.shell('echo $A$COLOUR$LC_TIME; umask', env=[{'A': 1}], clean_env=True, umask='027')
cmd.shell('echo no; exit 3', ignore_retcode=True)
cmd.retcode('sh -c "exit 3"')
cmd.retcode('sh -c "exit 3"', success_retcodes=[3])
cmd.retcode('no-such-program', python_shell=True)
cmd.has_exec('no-such-program')
cmd.which_bin(['no-such-program', 'sh'])
network.ip_in_subnet('10.0.3.1', '10.0.0.0/22')
network.calc_net('10.0.3.1', '255.255.252.0')
network.convert_cidr('172.31.5.9/20')
network.convert_cidr('2001:db8::1/64')
network.is_private('100.64.0.1')
network.is_loopback('::1')
network.reverse_ip('192.0.2.1')
network.reverse_ip('2001:db8::1')
`
  .trim()
  .split("\n");

const python = saltTool("3006", "python");

describeWith([python], "the functions that need no minion", () => {
  test("give what Salt's give", async () => {
    const directory = scratch(FILES);
    const shared = {
      id: "edge1",
      file_roots: { base: [join(directory, "salt")] },
      pillar_roots: { base: [join(directory, "pillar")] },
      tuning: { a: "opts" },
      ntp: ["o1"],
    };
    const minion = {
      ...shared,
      ...QUIET_GRAINS,
      file_client: "local",
      root_dir: join(directory, "root"),
      grains: GRAINS,
    };
    writeFiles(directory, { master: JSON.stringify(shared), minion: JSON.stringify(minion) });
    symlinkSync("salt/note.txt", join(directory, "link"));
    const env = { PATH: "/usr/bin:/bin", HOME: directory, SHELL: "/bin/sh", COLOUR: "red" };
    const sources = CALLS.map(
      (call) => `{{ salt.${call.replace(/'D\//g, `'${directory}/`)} | json(sort_keys=False) }}`,
    );

    const output = execFileSync(python.path, [join(import.meta.dirname, "functions-oracle.py"), directory], {
      input: JSON.stringify(sources),
      env: { ...env, ...SALT_ENVIRONMENT },
      stdio: ["pipe", "pipe", "ignore"],
    });
    const config = await loadConfig({ directory, env });
    const ours = [];
    for (const source of sources) {
      const request = { source, name: "t", warn: () => undefined, facts: { grains: async () => GRAINS } };
      ours.push(await renderTemplate(config, request).catch(String));
    }
    const byCall = (results) => Object.fromEntries(CALLS.map((call, index) => [call, results[index]]));
    expect(byCall(ours)).toEqual(byCall(JSON.parse(String(output))));
  });
});
