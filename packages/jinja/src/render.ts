import { Fault, TemplateError } from "./errors.ts";
import type { RenderOptions } from "./host.ts";
import { Output } from "./runtime/output.ts";
import { Run } from "./runtime/run.ts";
import { renderTemplate } from "./runtime/templates.ts";
import { readEnvironment } from "./syntax/environment.ts";
import { parseTemplate } from "./syntax/statements.ts";

export interface Rendered {
  readonly text: string;
  /** For each line of `text`, the line of the top template that produced it, counted from 1. */
  readonly lines: number[];
}

async function renderOutput(source: string, options: RenderOptions, trackLines: boolean): Promise<Output> {
  options.signal?.throwIfAborted();
  let place: Pick<Run, "template" | "line"> = { template: options.name, line: 1 };
  try {
    const { environment, body, removedLine } = readEnvironment(source, options);
    const run = new Run(options, environment);
    const output = new Output(run, trackLines);
    place = run;
    const template = parseTemplate(body, options.name, environment, removedLine);
    await run.drive(renderTemplate(run, template, run.top, output, undefined));
    // jinja2 drops the last newline of every file, and Salt puts back that of the top one.
    if (source.endsWith("\n") && !options.firstRelease)
      output.write("\n", source.split("\n").length - 1, true);
    run.fidelity.check(output.text);
    return output;
  } catch (error) {
    options.signal?.throwIfAborted();
    if (error instanceof Fault) {
      const cause = "cause" in error ? { cause: error.cause } : undefined;
      throw new TemplateError(error.message, place.template, place.line, cause);
    }
    // Recursion and nesting can each stay within their limit and still exhaust the stack together.
    if (error instanceof RangeError) {
      const reason = `the template is too deep or too large to render: ${error.message}`;
      throw new TemplateError(reason, place.template, place.line, { cause: error });
    }
    throw error;
  }
}

/** Renders a template. Rejects with a `TemplateError`, or with the reason of an aborted signal. */
export async function render(source: string, options: RenderOptions = {}): Promise<string> {
  return (await renderOutput(source, options, false)).text;
}

/** Like `render`, and says where each line came from, so that a later error can point at the user's line. */
export async function renderWithLines(source: string, options: RenderOptions = {}): Promise<Rendered> {
  const { text, lines } = await renderOutput(source, options, true);
  return { text, lines };
}
