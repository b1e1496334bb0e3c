import { describeWith } from "@spindrift/lab/needs";
import { beforeAll, describe, expect, test, vi } from "vitest";
import driver from "../src/index.ts";
import { createHost, ntpLine, operation, python, received, vendors } from "./support.ts";

const MODULE = `
def _driver():
    return __proxy__["napalm.get_device"]()["DRIVER"]

def run(method, **kwargs):
    return getattr(_driver(), method)(**kwargs)

def remember():
    __context__["driver"] = _driver()

def commit_as_remembered():
    __context__["driver"].load_merge_candidate(config="ntp server 192.0.2.1")
    __context__["driver"].commit_config()

def load_whatever_happens():
    return __proxy__["napalm.call"]("load_merge_candidate", config="set nonsense here")["result"]
`;

const proxy = { persistent: true };
const [OURS, LATER, THEIRS] = ["198.51.100.1", "198.51.100.2", "203.0.113.9"];
const serversIn = (config) => [OURS, LATER, THEIRS].filter((address) => config.includes(address));
const unknown = (jid) => ({ result: false, comment: `Unable to find commit #${jid}.` });
const refused = (why) => ({ result: false, comment: expect.stringMatching(why) });

/** Makes a timed commit on ios, and cuts the connection that would note its timer on flash. */
async function cutOff(sim, load) {
  const resume = sim.faults.hang(/^copy flash:\S+ running-config$/);
  const loading = load(OURS, { revert_in: 5 });
  await received(sim, /^copy flash:\S+ running-config$/);
  sim.faults.dropOn(/^scp /);
  resume();
  const loaded = await loading;
  expect(loaded).toMatchObject(refused(/was committed, but/));
  return loaded;
}

// Most of the time goes in NAPALM's own pauses, so the tests overlap.
vi.setConfig({ maxConcurrency: 24 });

