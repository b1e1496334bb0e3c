import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { createWorld } from "./world.ts";

const shell = (line) => `salt.cmd.shell('${line}', cwd=opts.config_dir)`;

test.each([false, true])(
  "a map and all its user data share one pillar (persistent: %s)",
  async (persistent) => {
    const files = {
      cloud: "pillar_roots: {base: [pillar]}\nuserdata_template: jinja\nuserdata_file: boot",
      "pillar/top.sls": "base: {'*': [site]}",
      "pillar/site.sls": `runs: {{ ${shell("echo >> runs; wc -l < runs")} }}`,
      boot: "{{ pillar.runs }}",
    };
    const world = createWorld({ map: "web: [a{{ pillar.runs }}, b, c]", files });
    const engine = await world.open({ persistent });
    await world.clock.drive(engine.apply(await engine.plan(world.source)));
    expect(world.servers().map(({ guest }) => guest.userdata)).toEqual(["1", "1", "1"]);
    expect((await engine.plan(world.source)).steps.map(({ name }) => name)).toContain("a2");
  },
);

test("a plan that is stopped ends the command that its map runs", async () => {
  const world = createWorld({ map: `web: [a{{ ${shell("sleep 600 & echo $! > pid; wait")} }}]` });
  const stop = new AbortController();
  const planning = (await world.open()).plan(world.source, { signal: stop.signal });
  const pid = await vi.waitUntil(() => {
    const file = join(world.directory, "pid");
    return existsSync(file) && readFileSync(file, "utf8").trim();
  }, 10_000);
  stop.abort(new Error("Stopped"));
  await expect(planning).rejects.toThrow("Stopped");
  const status = `/proc/${pid}/status`;
  await vi.waitUntil(() => !existsSync(status) || /zombie/.test(readFileSync(status, "utf8")), 10_000);
});

const PASSWORD = `Zq9x&k'w"3\\Jv7p`;
const withPassword = (expression) =>
  createWorld({
    map: `{% set pw = salt.sdb.get('sdb://env/DB_PASSWORD') %}
web: [a: {password: {{ pw | tojson }}, tags: {plain: {{ 'open' | upper }}, made: {{ (${expression}) | json }} }}]`,
    files: { cloud: "env: {driver: env}" },
    engine: { env: { DB_PASSWORD: PASSWORD } },
  });

test.each([
  "pw | base64_encode",
  "('root:' ~ pw) | base64_encode | lower",
  "salt.hashutil.base64_b64encode(pw)",
  "[pw] | map('upper') | first",
  "pw.split('&')[1]",
  "pw[:8]",
  "pw | quote",
  "{'a': pw} | tojson",
])("a plan does not show %s", async (expression) => {
  const world = withPassword(expression);
  const { plan, apply } = await world.prepare();
  expect(plan.steps[0].settings.tags).toEqual({ plain: "OPEN", made: "********" });
  await apply();
  expect(world.server("a").tags.made).not.toContain("*");
});

test("nor what is made of a command's output that turns out to be a password", async () => {
  const map = `{% set pw = salt.cmd.run('echo hunter2') %}
web: [a: {tags: {made: {{ ('root:' ~ pw) | base64_encode }} }, password: {{ pw }} }]`;
  expect((await createWorld({ map }).plan()).steps[0].settings.tags).toEqual({ made: "********" });
});

test.each(["{}[pw]", "raise(pw | upper)", "salt.cmd.run(['ls', pw])"])(
  "the error of %s shows no secret",
  async (expression) => {
    const failure = await withPassword(expression).plan().catch(String);
    expect(failure).toContain("********");
    expect(failure).not.toMatch(/Zq9x|Jv7p/i);
  },
);
