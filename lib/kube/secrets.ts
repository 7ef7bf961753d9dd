import { isPlainObject, type PlainObject } from "../base/objects.js";
import { rememberSecret } from "../base/redact.js";

/** Shorter values, such as "true", are everywhere. They are hidden only where they stand as a variable. */
const SHORTEST_VARIABLE = 8;

function textsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return value !== null && typeof value === "object" ? Object.values(value).flatMap(textsIn) : [];
}

/** Keeps the values of a Secret, or of a list of them, out of the reports. */
export function rememberSecretObject(secret: unknown): void {
  // A service account's token is known by its shape, and the rest of its Secret is the namespace's name.
  if (!isPlainObject(secret) || secret.type === "kubernetes.io/service-account-token") return;
  if (Array.isArray(secret.items)) secret.items.forEach(rememberSecretObject);
  for (const value of textsIn(secret.stringData)) rememberSecret(value);
  for (const encoded of textsIn(secret.data)) {
    rememberSecret(Buffer.from(encoded, "base64").toString());
    rememberSecret(encoded);
  }
}

/** Does the same for the variables of every container in a manifest. */
export function rememberVariables(manifest: unknown): void {
  if (manifest === null || typeof manifest !== "object") return;
  const { env } = manifest as PlainObject;
  const values = Array.isArray(env) ? env.filter(isPlainObject).flatMap(({ value }) => textsIn(value)) : [];
  for (const value of values) if (value.length >= SHORTEST_VARIABLE) rememberSecret(value);
  Object.values(manifest).forEach(rememberVariables);
}

/** Does the same for the headers that a kubelet sends for its static pods, by its configuration or its flags. */
export function rememberHeaders(config: unknown, flags: string[] = []): void {
  const inFlags = flags
    .flatMap((flag) => /^--manifest-url-header=(.*)/.exec(flag)?.[1]?.split(",") ?? [])
    .map((header) => header.slice(header.indexOf(":") + 1));
  const inConfig = isPlainObject(config) ? textsIn(config.staticPodURLHeader) : [];
  // Newer kubelets mask the values in /configz with asterisks.
  for (const value of [...inFlags, ...inConfig]) if (!/^\*+$/.test(value)) rememberSecret(value);
}