describeWith([python], "whose change it is", () => {
  const host = createHost();
  let modules: Awaited<ReturnType<typeof driver.loadModules>>;
  beforeAll(async () => {
    const sources = [{ kind: "modules", path: "mine.py", text: MODULE }];
    modules = await driver.loadModules({ ...operation, context: host.context, sources });
  });

  const scenario = (name, vendor, body, optional_args = {}) =>
    test.concurrent(name, async ({ onTestFinished }) => {
      const { sim } = await host.start(vendor, { onFinished: onTestFinished });
      const settings = { ...sim.proxy, optional_args: { ...sim.proxy.optional_args, ...optional_args } };
      async function connect(more = {}) {
        const router = await host.connect({ ...settings, ...more }, { modules, onFinished: onTestFinished });
        const call = (name, args = {}, mode = {}) => router.call(name, args, { ...proxy, ...mode });
        const load = (address, more = {}) =>
          call("net.load_config", { text: ntpLine(vendor, address), ...more });
        return { call, load, close: () => driver.close(router.client) };
      }
      const running = () => serversIn(sim.runningConfig());
      const saved = () => serversIn(sim.startupConfig());
      await body({ sim, running, saved, connect, theirs: ntpLine(vendor, THEIRS), ...(await connect()) });
    });

  describe.concurrent.each(vendors)("on %s", (vendor) => {
    scenario("a spent id settles no later commit", vendor, async ({ sim, load, call, connect, running }) => {
      const { commit_id: jid } = await load(OURS, { revert_in: 30 });
      expect((await call("net.confirm_commit", { jid })).result).toBe(true);
      await load(LATER, { revert_in: 30 });
      const other = await connect();
      expect(await other.call("net.confirm_commit", { jid })).toEqual(unknown(jid));
      expect(await other.call("net.cancel_commit", { jid })).toEqual(unknown(jid));
      expect([running(), sim.awaitsConfirmation()]).toEqual([[OURS, LATER], true]);
    });

    scenario(
      "a person's timed commit is left to them",
      vendor,
      async ({ sim, load, call, running, theirs }) => {
        const { commit_id: jid } = await load(OURS, { revert_in: 5 });
        sim.confirm();
        expect(await call("net.cancel_commit", { jid })).toEqual(unknown(jid));
        sim.configure(theirs, { revertIn: 5 });
        expect(await call("net.confirm_commit", { jid })).toEqual(unknown(jid));
        expect((await call("net.rollback")).result).toBe(false);
        await expect(call("mine.run", { method: "confirm_commit" })).rejects.toThrow(
          "no commit of spindrift's",
        );
        expect(await load(LATER)).toMatchObject(refused(/awaits confirmation/));
        expect([running(), sim.awaitsConfirmation()]).toEqual([[OURS, THEIRS], true]);
      },
    );

    scenario("a rollback spares a later change", vendor, async ({ sim, load, call, running, theirs }) => {
      await load(OURS);
      sim.configure(theirs);
      expect(await call("net.rollback")).toMatchObject(refused(/someone else/));
      await expect(call("mine.run", { method: "rollback" })).rejects.toThrow("someone else");
      expect(running()).toEqual([OURS, THEIRS]);
    });

    scenario("another process rolls a confirmed commit back, once", vendor, async (router) => {
      const { commit_id: jid } = await router.load(OURS, { revert_in: 5 });
      await router.call("net.confirm_commit", { jid });
      if (vendor !== "junos") expect(router.saved()).toEqual([OURS]);
      const other = await router.connect();
      expect(await other.call("net.rollback")).toEqual({ out: null, result: true, comment: "" });
      expect((await other.call("net.rollback")).result).toBe(false);
      expect(router.running()).toEqual([]);
      if (vendor !== "junos") expect(router.saved()).toEqual([]);
    });
  });

  describe.concurrent.each(["eos", "ios"])("on %s, which has a startup configuration", (vendor) => {
    scenario("a person's unsaved change is neither saved nor undone", vendor, async (router) => {
      router.sim.configure(router.theirs, { save: false });
      expect(await router.load(OURS)).toMatchObject({
        result: true,
        comment: expect.stringMatching(/not saved/),
      });
      expect([router.running(), router.saved()]).toEqual([[OURS, THEIRS], []]);
      expect((await router.call("net.rollback")).result).toBe(true);
      expect([router.running(), router.saved()]).toEqual([[THEIRS], []]);
    });

    scenario("a change made under our timer is neither cancelled nor saved", vendor, async (router) => {
      const { commit_id: jid } = await router.load(OURS, { revert_in: 5 });
      router.sim.configure(router.theirs, { save: false });
      expect(await router.call("net.cancel_commit", { jid })).toMatchObject(refused(/someone else/));
      expect((await router.call("net.confirm_commit", { jid })).comment).toMatch(/confirmed.*not saved/s);
      expect([router.running(), router.saved()]).toEqual([[OURS, THEIRS], []]);
    });

    scenario("a staged replacement spares a later change", vendor, async ({ sim, call, running, theirs }) => {
      const text = `${ntpLine(vendor, OURS)}\n${sim.runningConfig()}`;
      expect((await call("net.load_config", { text, replace: true, commit: false })).result).toBe(true);
      sim.configure(theirs);
      expect(await call("net.commit")).toMatchObject(refused(/changed since/));
      expect(running()).toEqual([THEIRS]);
    });
  });

  describe.concurrent("on junos, with a person's edits in the candidate", () => {
    for (const options of [{}, { lock_disable: true }, { config_private: true }]) {
      const body = async ({ sim, load, call, running, theirs }) => {
        const { commit_id: jid } = await load(OURS, { revert_in: 5 });
        const undo = sim.stageOthersCandidate(theirs);
        for (const name of ["net.confirm_commit", "net.cancel_commit"])
          expect(await call(name, { jid })).toMatchObject(refused(/someone else/));
        for (const name of ["net.rollback", "net.discard_config", "net.commit"])
          expect((await call(name)).result, name).toBe(false);
        expect([running(), sim.hasCandidate(), sim.awaitsConfirmation()]).toEqual([[OURS], true, true]);
        undo();
        expect((await call("net.confirm_commit", { jid })).result).toBe(true);
        expect(sim.hasCandidate()).toBe(false);

        sim.stageOthersCandidate(theirs);
        for (const test of [true, false]) expect((await load(LATER, { test })).result).toBe(false);
        expect([running(), sim.hasCandidate()]).toEqual([[OURS], true]);
      };
      scenario(`nothing commits or clears them, with ${JSON.stringify(options)}`, "junos", body, options);

      const afterRejection = async ({ sim, call, running, theirs, close }) => {
        expect(await call("mine.load_whatever_happens")).toBe(false);
        sim.stageOthersCandidate(theirs);
        expect((await call("net.commit")).result).toBe(false);
        await close();
        expect([running(), sim.hasCandidate()]).toEqual([[], true]);
      };
      scenario(
        `nor after a rejected load, with ${JSON.stringify(options)}`,
        "junos",
        afterRejection,
        options,
      );
    }

    const joined = async ({ sim, load, call, running, theirs, close }) => {
      await load(OURS, { commit: false });
      sim.stageOthersCandidate(theirs);
      expect(await call("net.commit")).toMatchObject(refused(/someone else/));
      await close();
      expect([running(), sim.hasCandidate()]).toEqual([[], true]);
    };
    scenario("nor if they were added to ours", "junos", joined, { lock_disable: true });

    const cut = async ({ sim, load, call }) => {
      await load(OURS, { commit: false });
      sim.faults.dropConnections();
      await call("net.connected");
      expect((await call("net.discard_config")).result).toBe(true);
      expect(sim.hasCandidate()).toBe(false);
    };
    scenario("our own are cleared after a lost connection", "junos", cut, { lock_disable: true });
  });

  describe.concurrent("on ios", () => {
    scenario("a candidate is nobody else's file, and a dry run leaves nothing", "ios", async (router) => {
      const { sim, load, call, running, theirs } = router;
      const before = sim.runningConfig();
      await load(OURS, { test: true });
      expect([sim.runningConfig(), [...sim.flash.keys()]]).toEqual([before, []]);
      await load(OURS, { commit: false });
      sim.stageOthersCandidate(theirs);
      expect((await call("net.commit")).result).toBe(true);
      expect([running(), sim.flash.get("merge_config.txt")]).toEqual([[OURS], theirs]);
    });

    scenario(
      "a rejected merge saves nothing, and closing keeps a person's prompt setting",
      "ios",
      async (router) => {
        router.sim.configure(`file prompt quiet\n${router.theirs}`, { save: false });
        expect((await router.load(`${OURS}\nnonsense here`)).result).toBe(false);
        await router.close();
        expect([router.running(), router.saved()]).toEqual([[THEIRS], []]);
        expect(router.sim.runningConfig()).toContain("file prompt quiet");
      },
    );

    scenario("a timed commit that cut us off can be confirmed from elsewhere", "ios", async (router) => {
      const { sim, load, connect } = router;
      const { commit_id: jid } = await cutOff(sim, load);
      expect((await (await connect()).call("net.confirm_commit", { jid })).result).toBe(true);
      expect([router.running(), sim.awaitsConfirmation()]).toEqual([[OURS], false]);
    });

    scenario("its id ends with its timer", "ios", async ({ sim, load, call, theirs }) => {
      const { commit_id: jid } = await cutOff(sim, load);
      sim.clock.advance(5 * 60_000);
      sim.configure(theirs, { revertIn: 5 });
      expect(await call("net.confirm_commit", { jid })).toEqual(unknown(jid));
    });
  });

  scenario("a community driver undoes only what it has just committed", "eos", async (router) => {
    const { load, call } = await router.connect({ driver: "napalm.eos" });
    expect((await call("net.rollback")).result).toBe(false);
    const { commit_id: jid } = await load(LATER, { revert_in: 5 });
    expect((await call("net.cancel_commit", { jid })).result).toBe(true);
    await load(OURS);
    expect((await call("net.rollback")).result).toBe(true);
    await load(OURS);
    router.sim.configure(router.theirs);
    expect(await call("net.rollback")).toMatchObject(refused(/someone else/));
    expect(router.running()).toEqual([OURS, THEIRS]);
  });

  describe.concurrent("in test mode", () => {
    const dry = { test: true };

    scenario("no pipe or argument reaches a file or a second command", "eos", async ({ sim, call }) => {
      for (const pipe of ["| r flash:x", "| t flash:x", "| file disk0:x", "|vsh", "| include a | xargs rm"]) {
        const commands = [`show version ${pipe}`];
        expect(await call("net.cli", { commands }, dry), pipe).toMatchObject(refused(/test mode/));
      }
      for (const destination of ["192.0.2.1 | redirect flash:x", "192.0.2.1 ; reload", ["a\nreload"]]) {
        const args = { method: "get_route_to", destination };
        expect(await call("napalm.call", args, dry)).toMatchObject(refused(/test mode/));
      }
      for (const text of [
        "do write memory",
        "bash rm /mnt/flash/x",
        "exit\ndelete flash:x",
        "clear ip bgp *",
      ])
        expect(await call("net.load_config", { text }, dry)).toMatchObject(refused(/outside the candidate/));
      expect(sim.counts.loads).toBe(0);
      const commands = ["show running-config | include ntp|snmp"];
      expect((await call("net.cli", { commands }, dry)).result).toBe(true);
    });

    scenario("a driver kept from an earlier job commits nothing", "eos", async ({ call, running }) => {
      await call("mine.remember");
      await expect(call("mine.commit_as_remembered", {}, dry)).rejects.toThrow("test mode");
      expect(running()).toEqual([]);
    });

    scenario("the worker's own methods are out of reach", "eos", async ({ sim, load, call }) => {
      await load(OURS, { commit: false });
      expect((await call("napalm.call", { method: "discard_ours" }, dry)).result).toBe(false);
      expect(sim.hasCandidate()).toBe(true);
    });
  });
});
