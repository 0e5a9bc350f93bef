/** The WebAssembly module, in gzip and then base64, as `build.js` writes it. */
export const packed: string;
/** If that is empty, the tools that the build lacked. */
export const missing: string;
