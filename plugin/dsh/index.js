// The Harness plugin. It forwards hooks to `camel-coord plugin` and writes what
// that process tells it to; every decision is made there.

import { Child } from './child.js'
import { provideCommand } from './command.js'
import { noteUnheard, recover } from './retry.js'
import { pace } from './stream.js'
import { listenToHttp } from './tap.js'
import { Tasks } from './tasks.js'

/** @import { Context } from './types.js' */

export const name = 'camel'

/**
 * @param {Context} ctx
 * @param {unknown} [row] The `config` of the plugin's row.
 * @returns {Promise<void>}
 */
export async function apply(ctx, row) {
  const child = new Child(row)
  ctx.effect(() => () => child.stop())
  await child.start()

  const tasks = new Tasks(ctx, child)
  provideCommand(ctx, child, tasks)
  if (child.trouble) return

  ctx.effect(listenToHttp)
  ctx.on('llm/stream', (options, next) => pace(child, tasks, options, next))
  ctx.on('agent/request-error', (error, next) => recover(child, tasks, error, next), { prepend: true })
  ctx.on('session/event', (session, event) => {
    tasks.follow(session, event)
    const task = event.type === 'turn/end' && tasks.known(session)
    if (!task) return
    if (event.data.reason?.kind === 'error') noteUnheard(child, task)
    task.failed = undefined // a cancelled turn asks nobody about its failure
  })
  ctx.on('session/disposed', (session) => tasks.forget(session))
}
