// A Harness plugin through which tests do what other plugins can: `/probe ACTION JSON`.

import { Socket } from 'node:net'
import { setTimeout } from 'node:timers/promises'

export const name = 'probe'
export const inject = ['commands', 'llm']

const message = (text) => Object.freeze({ id: 'probe', role: 'user', content: [{ type: 'text', text }], source: { kind: 'user' } })

export function apply(ctx) {
  async function call(agent, options) {
    let last
    for await (last of ctx.llm.stream({ sessionId: agent.session.id, messages: [message('hello')], ...options }));
    return last.reason.kind
  }

  const actions = {
    calls: (agent, { count, ...route }) => Promise.all(Array.from({ length: count }, () => call(agent, route))),

    api: (agent, { method, patch }) => ctx.get('camel')[method](agent, patch),

    // Makes a request in the same tick as a change, without awaiting the change.
    unawaited(agent, { method, patch, ...route }) {
      void ctx.get('camel')[method](agent, patch)
      return call(agent, route)
    },

    // Makes the session refuse its next event of one type, as a full disk or a stricter host might.
    refuseEvent({ session }, { type }) {
      const append = session.append.bind(session)
      session.append = (...args) => {
        if (args[0] !== type) return append(...args)
        session.append = append
        throw new Error('refused by the probe')
      }
    },

    appendStrayRetry: ({ session }) => session.append('llm/retry', { retryId: 'stray' }),

    pad({ session }, { events }) {
      const context = session.requestContext()
      while (session.seq < events) session.append('request/context', context)
    },

    // What a call costs the plugin: its reads of the log, and the bytes that it sends about the task.
    async cost(agent, route) {
      const cost = { logReads: 0, bytesSent: 0 }
      const { session } = agent
      Object.defineProperty(session, 'events', {
        configurable: true,
        get() {
          if (new Error().stack.includes('/camel-coord/tasks.js')) cost.logReads++
          return Reflect.get(Object.getPrototypeOf(session), 'events', session)
        },
      })
      const { write } = Socket.prototype
      Socket.prototype.write = function (data, ...rest) {
        if (typeof data === 'string' && data.startsWith('{"jsonrpc"') && data.includes(session.id)) cost.bytesSent += data.length
        return write.call(this, data, ...rest)
      }
      await call(agent, route)
      delete Socket.prototype.write
      delete session.events
      return cost
    },

    // Times calls that an innermost hook answers at once, so that only the hooks are measured.
    async time(agent, { count, promptBytes }) {
      const stop = ctx.on('llm/stream', async function* () {
        yield { type: 'block-start', index: 0, blockType: 'text' }
        yield { type: 'usage', usage: { inputTokens: promptBytes / 4, outputTokens: 1 } }
        yield { type: 'finish', reason: { kind: 'stop' } }
      })
      const { system, tools } = agent.session.requestHeader()
      const rest = Math.max(0, promptBytes - system.length - JSON.stringify(tools).length)
      const texts = Array.from({ length: Math.ceil(rest / 4096) }, (_, i) => Buffer.from(`${i} 中文 `.padEnd(4092, 'text ')).toString())
      const messages = texts.map(message)
      const nanos = []
      for (let i = 0; i < count; i++) {
        await setTimeout(2) // real calls find the child asleep
        const start = performance.now()
        await call(agent, { provider: 'bench', model: 'bench', system, tools, messages })
        nanos.push(Math.round((performance.now() - start) * 1e6))
      }
      stop()
      return nanos
    },

    // oxlint-disable-next-line no-underscore-dangle -- Node has no public list of child processes
    childPid: () => process._getActiveHandles().findLast((handle) => handle.spawnargs?.[1] === 'plugin').pid,

    dispose: () => Promise.all([...ctx.registry.values()].filter((plugin) => plugin.name === 'camel').flatMap((plugin) => [...plugin.fibers].map((fiber) => fiber.dispose()))).then(() => {}),
  }

  ctx.commands.register({
    name: 'probe',
    description: 'run a test action',
    input: { hint: 'ACTION JSON' },
    async handler({ agent, rawInput }) {
      const [, action, json] = /^ (\w+) (.*)$/.exec(rawInput)
      try {
        return { kind: 'success', text: JSON.stringify((await actions[action](agent, JSON.parse(json))) ?? null) }
      } catch (error) {
        return { kind: 'error', text: error.message }
      }
    },
  })
}
