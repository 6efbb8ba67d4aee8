// A stand-in for Harness versions after the pinned one, which is the newest that tests can install.
// It has no agent/session-start, no session.events, and a next() that throws when called
// twice. Usage: node later-host.mjs, with the installed shim in SHIM.

import assert from 'node:assert/strict'
import { randomUUID } from 'node:crypto'
import { test } from 'node:test'
import { setImmediate, setTimeout } from 'node:timers/promises'
import { pathToFileURL } from 'node:url'

const shim = await import(pathToFileURL(process.env.SHIM))
const KNOWN_EVENTS = /^(command\/(run|done)|llm\/retry(-started)?|(turn|step)\/(start|end))$/
const REFUSAL = { code: 'RATE_LIMIT', message: '429: {"message":"Rate limit reached for requests."}' }
const RETRY = { retry: { enabled: true, fallbackDelayMs: 1, initialDelayMs: 1 }, throttle: { enabled: true, maxRequests: 100, windowMs: 60 } }

async function boot(t, { snapshots = true, requestError = true, commands = true } = {}) {
  const listeners = {}
  const services = { agents: new Map() }
  const disposers = []
  let command
  if (commands) {
    services.commands = {
      register: (definition) => (command = definition),
      async execute(agent, line, _images, signal) {
        await setImmediate()
        const [commandId, rawInput] = [randomUUID(), line.slice('/camel'.length)]
        agent.session.append('command/run', { commandId, name: 'camel', args: rawInput })
        const result = await command.handler({ agent, rawInput, commandId, signal })
        agent.session.append('command/done', { commandId, ...result })
        return { result }
      },
    }
  }
  const ctx = {
    on: (event, listener) => (listeners[event] = listener),
    effect: (setUp) => disposers.push(setUp()),
    get: (name) => services[name],
    provide: (name, service) => (services[name] = service),
    inject: (names, use) => names.every((name) => services[name]) && use(ctx),
  }
  await shim.apply(ctx, { account: randomUUID() })
  t.after(() => Promise.all(disposers.map((dispose) => dispose())))

  function createAgent(log = [], header = {}) {
    const session = {
      id: randomUUID(),
      header,
      append(type, data) {
        assert.match(type, KNOWN_EVENTS)
        if (agent.refuses === type) throw new Error('the disk is full')
        log.push({ type, data })
        listeners['session/event'](session, log.at(-1))
      },
      ...(snapshots && { snapshotEvents: () => [...log] }),
    }
    const agent = { session, log, sent: [], refuses: '' }
    services.agents.set(session.id, agent)
    return agent
  }

  async function request(agent, failure, signal) {
    let called = false
    let last
    const options = { provider: 'p', model: 'm', sessionId: agent.session.id, messages: [], signal }
    for await (last of listeners['llm/stream'](options, async function* () {
      assert.ok(!called, 'next() was called twice')
      called = true
      agent.sent.push(performance.now())
      yield { type: 'finish', reason: failure ? { kind: 'error', failure } : { kind: 'stop' } }
    }));
    return last.reason
  }

  async function turn(agent, failures = [], signal = new AbortController().signal) {
    agent.session.append('step/start', { turn: 1, step: 1 })
    for (;;) {
      const reason = await request(agent, failures.shift(), signal)
      const error = { agent, turn: 1, step: 1, provider: 'p', failure: reason.failure, signal }
      if (reason.kind === 'error' && requestError && (await listeners['agent/request-error'](error, async () => {}))) continue
      agent.session.append('turn/end', { reason })
      return reason.kind
    }
  }

  const run = async (agent, line) => (await services.commands.execute(agent, line, [], new AbortController().signal)).result.text
  return { createAgent, turn, run, camel: services.camel }
}

// oxlint-disable-next-line no-underscore-dangle -- Node has no public list of child processes
const runningChild = () => process._getActiveHandles().findLast((handle) => handle.spawnargs?.[1] === 'plugin')
const retries = (agent) => agent.log.filter(({ type }) => type === 'llm/retry').map(({ data }) => data.retry)

test('an unawaited override paces, and is read back after a resume', async (t) => {
  const host = await boot(t)
  const agent = host.createAgent()
  void host.camel.setTaskConfig(agent, { throttle: { enabled: true, maxRequests: 1, windowMs: 700 } })
  await host.turn(agent)
  const resumed = host.createAgent([...agent.log])
  await host.turn(resumed)
  assert.ok(resumed.sent[0] - agent.sent[0] >= 690)
})

