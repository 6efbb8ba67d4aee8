// Keeps the child's view of each task in step with the task's session log.

/** @import { Child } from './child.js' */
/** @import { Agent, Context, FailedCall, Session, SessionEvent } from './types.js' */

export const COMMAND = 'camel'

/**
 * The Harness copies the whole log for this, so it is not for every request.
 * @param {Session} session
 * @returns {readonly SessionEvent[] | undefined}
 */
export function readLog(session) {
  return session.snapshotEvents?.() ?? session.events
}

/**
 * @param {string} input What follows the command's name.
 * @returns {{verb: string, argument: string}}
 */
export function splitInput(input) {
  const text = input.trim()
  const [verb = ''] = text.split(/\s/, 1)
  return { verb, argument: text.slice(verb.length).trim() }
}

export class Task {
  /**
   * The text of the last command that changed each record.
   * @type {Record<string, string>}
   */
  records = {}
  /**
   * The record that each running command is about to change, by command id.
   * @type {Map<string | undefined, string>}
   */
  unlogged = new Map()
  /**
   * Settles once the changes asked for so far have taken effect or failed.
   * @type {Promise<unknown>}
   */
  changes = Promise.resolve()
  /**
   * The same for calls of `ctx.camel`, which may not have reached the handler yet.
   * @type {Promise<unknown>}
   */
  apiCalls = Promise.resolve()
  /** @type {FailedCall | undefined} */
  failed

  /**
   * @param {string} id
   * @param {Task | undefined} parent
   */
  constructor(id, parent) {
    this.id = id
    this.parent = parent
  }

  /**
   * Waits for the changes asked for so far, an ancestor's included, or for the signal.
   * @param {AbortSignal} [signal]
   * @returns {Promise<void>}
   */
  async settled(signal) {
    if (signal?.aborted) return
    const { promise: aborted, resolve } = Promise.withResolvers()
    signal?.addEventListener('abort', resolve)
    await Promise.race([aborted, Promise.all([this.parent?.settled(), this.apiCalls, this.changes])])
    signal?.removeEventListener('abort', resolve)
  }
}

export class Tasks {
  /** @type {Map<string, Task>} */
  #live = new Map()
  #ctx
  #child

  /**
   * @param {Context} ctx
   * @param {Child} child
   */
  constructor(ctx, child) {
    this.#ctx = ctx
    this.#child = child
    child.on('restart', () => this.#live.forEach((task) => this.announce(task)))
  }

  /**
   * @param {string | undefined} sessionId
   * @returns {Agent | undefined}
   */
  agent(sessionId) {
    return sessionId === undefined ? undefined : this.#ctx.get('agents')?.get(sessionId)
  }

  /**
   * @param {Session} session
   * @returns {Task | undefined} The session's task, if it has been used.
   */
  known(session) {
    return this.#live.get(session.id)
  }

  /**
   * Reads the log on first use. From then on `follow` sees each new event.
   * @param {Session} session
   * @returns {Task}
   */
  of(session) {
    const { origin, parentSession, seedLength = 0 } = session.header ?? {}
    const parentAgent = origin === 'subagent' ? this.agent(parentSession) : undefined
    const parent = parentAgent && this.of(parentAgent.session)
    let task = this.known(session)
    if (task) {
      task.parent = parent ?? task.parent // a parent that was resumed is a new task
      return task
    }
    task = new Task(session.id, parent)
    // A subagent's seed is a stale copy of the log of the parent that it follows.
    for (const event of readLog(session)?.slice(parent ? seedLength : 0) ?? []) this.#take(task, event)
    this.#live.set(task.id, task)
    this.announce(task)
    return task
  }

  /**
   * @param {Session} session
   * @param {SessionEvent} event
   */
  follow(session, event) {
    const task = this.known(session)
    if (task && this.#take(task, event)) this.announce(task)
  }

  /** @param {Session} session */
  forget(session) {
    if (this.#live.delete(session.id)) this.#child.notify('forget', { task: session.id })
  }

  /** @param {Task} task */
  announce(task) {
    this.#child.notify('task', { task: task.id, parent: task.parent?.id, records: task.records })
  }

  /**
   * @param {string} verb
   * @returns {string | undefined} The record that the verb changes.
   */
  recordOf(verb) {
    const records = this.#child.greeting?.records ?? {}
    return Object.hasOwn(records, verb) ? records[verb] : undefined
  }

  /**
   * @param {Task} task
   * @param {SessionEvent} event
   * @returns {boolean} Whether a record changed.
   */
  #take(task, { type, data }) {
    if (type === 'command/run' && data.name === COMMAND) {
      const record = this.recordOf(splitInput(data.args ?? '').verb)
      if (record) task.unlogged.set(data.commandId, record)
    }
    if (type !== 'command/done') return false
    const record = task.unlogged.get(data.commandId)
    task.unlogged.delete(data.commandId)
    if (!record || data.kind !== 'success') return false
    task.records[record] = data.text ?? ''
    return true
  }
}
