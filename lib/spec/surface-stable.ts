import type { Surface } from "../model/results.js";

export function stableSurface(surface: Surface): Surface {
  return surface;
}
