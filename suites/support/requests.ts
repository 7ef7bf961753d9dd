/** Where the server of a journaled container listens by default. */
export const PORT = 8080;

/** The values of a header in the step of a request to a route. */
export function headerValues(step: string, name: string): string[] {
  const prefix = `${name.toLowerCase()}:`;
  return step
    .split("|")
    .filter((header) => header.toLowerCase().startsWith(prefix))
    .map((header) => header.slice(prefix.length).trim());
}
