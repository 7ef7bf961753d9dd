export * from "../eviction/storage-limits.js";
