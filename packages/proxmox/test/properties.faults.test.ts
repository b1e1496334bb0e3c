import fc from "fast-check";
import { expect, test } from "vitest";
import { formatProperties, macsOf, parseProperties, satisfies } from "../src/model/properties.ts";

const setting = fc.constantFrom("net0", "scsi1", "agent", "cpu", "rootfs", "mp0", "boot", "ipconfig0");
const piece = fc.constantFrom(
  ...[",", "=", " ", "\n", ":", ";", "-", "é", "\0", "1", "0.50", "on", "size", "file", "volume", "model"],
  ...["virtio", "e1000e", "macaddr", "aa:bb:cc:00:11:22", "__proto__", "constructor"],
);
const anyText = fc.oneof(
  fc.array(piece, { maxLength: 20 }).map((pieces) => pieces.join("")),
  fc.string({ unit: "binary" }),
);

test("any text is read without a crash, and never turns into more properties", () => {
  fc.assert(
    fc.property(setting, anyText, (name, text) => {
      const properties = parseProperties(name, text);
      expect(satisfies(properties, properties)).toBe(true);
      for (const value of properties.values()) expect(value).not.toContain(",");
      expect(macsOf({ net0: text }).length).toBeLessThan(2);
    }),
    { seed: 1, numRuns: 3000 },
  );
});

test("what is read and written again means the same", () => {
  fc.assert(
    fc.property(setting, anyText, (name, text) => {
      const properties = parseProperties(name, text);
      const again = parseProperties(name, formatProperties(name, properties));
      expect(Object.fromEntries(again)).toEqual(Object.fromEntries(properties));
    }),
    { seed: 1, numRuns: 3000 },
  );
});

test.each([" ", "a", "a=", "1", "1.", "aa:"])("a long run of %j does not hang", (unit) => {
  const properties = parseProperties("net0", `${unit.repeat(1_000_000)}!`);
  expect([properties.size, satisfies(properties, properties)]).toEqual([1, true]);
});
