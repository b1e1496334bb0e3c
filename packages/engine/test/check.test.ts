import { basename } from "node:path";
import { DriverError, defineDriver, secret } from "@spindrift/core";
import { scratch } from "@spindrift/lab/scratch";
import { expect, onTestFinished, test } from "vitest";
import * as z from "zod";
import { createEngine } from "../src/index.ts";

function refuse(): never {
  throw new Error("A check must not touch machines");
}

async function check(files, ping = undefined, options = {}) {
  const driver = defineDriver({
    contract: 1,
    name: "toy",
    settings: z.object({ key: secret(z.string()), timeout: z.number().optional() }),
    connect: (settings) => settings,
    ping,
    machines: {
      spec: z.object({ image: z.string() }),
      list: refuse,
      read: refuse,
      create: refuse,
      mark: refuse,
      destroy: refuse,
    },
  });
  const directory = scratch({
    cloud: "deploy: False\n",
    "cloud.providers": "lab: {driver: toy, key: sesame}\n",
    ...files,
  });
  const events = [];
  const engine = await createEngine({
    directory,
    drivers: { toy: driver },
    onEvent: (event) => events.push(event),
  });
  onTestFinished(engine.close);
  const { findings, logins } = await engine.check({ ...options, map: files.map && `${directory}/map` });
  expect(events.filter(({ type }) => type === "diagnostic")).toEqual([]);
  const lines = findings.map(
    ({ at, severity, message }) => `${basename(at.file)}:${at.line} ${severity} ${message}`,
  );
  return { lines, logins };
}

test("a key of the main file is in use if a driver, the engine or the caller reads it", async () => {
  const cloud = "deploy: False\nimage: a\nmine: 1\nkey: misplaced\ncolour: red\nconcurrency: 0\n";
  expect((await check({ cloud }, undefined, { mainKeys: ["mine"] })).lines).toEqual([
    'cloud:4 warning "key" is read only from a provider',
    expect.stringMatching(/^cloud:5 warning "colour" is not a setting/),
    expect.stringMatching(/^cloud:6 error "concurrency"/),
  ]);
});

test("a required key is an error only where no heir or map supplies it", async () => {
  const { lines } = await check({
    "cloud.profiles":
      "base: {provider: lab}\nweb: {extends: base, image: a}\nbare: {provider: lab}\nmapped: {provider: lab}\n",
    map: "mapped:\n  - one: {image: a}\n",
  });
  expect(lines).toEqual([
    'cloud.profiles:1 warning "image" is required in profile "base"',
    'cloud.profiles:3 error "image" is required in profile "bare"',
  ]);
});

test("logins are tried at once, and each answers for itself", async () => {
  let release: (value?: unknown) => void;
  const refused = new Promise((resolve) => {
    release = resolve;
  });
  const providers = [
    "first: {driver: toy, key: patient}",
    "second: {driver: toy, key: wrong-key}",
    "hung: {driver: toy, key: silent, timeout: 0.01}",
    "keyless: {driver: toy}",
  ];
  const { logins } = await check({ "cloud.providers": providers.join("\n") }, async ({ key }) => {
    if (key === "patient") return refused;
    if (key === "silent") return new Promise(() => undefined);
    release();
    throw new DriverError("denied", `${key} is refused`);
  });
  expect(logins.map(({ status, reason }) => [status, reason])).toEqual([
    ["ok", undefined],
    ["failed", "******** is refused"],
    ["failed", expect.stringContaining("did not finish")],
    ["untried", "its settings have errors"],
  ]);
});

test("a driver that cannot test a login is not reported as working", async () => {
  expect((await check({})).logins).toMatchObject([{ provider: "lab", status: "untried" }]);
});

test("functions are looked up in user data and in what the top file gives a provider by name", async () => {
  const unreached = (name) => `{% if false %}{{ salt['${name}']() }}{% endif %}`;
  const { lines } = await check({
    master: "file_roots: {base: [salt]}\npillar_roots: {}\n",
    "cloud.profiles": `#!yaml
a: {provider: lab, image: a, userdata_template: jinja, userdata_file: boot.sh}
b: {provider: lab, image: a, userdata_template: jinja, userdata: "${unreached("in.line")}"}
c: {provider: lab, image: a, userdata_file: plain.sh}
`,
    "boot.sh": `#!/bin/sh\n${unreached("in.file")}`,
    "plain.sh": unreached("not.rendered"),
    "salt/top.sls": "base: {lab: [own], 'l*': [minion], '*': [minion]}",
    "salt/own.sls": "a:\n  module.run:\n    - name: no.such\n",
    "salt/minion.sls": unreached("pkg.version"),
  });
  expect(lines.filter((line) => line.includes("function"))).toEqual([
    "boot.sh:2 warning the Salt function in.file is not available",
    "cloud.profiles:3 warning the Salt function in.line is not available",
    "own.sls:3 warning the Salt function no.such is not available",
  ]);
});
