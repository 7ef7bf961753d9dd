const SECRETS: [RegExp, string][] = [
  [/-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?(-----END [A-Z ]*PRIVATE KEY-----|$)/g, "[redacted key]"],
  // "-----BEGIN" in base64, as kubeconfigs hold keys.
  [/LS0tLS1CRUdJTi[A-Za-z0-9+/=]+/g, "[redacted key]"],
  [/\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+/g, "[redacted token]"],
  // A kubeadm bootstrap token.
  [/(?<![\w.-])[a-z0-9]{6}\.[a-z0-9]{16}(?![\w-]|\.\w)/g, "[redacted token]"],
  [/\b(Bearer|Authorization: Basic) [\w.~+/=-]{8,}/g, "$1 [redacted]"],
  [/\b((?:token|password|certificateKey)\\?"?\s*[:=] ?\\?"?)[^\s"\\,{[]{6,}/gi, "$1[redacted]"],
];

/** Removes keys and tokens from text that goes into a report. */
export function redact(text: string): string {
  return SECRETS.reduce((result, [pattern, replacement]) => result.replace(pattern, replacement), text);
}
