import { expect, test } from "vitest";
import * as z from "zod";
import * as core from "../src/index.ts";

test("an error from another copy of the package is recognised", async () => {
  const other = await import("../src/errors.ts?copy");
  const error = new other.DriverError("denied", "no");
  expect(error).not.toBeInstanceOf(core.DriverError);
  expect(core.isDriverError(error, "denied")).toBe(true);
  expect(core.isDriverError(error, "passing")).toBe(false);
  expect(core.isDriverError(Object.assign(new Error("no"), { kind: "denied" }))).toBe(false);
});

test("a secret is masked as written, in a URL, in a form and in JSON", () => {
  const secret = 'p@ss "w0rd" (+)';
  const masker = core.createMasker();
  masker.add(secret);
  const spellings = [
    secret,
    encodeURIComponent(secret),
    new URLSearchParams({ p: secret }),
    JSON.stringify(secret),
  ];
  expect(masker.text(spellings.join(" "))).toBe('******** ******** p=******** "********"');
  expect(masker.json({ lines: [`a ${secret}`], count: 1 })).toEqual({ lines: ["a ********"], count: 1 });
  const harmless = { lines: ["a"], none: null };
  expect(masker.json(harmless)).toBe(harmless);
});

test("a secret that is a key is masked, and its entry stays apart", () => {
  const masker = core.createMasker();
  for (const secret of ["root", "S3cret"]) masker.add(secret);
  expect(masker.json({ root: 1, S3cret: 2, "snmp_|-S3cret": 3, rootDeviceName: 4 })).toEqual({
    "********": 1,
    "******** (2)": 2,
    "snmp_|-********": 3,
    rootDeviceName: 4,
  });
});

test("a secret written as a block is masked without its newline", () => {
  const masker = core.createMasker();
  masker.add("S3cret\n");
  expect(masker.text("key S3cret; key S3cret\nnext")).toBe("key ********; key ********\nnext");
});

test("secrets are known by their key's name, and a tag's key is not one", () => {
  const open = { keyname: "a", key_filename: "b", use_password: true, tags: [{ key: "Name", value: "web" }] };
  const masked = core.maskSecretKeys({
    ...open,
    key: "c",
    nested: { cipassword: 1234, sas_token: "d", secret_id: "e" },
  });
  expect(masked).toEqual({
    ...open,
    key: core.MASK,
    nested: { cipassword: core.MASK, sas_token: core.MASK, secret_id: core.MASK },
  });
});

test("external_id is a secret beside a role, and nowhere else", () => {
  const tag = { external_id: "asset-7" };
  expect(core.maskSecretKeys({ role_arn: "arn", external_id: "tenant-7", tag })).toEqual({
    role_arn: "arn",
    external_id: core.MASK,
    tag,
  });
});

test("keys are described through wrappers and transforms", () => {
  const schema = z
    .object({
      token: core.secret(core.text).optional().describe("The API token"),
      cores: core.observed(core.integer).describe("How many").default(1),
      cpus: core.retired("Set cores."),
    })
    .transform(({ cores }) => cores);
  expect(core.describeKeys(schema)).toEqual({
    open: false,
    keys: [
      { name: "token", help: "The API token", secret: true, sentFile: false },
      { name: "cores", help: "How many", secret: false, keyClass: "observed", sentFile: false },
      { name: "cpus", secret: false, retired: "Set cores.", keyClass: "local", sentFile: false },
    ],
  });
  expect(core.describeKeys(z.looseObject({})).open).toBe(true);
});

test("values may be written as users and key=value arguments write them", () => {
  expect(core.text.parse(9000)).toBe("9000");
  expect(core.integer.parse("12")).toBe(12);
  expect(core.integer.safeParse("1.5").success).toBe(false);
  expect(["True", "no", 1, false].map((value) => core.flag.parse(value))).toEqual([true, false, true, false]);
  expect(core.oneOrMany(core.text).parse("a")).toEqual(["a"]);
});

test("a near name is suggested, and a far one is not", () => {
  expect(core.suggest("memroy", ["cores", "memory"])).toBe('Did you mean "memory"?');
  expect(core.suggest("poo", ["pool"])).toBe('Did you mean "pool"?');
  expect(core.suggest("colour", ["cores", "memory"])).toBeUndefined();
});
