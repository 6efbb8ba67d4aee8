// The `agent/request-error` hook: lets the child take over a failed request.

import { readLog } from './tasks.js'

/** @import { Child } from './child.js' */
/** @import { Task, Tasks } from './tasks.js' */
/** @import { Recovery, RequestError, SessionEvent } from './types.js' */

/**
 * Tells the child of a failure that the Harness never brought to `recover`.
 * @param {Child} child
 * @param {Task} task
 */
export function noteUnheard(child, task) {
  if (task.failed) child.notify('unheard', { task: task.id, ...task.failed })
  task.failed = undefined
}

/**
 * Our last retry in the open step. It comes from the log, not from memory: the
 * Harness refuses a whole session whose retries are misnumbered.
 * @param {readonly SessionEvent[]} log
 * @param {string} provider
 * @param {string | undefined} policyKey
 * @returns {{retryId: string, retry: number} | undefined}
 */
function lastRetry(log, provider, policyKey) {
  const event = log.findLast(({ type, data }) =>
    type === 'step/start' || (type === 'llm/retry' && data.provider === provider && data.policyKey === policyKey))
  return event?.type === 'llm/retry' ? { retryId: event.data.retryId, retry: event.data.retry } : undefined
}

/**
 * Resolves to undefined, so that the original failure stands, unless both events are in the log.
 * @param {Child} child
 * @param {RequestError} error
 * @param {object} failed
 * @returns {Promise<Recovery>}
 */
async function takeOver(child, { agent: { session }, turn, step, provider, failure, signal }, failed) {
  const log = readLog(session)
  const previous = log && lastRetry(log, provider, child.greeting?.policyKey)
  const plan = await child.call('plan', { ...failed, logReadable: log !== undefined, previous }, signal)
  if (!plan || signal.aborted) return undefined

  const { event, backoff } = plan
  try {
    session.append('llm/retry', { ...event, turn, step, provider, failure })
    if (!(await child.call('backoff', backoff, signal)) || signal.aborted) return undefined
    session.append('llm/retry-started', { retryId: event.retryId, turn, step, retry: event.retry })
  } catch (cause) {
    child.notify('abandoned', { ...backoff, cause: String(cause) })
    return undefined
  }
  child.notify('retried', backoff)
  return { kind: 'retry' }
}

/**
 * @param {Child} child
 * @param {Tasks} tasks
 * @param {RequestError} error
 * @returns {Promise<{failed: object, harnessFirst: boolean} | undefined>} Undefined for a failure that is not ours.
 */
async function triage(child, tasks, { agent, provider, failure, signal }) {
  const task = tasks.of(agent.session)
  const failed = { task: task.id, provider, failure, ...(task.failed?.provider === provider ? task.failed : {}) }
  task.failed = undefined
  await task.settled(signal)
  const reply = await child.call('triage', failed, signal)
  return reply && { failed, ...reply }
}

/**
 * @param {Child} child
 * @param {Tasks} tasks
 * @param {RequestError} error
 * @param {() => Promise<Recovery>} next
 * @returns {Promise<Recovery>}
 */
export async function recover(child, tasks, error, next) {
  const ours = await triage(child, tasks, error).catch(() => undefined)
  if (!ours) return next()
  const decision = ours.harnessFirst ? await next() : undefined
  if (decision) {
    child.notify('delegated', ours.failed)
    return decision
  }
  return takeOver(child, error, ours.failed).catch(() => undefined)
}
