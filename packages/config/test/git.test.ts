import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describeWith, program } from "@spindrift/lab/needs";
import { scratch, writeFiles } from "@spindrift/lab/scratch";
import { expect, onTestFinished, test, vi } from "vitest";
import { loadConfig, loadMap, openSaltFiles, openSite, snapshotModules } from "../src/index.ts";

const PLAIN = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };

/** Each branch after the first starts from the one before it. */
function repository(branches, links = {}) {
  const folder = scratch({});
  const who = ["-c", "user.name=a", "-c", "user.email=a@example.com"];
  const git = (...args) =>
    execFileSync("git", [...who, ...args], { cwd: folder, env: PLAIN, stdio: "pipe" })
      .toString()
      .trim();
  function commit(branch, files) {
    git("checkout", "-B", branch);
    writeFiles(folder, files);
    git("add", "-A");
    git("commit", "--allow-empty", "-m", "x");
  }
  git("init");
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(folder, name));
  for (const [branch, files] of Object.entries(branches)) commit(branch, files);
  return { url: `file://${folder}`, folder, git, commit };
}

async function open(master, files = {}, cache = scratch({}), more = {}) {
  const usual = {
    file_roots: { base: ["salt"] },
    pillar_roots: { base: ["pillar"] },
    fileserver_backend: ["gitfs"],
    pki_dir: "pki",
  };
  const directory = scratch({ master: JSON.stringify({ ...usual, ...master }), ...files });
  const config = await loadConfig({ directory, env: { ...PLAIN, XDG_CACHE_HOME: cache, ...more } });
  const salt = openSaltFiles(config, { conceal: vi.fn(), warn: vi.fn() });
  return {
    config,
    salt,
    mirrors: join(cache, "spindrift/git"),
    read: (address) => salt.readFile(`salt://${address}`).catch((error) => error.message),
    pillar: (env) => salt.pillar({ id: "r1", grains: async () => ({ id: "r1" }) }, env),
  };
}

const ABSENT = expect.stringContaining("does not exist");
const top = (env, ...names) => `"${env}": {r1: [${names}]}`;

