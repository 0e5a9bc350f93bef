// The viewer's own daemon.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const RESTART_MS = 1000;

/** Runs sinewd, and starts it again on the same port if it dies. */
export class Daemon {
  address = "ws:127.0.0.1:0";
  /** @type {import("node:child_process").ChildProcess | undefined} */
  #process;
  /** @type {NodeJS.Timeout | undefined} */
  #restart;
  #wanted = false;

  /**
   * @param {string} program
   * @param {string[]} flags
   */
  constructor(program, flags) {
    this.program = program;
    this.flags = flags;
  }

  /** @returns {Promise<void>} once it listens */
  start() {
    return new Promise((resolve, reject) => {
      const child = spawn(this.program, [...this.flags, "--listen", this.address], {
        stdio: ["ignore", "inherit", "pipe"],
      });
      this.#process = child;
      createInterface({ input: child.stderr }).on("line", (line) => {
        console.error(line);
        const address = /listening on (ws:127\.0\.0\.1:\d+)/.exec(line)?.[1];
        if (!address) return;
        this.address = address;
        this.#wanted = true;
        console.error(`sinewd runs as process ${child.pid}`);
        resolve();
      });
      child.on("error", (error) => reject(new Error(`cannot run sinewd: ${error.message}`)));
      child.on("close", (code, signal) => {
        reject(new Error(`sinewd ended with ${signal ?? `exit code ${code}`}`));
        if (!this.#wanted) return;
        console.error("sinewd ended; starting it again");
        this.#restart = setTimeout(() => void this.start().catch(console.error), RESTART_MS);
      });
    });
  }

  stop() {
    this.#wanted = false;
    clearTimeout(this.#restart);
    this.#process?.kill();
  }
}