test('a subagent follows its live parent, not its stale seed', async (t) => {
  const host = await boot(t)
  const parent = host.createAgent()
  await host.run(parent, '/camel preset bounded')
  const header = { origin: 'subagent', parentSession: parent.session.id, seedLength: parent.log.length }
  const subagent = host.createAgent([...parent.log], header)
  await host.run(parent, '/camel preset auto')
  assert.match(await host.run(subagent, '/camel explain'), /measured/)
})

test('retries are numbered from the snapshot', async (t) => {
  const host = await boot(t)
  const agent = host.createAgent()
  await host.camel.setTaskConfig(agent, RETRY)
  assert.equal(await host.turn(agent, [REFUSAL, REFUSAL]), 'stop')
  assert.equal(await host.turn(agent, [REFUSAL]), 'stop')
  assert.deepEqual(retries(agent), [1, 2, 1])
})

for (const [lacking, options] of Object.entries({ 'a readable log': { snapshots: false }, 'agent/request-error': { requestError: false } })) {
  test(`without ${lacking} there is no takeover, and pacing goes on`, async (t) => {
    const host = await boot(t, options)
    const agent = host.createAgent()
    await host.camel.setTaskConfig(agent, RETRY)
    assert.equal(await host.turn(agent, [REFUSAL]), 'error')
    assert.equal(await host.turn(agent, [REFUSAL]), 'error')
    assert.deepEqual(retries(agent), [])
    await host.camel.setTaskConfig(agent, { throttle: { maxRequests: 1, windowMs: 3_600_000 } })
    const kinds = [await host.turn(agent, [], AbortSignal.timeout(1500)), await host.turn(agent, [], AbortSignal.timeout(200))]
    assert.ok(kinds.includes('aborted'))
  })
}

test('without a command service an override holds for the live task', async (t) => {
  const host = await boot(t, { commands: false })
  const agent = host.createAgent()
  await host.camel.setTaskConfig(agent, RETRY)
  assert.equal(await host.turn(agent, [REFUSAL]), 'stop')
})

test('a change that cannot be logged is dropped, but a pause holds', async (t) => {
  const host = await boot(t)
  const agent = host.createAgent()
  agent.refuses = 'command/done'
  await assert.rejects(host.camel.setTaskConfig(agent, RETRY))
  agent.refuses = ''
  assert.match(await host.run(agent, '/camel explain'), /^Off/)
  agent.refuses = 'command/done'
  await assert.rejects(host.run(agent, '/camel pause'))
  agent.refuses = ''
  assert.match(await host.run(agent, '/camel explain'), /^Paused/)
})

test('a retry whose start cannot be logged is not made', async (t) => {
  const host = await boot(t)
  const agent = host.createAgent()
  await host.camel.setTaskConfig(agent, RETRY)
  agent.refuses = 'llm/retry-started'
  assert.equal(await host.turn(agent, [REFUSAL]), 'error')
  assert.equal(agent.sent.length, 1)
})

test('a task can be cancelled while the child is suspended', async (t) => {
  const host = await boot(t)
  const agent = host.createAgent()
  runningChild().kill('SIGSTOP')
  const change = host.camel.setTaskConfig(agent, RETRY)
  const kind = await Promise.race([host.turn(agent, [], AbortSignal.timeout(50)), setTimeout(30_000, 'stuck', { ref: false })])
  runningChild().kill('SIGCONT')
  await change
  assert.deepEqual([kind, agent.sent], ['aborted', []])
})

test('a child that keeps dying is given up, and the wait ends', async (t) => {
  const host = await boot(t)
  const agent = host.createAgent()
  await host.camel.setTaskConfig(agent, { throttle: { enabled: true, maxRequests: 1, windowMs: 3_600_000 } })
  await host.turn(agent)
  const waiting = host.turn(agent)
  let kills = 0
  for (; !/cannot run/.test(await host.run(agent, '/camel explain')); kills++) {
    assert.equal(agent.sent.length, 1)
    await new Promise((resolve) => runningChild().on('close', resolve).kill(kills % 2 ? 'SIGKILL' : 'SIGTERM'))
  }
  assert.equal(kills, 6)
  assert.equal(await waiting, 'stop')
})
