// `/camel`, `ctx.camel` and notes. All three go through the Harness's command
// service, because its events are the only safe way into a session log.

import { setImmediate } from 'node:timers/promises'
import { COMMAND, splitInput } from './tasks.js'

/** @import { Child } from './child.js' */
/** @import { Tasks } from './tasks.js' */
/** @import { Agent, CommandResult, Commands, Context, Invocation } from './types.js' */

/**
 * @param {Context} ctx
 * @param {Child} child
 * @param {Tasks} tasks
 */
export function provideCommand(ctx, child, tasks) {
  // The handler tells our own invocations from the user's by their signal.
  const apiSignal = new AbortController().signal
  /** @type {WeakMap<AbortSignal, string>} */
  const notes = new WeakMap()
  /** @type {() => Commands | undefined} */
  const service = () => ctx.get('commands')

  /**
   * @param {Invocation} invocation
   * @returns {Promise<CommandResult>}
   */
  async function handler({ agent, rawInput, commandId, signal }) {
    const note = signal && notes.get(signal)
    if (note) return { kind: 'success', text: note }

    const task = tasks.of(agent.session)
    const input = splitInput(rawInput)
    const params = { task: task.id, ...input, api: signal === apiSignal, logged: service() !== undefined }
    /** @type {Promise<CommandResult & {ifUnlogged?: string}>} */
    const replied = task.changes
      .then(() => child.call('command', params, signal))
      .then((reply) => reply ?? { kind: 'error', text: child.trouble || 'ABORTED' }, (error) => ({ kind: 'error', text: error.message }))

    const record = tasks.recordOf(input.verb)
    if (record) {
      task.unlogged.set(commandId, record)
      // The next change builds on this one, so it waits until the Harness has logged it.
      task.changes = replied.then(async ({ text, ifUnlogged }) => {
        await setImmediate()
        if (!ifUnlogged || !task.unlogged.has(commandId)) return
        process.stderr.write(ifUnlogged)
        task.records[record] = text
        tasks.announce(task)
      })
    }
    const { kind, text } = await replied
    return { kind, text }
  }

  /**
   * @param {Agent} agent
   * @param {string} input
   * @returns {Promise<void>}
   */
  async function change(agent, input) {
    const task = tasks.of(agent.session)
    const done = task.apiCalls.then(async () => {
      const execution = await service()?.execute(agent, `/${COMMAND} ${input}`, [], apiSignal)
      const result = execution?.result ?? (await handler({ agent, rawInput: input, signal: apiSignal }))
      await task.changes
      if (result.kind === 'error') throw new Error(result.text.trim())
    })
    task.apiCalls = done.catch(() => {})
    await done
  }

  /**
   * @param {{task: string, text: string}} note
   * @returns {Promise<void>}
   */
  async function leaveNote({ task, text }) {
    const agent = tasks.agent(task)
    const { signal } = new AbortController()
    notes.set(signal, text)
    if (agent) await service()?.execute(agent, `/${COMMAND} explain`, [], signal)
  }

  // The child has put the same line on stderr, so nothing is lost if this fails.
  child.on('note', (note) => leaveNote(note).catch(() => {}))

  ctx.inject(['commands'], (scope) => {
    scope.get('commands').register({ name: COMMAND, description: child.trouble, ...child.greeting?.command, handler })
  })
  ctx.provide('camel', {
    /** @type {(agent: Agent, patch: object) => Promise<void>} */
    setTaskConfig: async (agent, patch) => change(agent, `set ${JSON.stringify(patch)}`),
    /** @type {(agent: Agent) => Promise<void>} */
    resetTaskConfig: (agent) => change(agent, 'reset'),
    /** @type {(agent: Agent) => Promise<void>} */
    disableForTask: (agent) => change(agent, 'off'),
  })
}
