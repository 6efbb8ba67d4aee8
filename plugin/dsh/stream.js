// The `llm/stream` hook: holds each model call until the child admits it, and reports how it went.

import { noteUnheard } from './retry.js'
import { promptSize } from './size.js'
import { Tap } from './tap.js'

/** @import { Child } from './child.js' */
/** @import { Task, Tasks } from './tasks.js' */
/** @import { Chunk, ModelCall } from './types.js' */

/**
 * @param {Child} child
 * @param {Tasks} tasks
 * @param {ModelCall} options
 * @returns {Promise<{task?: Task, call?: number}>} `call` is set if the child wants the outcome.
 */
async function admit(child, tasks, options) {
  const { provider, model, purpose, maxTokens, sessionId, signal } = options
  const agent = tasks.agent(sessionId)
  const task = agent && tasks.of(agent.session)
  if (task && !purpose) noteUnheard(child, task)
  await task?.settled(signal)
  const params = { task: sessionId, provider, model, purpose, maxTokens, since: Date.now(), ...promptSize(options) }
  return { task, ...(await child.call('admit', params, signal)) }
}

/**
 * Never throws for reasons of its own, which would end the turn.
 * @param {Child} child
 * @param {Tasks} tasks
 * @param {ModelCall} options
 * @param {() => AsyncIterable<Chunk>} next
 * @returns {AsyncGenerator<Chunk>}
 */
export async function* pace(child, tasks, options, next) {
  const { task, call } = await admit(child, tasks, options).catch(() => ({ task: undefined, call: undefined }))
  if (options.signal?.aborted) {
    if (call) child.notify('cancel', { call })
    yield { type: 'finish', reason: { kind: 'aborted', failure: { code: 'ABORTED', message: 'ABORTED' } } }
    return
  }
  if (!call || !child.greeting) {
    yield* next()
    return
  }

  const { maxBodyBytes } = child.greeting
  const tap = new Tap(maxBodyBytes, () => child.notify('arrived', { call }))
  let answered = false
  let usage
  try {
    for await (const chunk of tap.around(next)) {
      const failure = chunk.reason?.failure
      if (chunk.type === 'usage') {
        usage = chunk.usage
      } else if (failure && !options.signal?.aborted) {
        const outcome = { failure: { ...failure, message: String(failure.message).slice(0, maxBodyBytes) }, exchange: tap.failed() }
        if (task && !options.purpose) task.failed = { provider: options.provider, model: options.model, ...outcome }
        child.notify('answered', { call, ...outcome })
      } else if (!failure && !answered) {
        answered = true
        child.notify('answered', { call, exchange: tap.succeeded() })
      }
      yield chunk
    }
  } finally {
    child.notify('ended', { call, usage })
  }
}
