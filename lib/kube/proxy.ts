// Which proxy leads to a server, by the rules of Go and so of kubectl. Those of Node's packages follow curl's.
import { BlockList, isIP } from "node:net";
import { InputError } from "../base/errors.js";
import { rememberSecret } from "../base/redact.js";

type Variables = Record<string, string | undefined>;

function bare(host: string): string {
  return host.replace(/^\[(.*)\]$/, "$1");
}

function isInRange(host: string, range: string): boolean {
  const [, address = "", bits] = /^([^/]+)(?:\/(\d+))?$/.exec(range) ?? [];
  const [family, most] = isIP(address) === 4 ? (["ipv4", 32] as const) : (["ipv6", 128] as const);
  if (!isIP(address) || isIP(address) !== isIP(host) || Number(bits) > most) return false;
  const list = new BlockList();
  list.addSubnet(address, Number(bits ?? most), family);
  return list.check(host, family);
}

export function isLoopback({ hostname }: URL): boolean {
  return hostname === "localhost" || ["127.0.0.0/8", "::1"].some((range) => isInRange(bare(hostname), range));
}

function exempts(entry: string, server: URL): boolean {
  if (entry === "*") return true;
  const host = bare(server.hostname);
  const [, name = entry, port] = /^(\[.*\]|[^:]+):(\d+)$/.exec(entry) ?? [];
  if (port !== undefined && port !== (server.port || (server.protocol === "https:" ? "443" : "80"))) return false;
  if (isIP(host)) return isInRange(host, bare(name));
  const domain = name.replace(/^\*\./, ".");
  return domain.startsWith(".") ? host.endsWith(domain) : domain !== "" && `.${host}`.endsWith(`.${domain}`);
}

/** `source` names the variable or the field that holds the address. */
export function parseProxy(address: string, source: string): URL {
  const complete = address.includes("://") ? address : `http://${address}`;
  const proxy = URL.canParse(complete) ? new URL(complete) : undefined;
  if (!proxy?.hostname || !["http:", "https:", "socks5:", "socks5h:"].includes(proxy.protocol))
    throw new InputError(`${source} is not the address of a proxy`, "Give an http, https or socks5 URL.");
  rememberSecret(proxy.password);
  // Go lets a SOCKS proxy look the server's name up, as one at the far end of an SSH tunnel must.
  return new URL(proxy.href.replace(/^socks5:/, "socks5h:"));
}

export function proxyFromVariables(server: URL, variables: Variables): URL | undefined {
  const nameOf = (name: string): string => (variables[name] ? name : name.toLowerCase());
  const source = nameOf(server.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY");
  const address = variables[source]?.trim();
  const exemptions = (variables[nameOf("NO_PROXY")] ?? "").toLowerCase().split(",");
  if (!address || isLoopback(server) || exemptions.some((entry) => exempts(entry.trim(), server))) return undefined;
  return parseProxy(address, source);
}
