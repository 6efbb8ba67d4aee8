// The parts of the Harness that the shim uses, and the child's replies. They are
// written out here because importing the Harness would tie the shim to one version.

/**
 * @typedef {{type: string, data: any}} SessionEvent
 *
 * @typedef {object} Session
 * @property {string} id
 * @property {{origin?: string, parentSession?: string, seedLength?: number}} [header]
 * @property {readonly SessionEvent[]} [events]
 * @property {() => readonly SessionEvent[]} [snapshotEvents]
 * @property {(type: string, data: object) => unknown} append
 *
 * @typedef {{session: Session}} Agent
 *
 * @typedef {{type: string, text?: string, arguments?: string, content?: Block[]}} Block
 * @typedef {{content: Block[]}} Message
 *
 * @typedef {object} ModelCall
 * @property {string} provider
 * @property {string} model
 * @property {Message[]} messages
 * @property {string} [system]
 * @property {object[]} [tools]
 * @property {number} [maxTokens]
 * @property {string} [sessionId]
 * @property {string} [purpose]
 * @property {AbortSignal} [signal]
 *
 * @typedef {{message: string, code: string, status?: number, providerRetryAfterMs?: number}} Failure
 * @typedef {{type: string, usage?: object, reason?: {kind: string, failure?: Failure}}} Chunk
 *
 * @typedef {{agent: Agent, turn: number, step: number, provider: string, failure: Failure, signal: AbortSignal}} RequestError
 * @typedef {{kind: string} | undefined} Recovery
 *
 * @typedef {{agent: Agent, rawInput: string, commandId?: string, signal?: AbortSignal}} Invocation
 * @typedef {{kind: 'success' | 'error', text: string}} CommandResult
 * @typedef {object} Commands
 * @property {(definition: object) => unknown} register
 * @property {(agent: Agent, line: string, images: never[], signal: AbortSignal) => Promise<{result: CommandResult} | undefined>} execute
 *
 * @typedef {object} Context
 * @property {(event: string, listener: (...args: any[]) => unknown, options?: object) => unknown} on
 * @property {(setUp: () => () => unknown) => unknown} effect
 * @property {(service: string) => any} get
 * @property {(service: string, value: object) => unknown} provide
 * @property {(services: string[], use: (ctx: Context) => void) => unknown} inject
 */

/**
 * What the child tells the shim at start.
 * @typedef {object} Greeting
 * @property {{description: string, input: {hint: string}}} command
 * @property {Record<string, string>} records The record that each verb changes.
 * @property {string} policyKey Marks our llm/retry events.
 * @property {number} maxBodyBytes
 * @property {{max: number, withinMs: number}} restarts
 */

/**
 * What was seen of an HTTP response. Headers alternate names and values.
 * @typedef {{host?: string, status?: number, headers?: string[], body?: string}} Exchange
 */

/**
 * A task's request that failed, kept until the Harness asks what to do about it.
 * @typedef {{provider: string, model: string, failure: Failure, exchange?: Exchange}} FailedCall
 */

export {}
