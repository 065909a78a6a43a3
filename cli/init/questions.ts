/** Asks in a terminal, and takes the defaults where there is none. */
import { createInterface } from "node:readline/promises";
import { Writable } from "node:stream";
import type { z } from "zod";

export interface Dialogue {
  say: (text: string) => void;
  /** Absent without a terminal. */
  ask?: (prompt: string, hidden?: boolean) => Promise<string>;
}

export interface Question<T> {
  /** The flag that answers it, and its value if it was given. */
  flag: string;
  given: string | undefined;
  prompt: string;
  fallback: string;
  /** Lines to show first. */
  menu?: string[];
  /** Throws if the answer will not do. Its message completes a sentence that starts with the answer. */
  read(answer: string): T;
}

export function readWith<T>(schema: z.ZodType<T>, text: string): T {
  const result = schema.safeParse(text);
  if (result.success) return result.data;
  throw new Error(result.error.issues[0]?.message.replace(/^(but|which) /, ""));
}

export async function answer<T>({ say, ask }: Dialogue, question: Question<T>): Promise<T> {
  const { flag, given, prompt, fallback, menu } = question;
  const attempt = (text: string): { value: T } | { complaint: string } => {
    try {
      return { value: question.read(text.trim()) };
    } catch (error) {
      return { complaint: `${JSON.stringify(text)} ${(error as Error).message}`.replace(/[^?]$/, "$&.") };
    }
  };
  if (given !== undefined || !ask) {
    const result = attempt(given ?? fallback);
    if ("value" in result) return result.value;
    throw new Error(`${flag} ${result.complaint}`);
  }
  if (menu) say(["", ...menu].join("\n"));
  for (;;) {
    const result = attempt((await ask(`${prompt}${fallback && ` [${fallback}]`}: `)).trim() || fallback);
    if ("value" in result) return result.value;
    say(result.complaint);
  }
}

/** One interface for the whole dialogue, so that answers typed or pasted ahead are not lost. */
export function openTerminal(): { ask: NonNullable<Dialogue["ask"]>; close: () => void } {
  let muted = false;
  const output = new Writable({
    write(chunk: Buffer, _encoding, done) {
      if (!muted) process.stdout.write(chunk);
      done();
    },
  });
  // No history, or the up arrow would show the token.
  const terminal = createInterface({ input: process.stdin, output, terminal: true, historySize: 0 });
  const lines = terminal[Symbol.asyncIterator]();
  terminal.on("SIGINT", () => terminal.close());
  return {
    async ask(prompt, hidden = false) {
      terminal.setPrompt(prompt);
      terminal.prompt(true);
      muted = hidden;
      const line = await lines.next();
      muted = false;
      if (hidden || line.done) process.stdout.write("\n");
      if (line.done) throw new Error("Stopped; nothing was written.");
      return line.value;
    },
    close: () => terminal.close(),
  };
}