describeWith([program("git", "git")], "git", () => {
  test("branches and tags are environments, under each remote's options", async () => {
    const repo = repository({ master: { a: "master", "sub/a": "inner" }, dev: { a: "dev" } });
    repo.git("tag", "-a", "v1", "-m", "x", "master");
    const sha = repo.git("rev-parse", "dev");
    const cache = scratch({});
    const own = (...options) => ({ gitfs_remotes: [{ [repo.url]: options }] });
    for (const [master, wanted] of [
      [
        {},
        {
          a: "master",
          "a?saltenv=dev": "dev",
          "a?saltenv=master": ABSENT,
          "a?saltenv=v1": "master",
          [`a?saltenv=${sha}`]: "dev",
          "a?saltenv=no": ABSENT,
        },
      ],
      [
        { gitfs_base: "dev", gitfs_ref_types: ["branch"] },
        { a: "dev", "a?saltenv=v1": ABSENT },
      ],
      [own({ root: "sub/" }, { mountpoint: "salt://x/y" }), { "x/y/a": "inner", a: ABSENT }],
      [
        {
          gitfs_saltenv: [{ qa: [{ ref: "dev" }, { mountpoint: "m" }] }],
          ...own({ saltenv: [{ qa: [{ mountpoint: "n" }] }] }),
        },
        { "n/a?saltenv=qa": "dev" },
      ],
      [own({ all_saltenvs: "dev" }), { a: "dev", "a?saltenv=v1": "dev", "a?saltenv=no": ABSENT }],
      [{ gitfs_fallback: "dev" }, { a: "master", "a?saltenv=no": "dev" }],
      [
        { gitfs_saltenv_whitelist: ["base", "v\\d", "d*"], gitfs_saltenv_blacklist: ["*ev"] },
        { "a?saltenv=v1": "master", "a?saltenv=dev": ABSENT },
      ],
      [{ gitfs_disable_saltenv_mapping: true }, { a: "master", "a?saltenv=dev": ABSENT }],
      [{ gitfs_remotes: [{ [repo.url]: [{ root: "sub" }] }, repo.url] }, { a: "inner", "sub/a": "inner" }],
      [{ fileserver_backend: ["roots", "git"] }, { a: "local", "sub/a": "inner" }],
      [{ fileserver_backend: ["git", "roots"] }, { a: "master" }],
      [{ fileserver_backend: null }, { a: "local", "sub/a": ABSENT }],
      [own({ mountpont: "x" }), { a: expect.stringContaining('no option "mountpont"') }],
      [own({ root: "../.." }), { a: expect.stringContaining("leads out of the repository") }],
    ]) {
      const { read } = await open({ gitfs_remotes: [repo.url], ...master }, { "salt/a": "local" }, cache);
      for (const [address, text] of Object.entries(wanted))
        expect(await read(address), JSON.stringify(master) + address).toEqual(text);
    }
  });

  test("modules, maps, imports and the survey see the files, and links stay within", async () => {
    const outside = scratch({ key: "private" });
    const files = {
      "a.map": "web: [web8]",
      "_modules/m.py": "",
      "names.j2": "{% set name = 'web7' %}",
      "sub/a": "inner",
    };
    const repo = repository(
      { master: files },
      { in: "sub/a", out: join(outside, "key"), up: "..", via: "up/index" },
    );
    const map = "{% from 'names.j2' import name %}\nweb: [{{ name }}]";
    const cloud = { "cloud.providers": "p: {driver: proxmox}", "cloud.profiles": "web: {provider: p}", map };
    const { config, read, mirrors } = await open(
      { gitfs_remotes: [repo.url] },
      { ...cloud, plain: "web: [{{ 'a' }}]" },
    );
    const names = async (path) => (await loadMap(config, path)).machines.map(({ name }) => name);
    expect(await names(join(config.directory, "plain"))).toEqual(["a"]);
    expect(existsSync(mirrors)).toBe(false);
    expect(await names(join(config.directory, "map"))).toEqual(["web7"]);
    expect(await names("salt://a.map")).toEqual(["web8"]);
    expect(await snapshotModules(config)).toMatchObject([{ name: "m" }]);
    expect((await openSite(config)).files.map(({ path }) => path)).toContain("names.j2");
    expect(await Promise.all(["in", "out", "up/index", "via"].map(read))).toEqual([
      "inner",
      ABSENT,
      ABSENT,
      ABSENT,
    ]);
    expect(statSync(mirrors).mode & 0o777).toBe(0o700);
  });

  test("each command fetches once, old checkouts go, and a lost remote is an error", async () => {
    const repo = repository({ master: { a: "one" } });
    const cache = scratch({});
    const command = () => open({ gitfs_remotes: [repo.url] }, {}, cache);
    const first = await command();
    expect(await first.read("a")).toBe("one");
    const checkouts = join(first.mirrors, readdirSync(first.mirrors)[0], "checkouts");
    repo.commit("master", { a: "two" });
    const together = await Promise.all([command(), command(), command()]);
    expect(await Promise.all(together.map(({ read }) => read("a")))).toEqual(["two", "two", "two"]);
    expect(await openSaltFiles(first.config, {}).readFile("salt://a")).toBe("one");
    for (const name of readdirSync(checkouts)) utimesSync(join(checkouts, name), 0, 0);
    await (await command()).read("a");
    expect(readdirSync(checkouts)).toEqual([repo.git("rev-parse", "master")]);
    repo.git("config", "core.repositoryFormatVersion", "99");
    expect(await (await command()).read("a")).toMatch(/cannot be fetched: fatal: Expected git repo version/);
  });

  test("a login reaches the server, and neither a message nor the cache", async () => {
    const repo = repository({ master: { a: "one" } });
    repo.git("update-server-info");
    const password = "it's $ecret@1";
    const server = createServer(({ url, headers }, reply) => {
      const file = join(repo.folder, ".git", url.split("?")[0]);
      if (url.startsWith("/silent")) return;
      if (headers.authorization !== `Basic ${btoa(`ops:${password}`)}`)
        reply.writeHead(401, { "www-authenticate": "Basic" }).end();
      else if (existsSync(file)) reply.end(readFileSync(file));
      else reply.writeHead(404).end();
    }).listen(0, "127.0.0.1");
    onTestFinished(() => server.close().closeAllConnections());
    await once(server, "listening");
    const host = `127.0.0.1:${server.address().port}`;
    const cache = scratch({});
    const login = { gitfs_user: "ops", gitfs_password: "sdb://osenv/P", osenv: { driver: "env" } };
    for (const [url, more, wanted] of [
      [host, { ...login, gitfs_insecure_auth: true }, /^one$/],
      [`ops:${encodeURIComponent(password)}@${host}`, {}, /^one$/],
      [host, login, /would get its password unencrypted/],
      [`ops:wrong-$ecret@${host}`, {}, /Authentication failed/],
      [host, {}, /terminal prompts disabled/],
      [`${host}/silent`, { git_timeout: 0.2 }, /did not finish within 0.2 s. git_timeout/],
    ]) {
      const { read } = await open({ gitfs_remotes: [`http://${url}`], ...more }, {}, cache, { P: password });
      const said = await read("a");
      expect(said).toMatch(wanted);
      expect(said).not.toContain("ecret");
    }
    const stored = readdirSync(cache, { recursive: true }).map((name) => join(cache, name));
    expect(stored.filter((file) => statSync(file).isFile() && readFileSync(file).includes("ecret"))).toEqual(
      [],
    );
  });

  test("git pillar merges each remote's own top file over pillar_roots", async () => {
    const { url } = repository({
      master: {
        "top.sls": top("{{ saltenv }}", "a"),
        "a.sls": "from: master",
        "p/top.sls": top("base", "m.a"),
      },
      dev: { "a.sls": "from: dev" },
    });
    const files = { "pillar/top.sls": top("base", "a"), "pillar/a.sls": "{from: local, local: 1}" };
    const cache = scratch({});
    const pillar = async (git, env, more) =>
      (await open({ ext_pillar: [{ git }], ...more }, files, cache)).pillar(env);
    expect(await pillar([url])).toEqual({ from: "master", local: 1 });
    expect(await pillar([url], undefined, { ext_pillar_first: true })).toEqual({ from: "local", local: 1 });
    expect(await pillar([`master ${url}`, `dev ${url}`], "base")).toEqual({ from: "master", local: 1 });
    expect(await pillar([`__env__ ${url}`], "dev")).toEqual({ from: "dev" });
    expect(await pillar([{ [`__env__ ${url}`]: [{ fallback: "dev" }] }], "qa")).toEqual({ from: "dev" });
    const mounted = [
      { [`master ${url}`]: [{ root: "p" }] },
      { [`dev ${url}`]: [{ env: "base" }, { mountpoint: "m" }] },
    ];
    expect(await pillar(mounted)).toEqual({ from: "dev", local: 1 });
    await expect(pillar(mounted, undefined, { git_pillar_includes: false })).rejects.toThrow("'m.a'");
    await expect(pillar([`__env__ ${url}`], "qa")).rejects.toThrow('no environment "qa"');
    await expect(pillar([`main ${url}`])).rejects.toThrow('has no branch or tag "main"');
    await expect(pillar([{ [url]: [{ root: "q" }] }])).rejects.toThrow('has no folder "q"');
    const { salt } = await open({ ext_pillar: [{ git: [url] }] }, {}, cache);
    expect((await salt.devices()).ids).toEqual(["r1"]);
  });
});

test("commands add to the pillar in their order, and one that fails stops it", async () => {
  const files = {
    "pillar/top.sls": top("base", "a"),
    "pillar/a.sls": "n: {a: {{ pillar.get('id', 'unseen') }}}",
  };
  const pillar = async (ext_pillar, more) => (await open({ ext_pillar, ...more }, files)).pillar();
  const both = [{ cmd_yaml: "echo 'id: %s'; echo 'n: {b: 1}'" }, { cmd_json: `echo '{"n": {"b": 2}}'` }];
  expect(await pillar(both)).toEqual({ id: "r1", n: { a: "unseen", b: 2 } });
  expect(await pillar(both, { ext_pillar_first: true, exclude_ext_pillar: ["cmd_json"] })).toEqual({
    id: "r1",
    n: { a: "r1", b: 1 },
  });
  await expect(pillar([{ cmd_yaml: "echo no >&2; exit 3" }])).rejects.toThrow(
    "ext_pillar (cmd_yaml) failed for r1: its command ended with 3. no",
  );
  await expect(pillar([{ cmd_yaml: "echo [1]" }])).rejects.toThrow("it gave a list");
});
