import { describeWith } from "@spindrift/lab/needs";
import { beforeAll, expect, test } from "vitest";
import driver from "../src/index.ts";
import { createHost, operation, python } from "./support.ts";

const FILES = {
  "modules/napalm_transit.py": `
import salt.utils.napalm
import words
from os.path import join
from salt.exceptions import CommandExecutionError
from salt.utils.napalm import proxy_napalm_wrap

__virtualname__ = "transit"
__virtual_aliases__ = ("upstream",)
__func_alias__ = {"list_": "list"}

def __virtual__():
    if __pillar__.get("drained"):
        return False, "it is drained"
    return salt.utils.napalm.virtual(__opts__, __virtualname__, __file__)

def _hidden(): pass

def list_():
    "Everything that a module is given."
    print("printing does no harm")
    __context__["calls"] = __context__.get("calls", 0) + 1
    return {
        "id": __opts__["id"], "driver": __opts__["proxy"]["driver"], "site": __opts__.get("site"),
        "grain": __grains__["role"], "pillar": __pillar__["asn"], "calls": __context__["calls"],
        "utils": [__utils__["words.shout"]("a"), words.shout("b")],
        "odd": [float("nan"), 2**64, {65000: b"x"}],
    }

@proxy_napalm_wrap
def whoami(**kwargs):
    return [
        __salt__["net.facts"](inherit_napalm_device=napalm_device)["out"]["hostname"],
        __proxy__["napalm.call"]("get_facts")["out"]["hostname"],
        salt.utils.napalm.call(napalm_device, "get_facts")["out"]["hostname"],
        napalm_device["DRIVER"].get_facts()["hostname"],
        __salt__["flavour.id"](),
    ]

def stage(commit=True):
    __salt__["ntp.set_servers"]("192.0.2.1", commit=False)
    return __salt__["net.config_control"]() if commit else None

@proxy_napalm_wrap
def direct(how):
    driver = napalm_device["DRIVER"]
    driver.load_merge_candidate(config="ntp server 192.0.2.1")
    return driver.commit_config() if how == "method" else driver.device.enable(["show version"])

def fail():
    raise CommandExecutionError("no such provider")

def leave():
    raise SystemExit(3)

def recur():
    return __salt__["transit.recur"]()

def spin():
    import time
    time.sleep(600)
`,
  "modules/flavour_junos.py": `
def __virtual__():
    return "flavour" if __grains__["os"] == "junos" else False
def id(): return "junos"
`,
  "modules/flavour_eos.py": `
__virtualname__ = "flavour"
def id(): return __opts__["id"]
`,
  "modules/broken.py": '__virtualname__ = "peering"\ndef oops(:\n',
  "modules/needy.py": "\nimport salt.client\n",
  "utils/words.py": "def shout(text): return text.upper()",
  "grains/site.py": `
def site(proxy, grains):
    return {"site": proxy["napalm.get_grains"]()["out"]["hostname"][:3], "was": grains["os"]}
`,
  "states/clock.py": `
import salt.utils.napalm
def set(name):
    loaded = __salt__["net.load_config"](text="ntp server " + name)
    return salt.utils.napalm.loaded_ret(salt.utils.napalm.default_ret(name), loaded, __opts__["test"], False)
`,
};

const sourcesOf = (files) =>
  Object.entries(files).map(([path, text]) => ({ kind: path.split("/")[0], path, text }));

