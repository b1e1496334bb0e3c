import { exceeded } from "../limits.ts";
import type { Run } from "./run.ts";

/** Collects text, and on request the source line of each line of it. */
export class Output {
  text = "";
  readonly lines: number[] = [1];
  readonly #run: Run;
  readonly #trackLines: boolean;
  /** A line belongs to whatever wrote its first visible character. */
  #lineIsBlank = true;

  constructor(run: Run, trackLines = false) {
    this.#run = run;
    this.#trackLines = trackLines;
  }

  /** `advances` says that the text's lines are the template's own, one for one. */
  write(text: string, line: number, advances: boolean): void {
    const limit = this.#run.limits.output;
    if (this.text.length + text.length > limit) exceeded("the output has too many characters", limit);
    this.text += text;
    if (!this.#trackLines) return;
    for (const [index, part] of text.split("\n").entries()) {
      const source = advances ? line + index : line;
      if (index > 0) {
        this.lines.push(source);
        this.#lineIsBlank = true;
      }
      if (this.#lineIsBlank && part.trim() !== "") {
        this.lines[this.lines.length - 1] = source;
        this.#lineIsBlank = false;
      }
    }
  }
}
