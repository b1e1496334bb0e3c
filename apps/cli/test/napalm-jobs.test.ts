// The NAPALM driver under the engine, as a proxy runs it. One engine and one device serve every test.
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { parseArguments } from "@spindrift/config";
import { describeWith } from "@spindrift/lab/needs";
import { writeFiles } from "@spindrift/lab/scratch";
import { beforeAll, expect, test } from "vitest";
import { type Device, openDevice, python } from "./napalm-support.ts";

const CALL_DOC = readFileSync(join(import.meta.dirname, "../../../docs/call.md"), "utf8");

const FILES = {
  master: "file_roots: {base: [salt], prod: [prod]}\npillar_roots: {base: [pillar]}\npki_dir: pki\n",
  "pillar/top.sls": "base: {r1: [r1]}",
  "salt/_modules/backup.py": /```python\n(.*?)```/s.exec(CALL_DOC)[1],
  "salt/_modules/job.py": `
import os, time

def stage(address, then=None):
    __salt__["net.load_config"](text="ntp server " + address, commit=False)
    return end(then)

def direct(address):
    __proxy__["napalm.call"]("load_merge_candidate", config="ntp server " + address)
    return end("raise")

def state(*args):
    return next(iter(__salt__["state.single"](*args).values()))

def pods():
    return __pillar__["pods"]

def typed():
    source = "ntp server 192.0.2.{{ pods | first }}\\nntp server 192.0.{{ pods[10][0] }}"
    loaded = __salt__["net.load_template"](template_source=source, context={"pods": pods()}, test=True, debug=True)
    return [repr(each) for each in (pods(), __salt__["pillar.get"]("pods"), __salt__["job.pods"]())] + [loaded["loaded_config"]]

def grumble():
    __context__["retcode"] = 3
    return "no"

def end(how):
    if how == "retcode":
        __salt__["job.grumble"]()
        __salt__["hooks.seen"]()
    if how == "raise":
        raise ValueError("halfway")
    while str(how).startswith("/") and not os.path.exists(how):
        time.sleep(0.01)
    return {"result": how != "report"}
`,
  "salt/_states/mine.py": `
def loaded(name):
    __salt__["job.grumble"]()
    reply = __salt__["net.load_config"](text=name)
    return {"name": name, "result": reply["result"], "comment": reply["comment"], "changes": {}}

def half(name):
    __salt__["job.stage"](name)
    return {"name": name, "result": False, "comment": "", "changes": {}}
`,
  "salt/_modules/hooks.py": `
import logging

log = logging.getLogger(__name__)
__opts__ = {"id": "unset", "colour": "red"}
__salt__ = {}
__all__ = ["seen"]
SEEN = []

def __init__(opts):
    SEEN.append(opts["proxy"]["driver"])

def __virtual__():
    return bool(SEEN)

def seen():
    for write in (log.trace, log.garbage, log.profile):
        write("at %s", logging.TRACE)
    log.error("once", exc_info_on_loglevel=logging.DEBUG)
    return [SEEN, __opts__["id"], __opts__["colour"], __salt__["test.ping"]()]

def unlisted(): pass
`,
  "salt/_modules/unready.py": "def __init__(opts): raise OSError('no licence')\ndef go(): pass",
  "salt/_states/daemon.py": `
def running(name, **returned):
    return {"name": name, "result": True, "comment": "ran", "changes": {}, **returned}

def mod_init(low): return True

def mod_watch(name, sfun=None, **kwargs):
    __salt__["net.load_config"](text="ntp server 192.0.2.40")
    return running(name, comment=f"{sfun} saw {kwargs['__reqs__']['watch'][0]['__id__']}")
`,
  "salt/watch.sls": `
moved: {daemon.running: [changes: {a: 1}, watch_in: [fired]]}
fired: {daemon.running: []}
still: {daemon.running: [watch: [fired], require: [moved]]}
changed: {daemon.running: [watch: [moved], changes: {b: 1}]}
skipped: {daemon.running: [watch: [moved], skip_watch: True]}
failed: {daemon.running: [watch: [moved], result: False]}
`,
  "salt/broken.j2": "!\n!\n{{ nowhere.near }}",
  "salt/ntp.j2": "ntp server 192.0.2.10",
  "salt/address.j2": "192.0.2.10",
  "prod/ntp.j2": "ntp server {% include 'address.j2' %}",
  "prod/address.j2": "192.0.2.11",
  "prod/ntp.conf": "ntp server 192.0.2.11",
};

