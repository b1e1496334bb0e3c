import { createInterface } from "node:readline";

/** One line from standard input. Empty when the input ends first. */
export function ask(question: string, output: NodeJS.WriteStream, signal: AbortSignal): Promise<string> {
  output.write(question);
  return new Promise((resolve, reject) => {
    // Not in terminal mode: the terminal itself edits the line, and Ctrl-C stays a signal.
    const lines = createInterface({ input: process.stdin, terminal: false, signal });
    lines.once("line", (line) => {
      resolve(line.trim());
      lines.close();
    });
    lines.once("close", () => {
      if (!signal.aborted) return resolve("");
      output.write("\n");
      reject(signal.reason);
    });
  });
}
