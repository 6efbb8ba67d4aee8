// The Go process that makes every decision, and JSON-RPC to it over stdio.

import { spawn } from 'node:child_process'
import { EventEmitter } from 'node:events'
import { existsSync } from 'node:fs'
import { createRequire } from 'node:module'
import { createInterface } from 'node:readline'
import { setImmediate } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'

/** @import { Greeting } from './types.js' */
/** @typedef {{method: string, params: object, resolve: (result?: any) => void, reject: (error: Error) => void}} Pending */

const PROTOCOL = 1
const START_ID = 0

/** The child ran, and refused the configuration. */
class Refusal extends Error {}

/**
 * The copy made by `camel-coord install`, or else this platform's npm package.
 * @returns {string}
 */
function findBinary() {
  const file = process.platform === 'win32' ? 'bin/camel-coord.exe' : 'bin/camel-coord'
  const copy = fileURLToPath(new URL(file, import.meta.url))
  if (existsSync(copy)) return copy
  return createRequire(import.meta.url).resolve(`dsh-camel-coord-${process.platform}-${process.arch}/${file}`)
}

/** Emits `restart` once a new process needs the tasks again, and each notification by its method. */
export class Child extends EventEmitter {
  /** @type {Greeting | undefined} */
  greeting
  /** Why there is no child, once the shim has given up on it. */
  trouble = ''

  #row
  /** @type {import('node:stream').Writable | undefined} */
  #stdin
  #ready = false
  #stopped = false
  /** @type {Promise<unknown>} */
  #exited = Promise.resolve()
  /** @type {Map<number, Pending>} */
  #pending = new Map()
  #lastId = START_ID
  /** @type {number[]} */
  #deaths = []

  /** @param {unknown} row The plugin's configuration, which only the child reads. */
  constructor(row) {
    super()
    this.#row = row
  }

  /**
   * Rejects only for a bad configuration. With no child, the Harness goes on alone.
   * @returns {Promise<void>}
   */
  async start() {
    try {
      await this.#launch()
    } catch (error) {
      if (error instanceof Refusal) throw error
      this.#giveUp(error)
    }
  }

  /**
   * Resolves to undefined if the signal aborts or there is no child to ask.
   * A call outlives a restart: the new process is asked again.
   * @param {string} method
   * @param {object} params
   * @param {AbortSignal} [signal]
   * @returns {Promise<any>}
   */
  async call(method, params, signal) {
    if (this.#stopped || signal?.aborted) return undefined
    const id = ++this.#lastId
    const cancel = () => {
      this.notify('cancel', { call: id })
      this.#pending.get(id)?.resolve()
    }
    signal?.addEventListener('abort', cancel)
    try {
      return await new Promise((resolve, reject) => {
        this.#pending.set(id, { method, params, resolve, reject })
        if (this.#ready) this.#send({ id, method, params })
      })
    } finally {
      this.#pending.delete(id)
      signal?.removeEventListener('abort', cancel)
    }
  }

  /**
   * @param {string} method
   * @param {object} params
   */
  notify(method, params) {
    if (this.#ready) this.#send({ method, params })
  }

  /**
   * Ends every call, and lets the child clean up and exit.
   * @returns {Promise<void>}
   */
  async stop() {
    this.#stopped = true
    this.#ready = false
    this.#stdin?.end()
    // When the whole Harness is shutting down, it cancels its tasks in this same
    // tick. Waiting one keeps their requests from being let go first.
    await setImmediate()
    for (const call of this.#pending.values()) call.resolve()
    await this.#exited
  }

  /** @param {object} message */
  #send(message) {
    this.#stdin?.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`)
  }

  async #launch() {
    // Detached, so that Ctrl-C reaches only the Harness and the child can clean up.
    const child = spawn(findBinary(), ['plugin'], { stdio: ['pipe', 'pipe', 'inherit'], detached: true, windowsHide: true })
    /** @type {Promise<Error>} */
    const exited = new Promise((resolve) => {
      child.on('error', resolve)
      child.on('close', (code, signal) => resolve(new Error(signal ?? `exit status ${code}`)))
    })
    this.#exited = exited
    this.#stdin = child.stdin.on('error', () => {}) // a broken pipe is followed by `close`
    createInterface({ input: child.stdout }).on('line', (line) => this.#receive(line))

    try {
      this.greeting = await new Promise((resolve, reject) => {
        const start = { method: 'start', params: { protocol: PROTOCOL, row: this.#row } }
        this.#pending.set(START_ID, { ...start, resolve, reject: (error) => reject(new Refusal(error.message)) })
        this.#send({ id: START_ID, ...start })
        void exited.then(reject)
      })
    } finally {
      this.#pending.delete(START_ID)
    }
    this.#ready = !this.#stopped
    exited.then((cause) => this.#restart(cause)).catch((error) => this.#giveUp(error))
  }

  /** @param {Error} cause */
  async #restart(cause) {
    this.#ready = false
    if (this.#stopped || !this.greeting) return
    const { max, withinMs } = this.greeting.restarts
    const now = performance.now()
    this.#deaths = [...this.#deaths.filter((at) => now - at < withinMs), now]
    if (this.#deaths.length > max) throw cause
    await this.#launch()
    if (!this.#ready) return
    this.emit('restart')
    for (const [id, { method, params }] of this.#pending) this.#send({ id, method, params: { ...params, resent: true } })
  }

  /** @param {string} line */
  #receive(line) {
    try {
      const { id, method, params, result, error } = JSON.parse(line)
      if (method) this.emit(method, params)
      else if (error) this.#pending.get(id)?.reject(new Error(error.message))
      else this.#pending.get(id)?.resolve(result)
    } catch (error) {
      this.#giveUp(error)
    }
  }

  /** @param {unknown} cause */
  #giveUp(cause) {
    if (this.#stopped) return
    const [reason] = String(cause instanceof Error ? cause.message : cause).split('\n')
    this.trouble = `camel-coord: its helper process cannot run (${reason}), so nothing is paced or retried. Try \`camel-coord doctor\`.`
    process.stderr.write(`${this.trouble}\n`)
    void this.stop()
  }
}
