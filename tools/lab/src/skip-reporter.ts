import type { Reporter, TestModule } from "vitest/node";

/** Says how to enable each skipped test, and fails the run on any skip under `SPINDRIFT_TEST_NO_SKIPS`. */
export default class SkipReporter implements Reporter {
  onTestRunEnd(modules: readonly TestModule[]): void {
    const results = modules.flatMap((module) => [...module.children.allTests()].map((test) => test.result()));
    const count = (state: string): number => results.filter((result) => result.state === state).length;
    const remedies = results.flatMap((result) => (result.state === "skipped" && result.note) || []);

    for (const remedy of new Set(remedies)) console.log(`Skipped. To enable: ${remedy}`);
    console.log(`${count("passed")} passed, ${count("failed")} failed, ${count("skipped")} skipped`);
    if (count("skipped") > 0 && process.env.SPINDRIFT_TEST_NO_SKIPS) process.exitCode = 1;
  }
}
