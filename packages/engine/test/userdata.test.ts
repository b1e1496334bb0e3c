import { isUtf8 } from "node:buffer";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { actions, createWorld } from "./world.ts";

async function send(content, keys = "", files = {}) {
  const world = createWorld({ map: `web: [{web1: {userdata_file: boot, ${keys}}}]`, files });
  writeFileSync(join(world.directory, "boot"), content);
  const { plan, apply } = await world.prepare();
  await apply();
  expect(actions(await world.plan())).toEqual({ web1: "none" });
  return { warnings: plan.warnings, received: world.server("web1").guest.userdata };
}
const asStored = (bytes) => (isUtf8(bytes) ? bytes.toString() : `base64:${bytes.toString("base64")}`);
const utf16 = (text) => Buffer.from(`\uFEFF${text}`, "utf16le");

test("any bytes reach the driver as they are", async () => {
  const examples = [gzipSync("#cloud-config"), utf16("dir"), Buffer.from("\uFEFFé {{ x }}\r\n\0")].map(
    (one) => [one],
  );
  const property = fc.asyncProperty(fc.uint8Array({ minLength: 1 }), async (content) => {
    expect((await send(content)).received).toBe(asStored(Buffer.from(content)));
  });
  await fc.assert(property, { seed: 20261231, numRuns: 20, examples });
});

test.each([
  ["a byte order mark", Buffer.from("\uFEFF#cloud-config\n")],
  ["UTF-16", utf16("#cloud-config\n")],
  ["Windows line ends", Buffer.from("#!/bin/sh\r\n")],
])(
  "a script with %s is sent as it is with a warning, and is made plain as a template",
  async (_, content) => {
    expect(await send(content)).toMatchObject({
      received: asStored(content),
      warnings: [{ key: "userdata_file" }],
    });
    expect((await send(content, "userdata_template: jinja")).received).toMatch(/^#[!c][^\r]*$/);
  },
);

test("a template finds the machine's settings in opts, as in Salt, and can use this host only from a file", async () => {
  const source = "{{ opts.name }} {{ opts.tags.a }} {{ saltenv }} {{ salt.cmd.run('echo ran') }}";
  expect((await send(source, "userdata_template: jinja, tags: {a: b}")).received).toBe("web1 b base ran");
  const inline = `#!yaml\nweb: [web1: {userdata_template: jinja, userdata: "{{ salt.cmd.run('id') }}"}]`;
  await expect(createWorld({ map: inline }).plan()).rejects.toThrow("Move it to a userdata_file");
});

test("a template sees numbers as they were written", async () => {
  const { received } = await send("{{ vm.tags.version }}", "userdata_template: jinja, tags: {version: 2.0}");
  expect(received).toBe("2.0");
});

test.each([
  ["userdata_file: 'https://example.net/boot'", "this driver cannot send a URL"],
  ["userdata_file: absent", "absent: there is no such file"],
  ["userdata_file: boot.gz, userdata_template: jinja", "not UTF-8 text"],
])("%s is an error", async (keys, message) => {
  const world = createWorld({ map: `web: [{web1: {${keys}}}]` });
  writeFileSync(join(world.directory, "boot.gz"), gzipSync("#cloud-config"));
  await expect(world.plan()).rejects.toThrow(message);
});

const withPassword = (template, password) =>
  send(template, `userdata_template: jinja, password: ${JSON.stringify(password)}`);
const UNSUPPORTED = "a: !!binary aGk=\na: ENC[AES256_GCM,data:aGk=]\n";

test.each(["Tr0ub #and3", "0123", "true", "!Tr0ub", "*Tr0ub", "Tr0ub: and3"])(
  "cloud-config is refused if its YAML would change the password %j",
  async (password) => {
    for (const head of ["#cloud-config\n", `## template: jinja\n#cloud-config\n${UNSUPPORTED}`]) {
      const refused = withPassword(`${head}password: {{ vm.password }}\n`, password);
      await expect(refused).rejects.toThrow(/boot:\d.*printed here/);
    }
  },
);

test.each([
  `#cloud-config\n${UNSUPPORTED}b: ENC[AES256_GCM,data:aGk=]\npassword: '@'\n`,
  "#cloud-config\nchpasswd:\n  list: |\n    root:@\n",
  "#cloud-config\n\tpassword: '@'\n]",
  "#!/bin/sh\ncat <<EOF\npassword: @\nEOF\n",
])("%j is sent as it was rendered", async (text) => {
  const { received } = await withPassword(text.replace("@", "{{ vm.password }}"), "Tr0ub #and3");
  expect(received).toBe(text.replace("@", "Tr0ub #and3"));
});