describeWith([python], "users' modules", () => {
  const host = createHost({ options: { site: "ams" } });
  const load = (files) =>
    driver.loadModules({ ...operation, context: host.context, sources: sourcesOf(files) });
  const start = (more = {}) => host.start("eos", { modules, grains: { os: "eos", role: "edge" }, ...more });
  let modules: Awaited<ReturnType<typeof load>>;
  beforeAll(async () => {
    modules = await load(FILES);
  });

  test("the table holds public functions under every name, and failures under theirs", () => {
    const own = ["direct", "fail", "leave", "list", "recur", "spin", "stage", "whoami"];
    expect(Object.keys(modules.functions).sort()).toEqual([
      "flavour.id",
      ...["transit", "upstream"].flatMap((namespace) => own.map((name) => `${namespace}.${name}`)),
    ]);
    expect(modules.functions["transit.list"].doc).toBe("Everything that a module is given.");
    expect(modules.failures).toEqual([
      { namespace: "peering", path: "modules/broken.py", reason: expect.stringContaining("SyntaxError") },
      {
        namespace: "needy",
        path: "modules/needy.py",
        reason: expect.stringMatching(/salt.client .* lacks \(line 2\)/),
      },
    ]);
  });

  test("a module gets Salt's globals, and a context for each device", async () => {
    const [one, two] = [await start({ pillar: { asn: 1 } }), await start({ pillar: { asn: 2 } })];
    await one.call("transit.list");
    expect(await one.call("upstream.list")).toEqual({
      id: "r1",
      driver: "eos",
      site: "ams",
      grain: "edge",
      pillar: 1,
      calls: 2,
      utils: ["A", "B"],
      odd: [null, "18446744073709551616", { 65000: "x" }],
    });
    expect(await two.call("transit.list")).toMatchObject({ pillar: 2, calls: 1 });
  });

  test("more nested jobs at once than a worker has slots each see their own device", async () => {
    const ids = Array.from({ length: 30 }, (_, i) => `edge${i}`);
    const routers = await Promise.all(
      ids.map((id) => start({ id, device: { hostname: id, transport: "http" } })),
    );
    const answers = await Promise.all(routers.map(({ call }) => call("transit.whoami")));
    expect(answers).toEqual(ids.map((id) => Array(5).fill(id)));
  });

  test("__virtual__ is asked on each call, and chooses between files", async () => {
    const pillar = { asn: 1, drained: true };
    const { call } = await start({ pillar, grains: { os: "junos", role: "edge" } });
    await expect(call("transit.list")).rejects.toThrow(
      "The module transit declined this device: it is drained",
    );
    pillar.drained = false;
    expect(await call("transit.list")).toMatchObject({ pillar: 1 });
    expect(await call("flavour.id")).toBe("junos");
  });

  test("no route commits in test mode", async () => {
    const { sim, call } = await start();
    const dry = { test: true };
    await call("transit.stage", {}, dry);
    await expect(call("transit.direct", { how: "method" }, dry)).rejects.toThrow("this is test mode");
    await expect(call("transit.direct", { how: "library" }, dry)).rejects.toThrow(
      "test mode does not offer it",
    );
    expect([sim.counts.loads, sim.counts.commits, sim.hasCandidate()]).toEqual([3, 0, false]);
  });

  test("a module may stage and commit within its job, and what it forgets is discarded", async () => {
    const { sim, call } = await start();
    await call("transit.stage", { commit: false });
    expect(sim.hasCandidate()).toBe(false);
    expect(await call("transit.stage")).toEqual([true, ""]);
    expect(sim.runningConfig()).toContain("ntp server 192.0.2.1");
  });

  test("errors name the file and line, and spare the worker", async () => {
    const { call, pid } = await start();
    await expect(call("transit.fail")).rejects.toThrow(
      /napalm_transit.py: CommandExecutionError: no such provider \(line \d+\)/,
    );
    const before = pid();
    await expect(call("transit.leave")).rejects.toThrow("SystemExit");
    await expect(call("transit.recur")).rejects.toThrow("more than 32 deep");
    expect(pid()).toBe(before);
  });

  test("states and grains", async () => {
    const { job, moduleRequest } = await start({ device: { hostname: "ams-edge1" } });
    const state = (test) =>
      job({ test }, (client) =>
        modules.states["clock.set"].run(client, moduleRequest(client, [], { name: "192.0.2.1" }, test)),
      );
    expect(await state(true)).toMatchObject({ pending: true, failed: false });
    expect(await state(false)).toMatchObject({
      pending: false,
      changes: { diff: expect.stringContaining("+ntp") },
    });
    expect((await state(false)).changes).toEqual({});
    const grains = await job({}, (client) => modules.grains(client, moduleRequest(client, [], {}, false)));
    expect(grains).toEqual({ site: "ams", was: "eos" });
  });

  test("a replaced worker serves each generation from its own snapshot", async () => {
    const newer = await load({ "modules/flavour.py": "def id(): return 'newer'" });
    const [old, fresh] = [await start(), await start({ modules: newer })];
    await old.call("flavour.id");
    const running = expect(old.call("transit.spin")).rejects.toThrow("The outcome is unknown");
    await expect.poll(() => old.client.device.modules, { timeout: 60_000 }).toBe(1);
    process.kill(old.pid(), "SIGKILL");
    await running;
    expect([await old.call("flavour.id"), await fresh.call("flavour.id")]).toEqual(["r1", "newer"]);
    await newer.release();
    expect(await old.call("flavour.id")).toBe("r1");
  });

  const FATAL = "import os\nprint('going')\nos._exit(3)";

  test("a file that ends the process on import costs only its own functions", async () => {
    const spared = await load({
      "modules/fatal.py": `__virtualname__ = "doomed"\n${FATAL}`,
      "modules/sound.py": "def one():\n    return 1",
    });
    expect(spared.failures).toEqual([
      {
        namespace: "doomed",
        path: expect.stringContaining("modules/fatal.py"),
        reason: "ImportError: its worker exited with code 3",
      },
    ]);
    expect(await (await start({ modules: spared })).call("sound.one")).toBe(1);
  });

  test("the fourth such file ends the search", async () => {
    const files = Object.fromEntries([1, 2, 3, 4].map((n) => [`modules/fatal${n}.py`, FATAL]));
    await expect(load(files)).rejects.toThrow(/failed at .*fatal4\.py/);
  });
});
