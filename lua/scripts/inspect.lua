-- Describes routes. It changes nothing.
--
-- KEYS[1]  the account's `meta` key
-- ARGV[1]  {readOnly, midnights, and either scopes, or provider and model}
-- reply    an Inspection, as JSON (inspect.go)
local line = require('line')
local log = require('log')
local names = require('names')
local pace = require('pace')
local queue = require('queue')
local route = require('route')
local store = require('store')

local MEMBER_ENTRIES = 2000
local DEFAULT_WINDOW = 60000

local input, now = store.input, store.now
local waiters, seenQueues = {}, {}

local function gatherWaiters(scope)
  if seenQueues[scope] or not store.text(scope.queue) then
    return
  end
  seenQueues[scope] = true
  for _, ticket in pairs(queue.open(scope).tickets) do
    local waiting = { ticket = ticket }
    store.append(waiters, names.route(ticket.provider, ticket.model).name, {
      member = ticket.member,
      task = line.task(waiting, 1),
      waitedMs = now - line.since(waiting, 1),
      requests = ticket.count + (ticket.more or 0),
    })
  end
end

local function describeStates(on, report)
  for _, state in ipairs(on.states) do
    for _, part in ipairs({ 'cooldown', 'rest' }) do
      local period = state[part]
      if period and period.ends - now > (report.cooldownMs or 0) then
        report.cooldownMs, report.cooldownClass = period.ends - now, period.class
      end
    end
    for _, limit in ipairs(state.stated or {}) do
      if limit.expires > now and limit.windowMs > route.LONGEST_ENFORCED then
        store.append(report, 'limits', {
          source = 'stated',
          unit = limit.unit,
          limit = limit.limit,
          windowMs = limit.windowMs,
          pool = limit.pool,
          unenforced = true,
        })
      end
    end
  end
  local gate = on.state.gate
  report.gateMs = gate and gate.ends > now and gate.spacing or nil
  for _, learned in pairs(on.state.learned or {}) do
    if learned.expires > now then
      store.append(report, 'learned', {
        strategy = learned.strategy,
        windowMs = learned.windowMs,
        requests = learned.limit,
        ageMs = now - learned.changed,
      })
    end
  end
end

local function describe(on)
  local record = store.get(route.load(on).own.name)
  local report = { provider = on.provider, model = on.model, idleMs = now - (record.seen or now) }
  for host, expires in pairs(record.hosts or {}) do
    if expires > now then
      store.append(report, 'hosts', host)
    end
  end
  if record.pace then
    local rule = pace.rule(on, record.pace)
    -- No one task is meant here, so show what all of them have sent.
    rule.meter = rule.scope == 'task-route' and on.log or rule.meter
    report.pace = route.usage(rule)
  end
  for _, rule in ipairs(on.rules) do
    store.append(report, 'limits', route.usage(rule))
  end
  describeStates(on, report)
  report.members = log.members(on.log, record.pace and record.pace.windowMs or DEFAULT_WINDOW, MEMBER_ENTRIES)
  for _, scope in ipairs(on.scopes) do
    gatherWaiters(scope)
  end
  report.waiters = waiters[on.own.name]
  return report
end

local routes, wanted = {}, { 'meta', names.account.log, names.account.queue }
if input.provider then
  routes[1] = route.open(input.provider, input.model, wanted)
end
store.prefetch(input.scopes or {})
for _, scope in ipairs(input.scopes or {}) do
  local record = store.get(scope)
  if record.provider then
    routes[#routes + 1] = route.open(record.provider, record.model, wanted)
  end
end
store.prefetch(wanted)
store.open()

local reply = { now = now }
for _, on in ipairs(routes) do
  store.append(reply, 'routes', describe(on))
end
reply.zones = store.zones
return cjson.encode(reply)
