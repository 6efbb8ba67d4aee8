// Watches the HTTP response of a model call. No Harness hook shows its headers,
// and adapters drop most of an error's body; Node's diagnostics channels have both.
// Nothing of the request is read except its origin.

import { AsyncLocalStorage } from 'node:async_hooks'
import { subscribe, unsubscribe } from 'node:diagnostics_channel'
import zlib from 'node:zlib'

/** @import { Exchange } from './types.js' */

/** @type {AsyncLocalStorage<Tap>} */
const running = new AsyncLocalStorage()
/** @type {WeakMap<object, Tap>} */
const taps = new WeakMap()

/** @type {Record<string, (body: Buffer, options: {maxOutputLength: number}) => Buffer>} */
const decoders = {
  identity: (body) => body,
  gzip: zlib.unzipSync,
  deflate: zlib.unzipSync,
  br: zlib.brotliDecompressSync,
  zstd: zlib.zstdDecompressSync,
}

export class Tap {
  /** @type {Exchange} */
  #exchange = {}
  /** @type {Buffer[]} */
  #body = []
  #room = 0
  #maxBodyBytes
  #onHeaders

  /**
   * @param {number} maxBodyBytes
   * @param {() => void} onHeaders
   */
  constructor(maxBodyBytes, onHeaders) {
    this.#maxBodyBytes = maxBodyBytes
    this.#onHeaders = onHeaders
  }

  /**
   * Iterates a stream so that the requests it makes are tied to this tap.
   * @template T
   * @param {() => AsyncIterable<T>} open
   * @returns {AsyncIterable<T>}
   */
  around(open) {
    const source = running.run(this, () => open()[Symbol.asyncIterator]())
    return {
      [Symbol.asyncIterator]: () => ({
        next: () => running.run(this, () => source.next()),
        return: async (value) => (await source.return?.(value)) ?? { done: true, value },
      }),
    }
  }

  /**
   * @param {string | URL} origin
   * @param {{statusCode: number, headers: unknown[] | object}} response
   */
  sawHeaders(origin, { statusCode, headers }) {
    const list = Array.isArray(headers) ? headers : Object.entries(headers).flat()
    this.#exchange = { host: new URL(origin).hostname, status: statusCode, headers: list.map(String) }
    this.#body = []
    this.#room = this.#maxBodyBytes
    this.#onHeaders()
  }

  /** @param {Uint8Array} chunk */
  sawBody(chunk) {
    if (this.#room === 0) return
    const kept = Buffer.from(chunk.subarray(0, this.#room))
    this.#room -= kept.length
    this.#body.push(kept)
  }

  /**
   * For a call that is producing content. The body is the model's answer, and is dropped.
   * @returns {Exchange}
   */
  succeeded() {
    this.#body = []
    this.#room = 0
    return this.#exchange
  }

  /** @returns {Exchange} With the body, if it can be read. */
  failed() {
    const headers = this.#exchange.headers ?? []
    const encoding = headers.find((_, i) => i % 2 === 1 && headers[i - 1]?.toLowerCase() === 'content-encoding') ?? 'identity'
    try {
      const body = decoders[encoding]?.(Buffer.concat(this.#body), { maxOutputLength: this.#maxBodyBytes })
      return { ...this.#exchange, body: body?.toString() }
    } catch {
      return this.#exchange
    }
  }
}

/**
 * @returns {() => void} Stops listening.
 */
export function listenToHttp() {
  /** @type {Record<string, (message: any) => void>} */
  const handlers = {
    'undici:request:create': ({ request }) => {
      const tap = running.getStore()
      if (tap) taps.set(request, tap)
    },
    'undici:request:headers': ({ request, response }) => taps.get(request)?.sawHeaders(request.origin, response),
    'undici:request:bodyChunkReceived': ({ request, chunk }) => taps.get(request)?.sawBody(chunk),
  }
  const stops = Object.entries(handlers).map(([channel, handle]) => {
    /** @param {unknown} message */
    const listener = (message) => {
      try {
        handle(message)
      } catch {
        // A throw here would be an uncaught exception in the Harness. The failure's text still serves.
      }
    }
    subscribe(channel, listener)
    return () => unsubscribe(channel, listener)
  })
  return () => stops.forEach((stop) => stop())
}
