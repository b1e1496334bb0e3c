import { describe } from "vitest";
import { testDriver } from "../src/index.ts";
import { createCloud, memoryDriver } from "../src/memory/index.ts";
import { memoryHarness } from "./support.ts";

describe.each([{}, { uniqueNames: true, tokens: false, conditionalMarks: false }])(
  "with traits %o",
  (traits) => {
    const cloud = createCloud(traits);
    testDriver(memoryDriver(cloud), memoryHarness(cloud));
  },
);
