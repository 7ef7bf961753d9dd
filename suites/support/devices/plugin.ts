import { DevicePlugin, type Device } from "nodeproof";

export const RESOURCE: string = DevicePlugin.resource;

export function widgets(...ids: string[]): Device[] {
  return ids.map((id) => ({ id }));
}
