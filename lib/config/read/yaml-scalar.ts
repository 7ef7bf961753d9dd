const TRUE = /^(?:y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(?:n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const DECIMAL = /^(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?$/;

/**
 * Reads an unquoted scalar as Kubernetes does, which is neither of the YAML library's dialects: `yes` is true and 010
 * is 8 as in YAML 1.1, but 1:30 and dates stay strings.
 */
export function plainScalar(text: string): unknown {
  if (/^(?:|~|null|Null|NULL)$/.test(text)) return null;
  if (TRUE.test(text)) return true;
  if (FALSE.test(text)) return false;
  if (text.startsWith("_")) return text;
  const digits = text.replace(/^[+-]/, "").replaceAll("_", "");
  const sign = text.startsWith("-") ? -1 : 1;
  if (/^0[0-7]+$/.test(digits)) return sign * parseInt(digits, 8);
  const value = DECIMAL.test(digits) || /^0[xob][\da-f]+$/i.test(digits) ? sign * Number(digits) : NaN;
  return Number.isFinite(value) ? value : text;
}
