// The official client hides what a plugin says, waits for it for ever, and leaves it running.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { stripVTControlCharacters } from "node:util";
import { z } from "zod";
import { pace } from "../base/pace.js";
import { redact } from "../base/redact.js";
import { lastLines, nonEmptyLines } from "../base/text.js";
import { statusIn } from "./api-error.js";
import { SignInError, type Credential } from "./credential.js";

/** Less than the patience of the request that waits for it. */
const PLUGIN_SECONDS = 20;
/** What a plugin says while it goes on for longer than this may be a prompt, such as a code to type into a browser. */
const PROMPT_MS = 2000;
const MOST_WORDS = 4000;
const NOT_INSTALLED = 127;
/**
 * Descriptor 3 closes when nodeproof ends, however it does, and that ends the plugin with all that it has started.
 * What the shell says of that is not the plugin's word.
 */
const TETHERED = `
  told=
  command -v "$1" >/dev/null || exit ${NOT_INSTALLED}
  (trap '' TERM; read -r _ <&3; kill -s TERM 0; sleep 1; kill -s KILL 0) >/dev/null 2>&1 &
  trap 'told=yes' TERM
  exec 4>&2 2>/dev/null
  (exec "$@" 2>&4 3<&- 4>&-); status=$?
  [ "$told" ] || kill -s KILL $!; exit $status`;

const answerSchema = z.object({
  status: z.object({
    token: z.string().nullish(),
    clientCertificateData: z.string().nullish(),
    clientKeyData: z.string().nullish(),
    expirationTimestamp: z.string().nullish(),
  }),
});

export interface Plugin {
  command: string;
  args: string[];
  env: Record<string, string>;
  installHint?: string;
}

function quoted(words: string): string {
  const lines = nonEmptyLines(lastLines(redact(stripVTControlCharacters(words)).replace(/[^\P{Cc}\n]/gu, " "), 20));
  return lines.map((line) => `\n  | ${line}`).join("");
}

/** The exit code is null if the plugin had to be ended. */
async function run(plugin: Plugin): Promise<{ exitCode: number | null; stdout: string; words: string }> {
  const { command, args, env } = plugin;
  const child = spawn("/bin/sh", ["-c", TETHERED, "sh", command, ...args], {
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "pipe", "pipe"],
    detached: true,
  });
  let [words, untold] = ["", ""];
  child.stderr!.setEncoding("utf8").on("data", (more: string) => {
    words = (words + more).slice(-MOST_WORDS);
    untold = (untold + more).slice(-MOST_WORDS);
  });
  const tell = (): void => {
    if (untold.trim()) console.error(`the credential plugin ${command} says:${quoted(untold)}`);
    untold = "";
  };
  const teller = setInterval(tell, PROMPT_MS);
  let wasEnded = false;
  const deadline = setTimeout(() => ((wasEnded = true), child.stdio[3]?.destroy()), pace.ms(PLUGIN_SECONDS));
  try {
    const [stdout] = await Promise.all([text(child.stdout!), once(child, "exit")]);
    // A browser that the plugin has opened may hold the pipe for good.
    if (child.stderr!.readable) await once(child.stderr!, "end", { signal: AbortSignal.timeout(200) }).catch(() => []);
    if (child.exitCode === 0) tell();
    return { exitCode: wasEnded ? null : (child.exitCode ?? -1), stdout, words };
  } finally {
    clearInterval(teller);
    clearTimeout(deadline);
    for (const stream of child.stdio) stream?.destroy();
  }
}

export async function askPlugin(plugin: Plugin): Promise<Credential> {
  const { exitCode, stdout, words } = await run(plugin);
  const name = `the kubeconfig's credential plugin ${plugin.command}`;
  const said = words.trim() && `. It said:${quoted(words)}`;
  const signIn = "Sign in first: `kubectl get nodes` must work with this kubeconfig, and ask nothing.";
  if (exitCode === NOT_INSTALLED && !said)
    throw new SignInError(`${name} is not installed`, plugin.installHint?.trim() || "Install it, or put it on PATH.");
  if (exitCode === null)
    throw new SignInError(
      `${name} gave no answer within ${pace.seconds(PLUGIN_SECONDS)} s, and was ended${said}`,
      signIn,
    );
  if (exitCode !== 0) throw new SignInError(`${name} failed with exit code ${exitCode}${said}`, signIn);
  const {
    token,
    clientCertificateData: cert,
    clientKeyData: key,
    expirationTimestamp,
  } = answerSchema.safeParse(statusIn(stdout)).data?.status ?? {};
  // What it printed is not quoted, since that may hold a secret.
  if (!token && !(cert && key))
    throw new SignInError(
      `${name} printed no ExecCredential with a token, or a certificate and its key${said}`,
      signIn,
    );
  return {
    token: token ?? undefined,
    certificate: cert && key ? { cert, key } : undefined,
    // Go writes a time that was never set as the year 1.
    goodUntil: Math.max(0, Date.parse(expirationTimestamp ?? "")) || Infinity,
  };
}