describeWith([python], "jobs on a device", () => {
  let directory: string;
  let sim: Device["sim"];
  let engine: Device["engine"];

  beforeAll(async () => {
    const device = await openDevice(FILES, {
      pillar: "tacacs: {password: admin}\npods: {20: 1.0, 10: [2.0]}",
    });
    ({ directory, sim, engine } = device);
    return device.close;
  });

  async function call(name, ...words) {
    const warnings = [];
    const onEvent = (event) => event.type === "diagnostic" && warnings.push(event.diagnostic.message);
    const { results } = await engine.call({ target: "r1" }, name, parseArguments(words), { onEvent });
    return { ...results[0], warnings };
  }

  async function state(...words) {
    const { result, error } = await call("state.single", ...words);
    expect(error).toBeUndefined();
    return Object.values(result)[0];
  }

  test("number keys, their order and floats pass between pillar, modules and templates", async () => {
    const pods = "{20: 1.0, 10: [2.0]}";
    const { result } = await call("job.typed");
    expect(result).toEqual([pods, pods, pods, "ntp server 192.0.2.20\nntp server 192.0.2.0"]);
  });

  test.each(["context", "defaults"])("a whole float in %s is written as one", async (key) => {
    const template = "template_source=ntp server 192.0.{{ tail }}";
    const { result } = await call("net.load_template", template, `${key}={tail: 2.0}`, "test=True");
    expect(result.diff).toContain("ntp server 192.0.2.0");
  });

  test("saltenv chooses where a file and its imports come from", async () => {
    const dry = ["saltenv=prod", "test=True"];
    const diff = async (...words) => (await call(...words, ...dry)).result?.diff;
    expect(await diff("net.load_config", "salt://ntp.conf")).toContain("192.0.2.11");
    expect(await diff("net.load_template", "salt://ntp.j2")).toContain("192.0.2.11");
    expect(await diff("net.load_template", `template_source=${FILES["prod/ntp.j2"]}`)).toContain(
      "192.0.2.11",
    );
    expect(await diff("net.load_template", "salt://ntp.j2?saltenv=base")).toContain("192.0.2.10");
    const { comment } = await state("netconfig.managed", "x", "template_name=salt://ntp.j2", ...dry);
    expect(comment).toContain("192.0.2.11");
    const { result } = await call("net.load_config", "salt://ntp.conf", "saltenv=stage");
    expect(result.comment).toContain('file_roots has no "stage"');
  });

  test("a configuration that holds the password is exact, and so is the documented backup", async () => {
    const { ok, result, warnings } = await call("net.config", "source=running");
    expect([ok, warnings]).toEqual([true, []]);
    expect(result.out.running).toContain("username admin");
    expect((await call("users.config")).result.out).toMatchObject({ admin: { level: 15 } });
    expect(await call("backup.save", directory)).toMatchObject({ ok: true });
    const file = join(directory, "r1.conf");
    expect(readFileSync(file, "utf8")).toBe(result.out.running);
    expect(statSync(file).mode & 0o777).toBe(0o600);
  });

  test.each([
    "job.stage 192.0.2.20 then=raise",
    "job.stage 192.0.2.20 then=report",
    "job.stage 192.0.2.20 then=retcode",
    "job.direct 192.0.2.20",
    "state.single mine.half 192.0.2.20",
  ])("a failed job's candidate is discarded: %s", async (line) => {
    expect((await call(...line.split(" "))).ok).toBe(false);
    expect(sim.hasCandidate()).toBe(false);
  });

  test("an interrupted job's candidate is discarded", async () => {
    const stop = new AbortController();
    const args = { positional: ["192.0.2.21", join(directory, "go")] };
    const running = engine.call({ target: "r1" }, "job.stage", args, { signal: stop.signal });
    await expect.poll(() => sim.hasCandidate(), { interval: 5, timeout: 60_000 }).toBe(true);
    stop.abort();
    await running;
    writeFiles(directory, { go: "" });
    await call("test.ping");
    expect(sim.hasCandidate()).toBe(false);
  });

  test("an earlier candidate outlasts a failed job, unless that job added to it", async () => {
    await call("job.stage", "192.0.2.22");
    await call("job.end", "raise");
    expect(sim.hasCandidate()).toBe(true);
    await call("job.stage", "192.0.2.23", "then=raise");
    expect(sim.hasCandidate()).toBe(false);
  });

  test("only a load that is asked for by name commits an earlier job's candidate, and says so", async () => {
    await call("job.stage", "192.0.2.24");
    const line = "ntp server 192.0.2.25";
    const refused = { result: false, comment: expect.stringContaining("still pending") };
    expect((await call("ntp.set_servers", "192.0.2.25")).result).toMatchObject(refused);
    expect(await state("mine.loaded", line)).toMatchObject(refused);
    expect((await call("job.state", "mine.loaded", line)).result).toMatchObject(refused);
    expect(sim.runningConfig()).not.toContain("192.0.2.24");
    expect((await call("net.load_config", `text=${line}`)).result.comment).toContain("earlier commit=False");
    expect(sim.runningConfig()).toMatch(/192.0.2.24.*192.0.2.25/s);
  });

  test("net.config_control fails if the commit does, but not for want of a change", async () => {
    expect(await call("net.config_control")).toMatchObject({ ok: true, result: [false, expect.any(String)] });
    for (const [name, command, comment] of [
      ["net.config_changed", / diffs$/, "compare_config"],
      ["net.config_control", / commit$/, "Unable to commit"],
    ]) {
      await call("job.stage", "192.0.2.26");
      const accept = sim.faults.reject(command);
      const outcome = await call(name).finally(accept);
      expect.soft(outcome).toMatchObject({ ok: false, result: [false, expect.stringContaining(comment)] });
    }
  });

  test("a user's state cannot remove the account that logs in", async () => {
    expect((await state("mine.loaded", "no username admin")).comment).toContain("Refusing to remove");
    expect([sim.hasCandidate(), sim.runningConfig()]).toEqual([
      false,
      expect.stringContaining("username admin"),
    ]);
  });

  test("a file is loaded with Salt's hooks and log levels", async () => {
    expect(await call("hooks.seen")).toMatchObject({ result: [["eos"], "r1", "red", true] });
    expect((await call("sys.list_functions", "hooks")).result).toEqual(["hooks.seen"]);
    expect((await call("unready.go")).error.message).toContain("__init__ raised OSError: no licence");
  });

  test("a retcode fails its own call, and no other", async () => {
    expect(await call("job.grumble")).toMatchObject({ ok: false, result: "no" });
    expect((await call("job.end", "well")).ok).toBe(true);
    expect((await call("state.single", "mine.loaded", "ntp server 192.0.2.30")).ok).toBe(true);
  });

  test("mod_watch runs when only the watched state changed, and commits nothing in test mode", async () => {
    for (const test of [true, false]) {
      const { result } = await call("state.apply", "watch", `test=${test}`);
      const comments = Object.values(result).map(({ comment }) => comment);
      expect(comments).toEqual(["ran", "running saw moved", "ran", "ran", "ran", "ran"]);
      expect(sim.runningConfig().includes("192.0.2.40")).toBe(!test);
    }
  });

  test("a hook that is not honoured is named, by a run and by check", async () => {
    const named = expect.stringContaining("mod_init is ignored");
    expect((await call("state.single", "daemon.running", "x")).warnings).toEqual([named]);
    const { findings } = await engine.check();
    expect(findings.map(({ message }) => message).filter((text) => text.includes("mod_"))).toEqual([named]);
  });

  test("an error in a template names its file", async () => {
    const place = `${join(directory, "salt/broken.j2")}:3`;
    expect((await call("net.load_template", "salt://broken.j2")).result.comment).toContain(place);
    expect((await call("napalm.compliance_report", "salt://broken.j2")).result.comment).toContain(place);
    expect((await state("netconfig.managed", "x", "template_name=salt://broken.j2")).comment).toContain(
      place,
    );
  });
});
