-- Finds what keeps a line's next request from going now.
--
-- An obstacle is {at, reason, rule or gate, ahead, lease}: `at` is the earliest time at which
-- it can be gone, and `lease` is when a process ahead may turn out to be dead.
local cooldown = require('cooldown')
local line = require('line')
local store = require('store')

local obstacle = {}

local now = store.now

-- What the blocked requests met so far are waiting for, by rule. Keeping it by rule
-- and not by meter is what lets a looser task pass a stricter one.
local reservations = {}
local probed, gateOpens = {}, {}

local function reservationFor(rule)
  rule.key = rule.key or table.concat({ rule.meter.name, rule.unit, rule.limit, rule.span or 0 }, ' ')
  local reservation = reservations[rule.key]
  if not reservation then
    reservation = { amount = 0, lines = 0, requests = 0 }
    reservations[rule.key] = reservation
  end
  return reservation
end

local function needOf(waiting, rule)
  if rule.unit == 'requests' then
    return 1
  end
  -- A request above the limit goes alone into an empty window.
  return math.max(1, math.min(line.cost(waiting, waiting.taken + 1), rule.limit))
end

local function fitsAt(waiting, rule)
  local meter = rule.meter
  local wanted = meter.kind.used(meter, rule) + meter[rule.unit] + reservationFor(rule).amount + needOf(waiting, rule)
  local at = wanted > rule.limit and meter.kind.freesAt(meter, rule, wanted - rule.limit) or now
  if rule.share then
    return require('share').fitsAt(rule, wanted, at)
  end
  return at
end

-- A task that will not retry for ever is not held for ever.
local function patienceEnds(waiting)
  local patience = waiting.ticket.patience
  return patience and line.since(waiting, waiting.taken + 1) + patience or math.huge
end

local function cooledAt(waiting)
  local state = waiting.route.state
  local at = state.rest and state.rest.ends or now
  if not waiting.ticket.ignoresStated then
    for _, holder in ipairs(waiting.route.states) do
      local period = holder.cooldown
      if period then
        at = math.max(at, math.min(period.ends, probed[period] and now + cooldown.PROBE_EVERY or period.probeAt))
      end
    end
  end
  return math.min(at, patienceEnds(waiting))
end

-- Returns the route's gate if the line's next request must pass it.
function obstacle.gate(waiting)
  local gate = waiting.route.state.gate
  return gate and gate.ends > now and patienceEnds(waiting) > now and gate or nil
end

-- The gate itself is redis_rate's. Here the lines are only put in order before it,
-- so that one process at a time asks.
local function atGate(waiting, gate)
  local ticket = waiting.ticket
  local opens = gateOpens[gate]
  if ticket.passed and waiting.taken == 0 then
    gateOpens[gate] = math.max(opens or 0, now + gate.spacing)
    return nil
  end
  local at = math.max(opens or now, (ticket.asked or now) + (ticket.gateIn or 0))
  gateOpens[gate] = at + gate.spacing
  return { at = math.min(at, patienceEnds(waiting)), reason = 'cooldown', gate = gate }
end

function obstacle.find(waiting)
  for meter in pairs(waiting.route.meters) do
    if meter.unknown then
      return { at = now, reason = 'pacing' }
    end
  end
  local found = { at = cooledAt(waiting), reason = 'cooldown' }
  local hold = waiting.pace and waiting.route.state.hold
  if hold and hold.ends > found.at then
    found = { at = hold.ends, reason = 'outage' }
  end
  for _, rule in ipairs(waiting.rules) do
    local at = fitsAt(waiting, rule)
    if at > found.at then
      found = { at = at, reason = 'pacing', rule = rule }
    end
  end
  if found.at > now then
    return found
  end
  local gate = obstacle.gate(waiting)
  return gate and atGate(waiting, gate)
end

-- Keeps later requests from taking what a blocked one waits for. It reserves under
-- the binding rule alone, so a model at its own limit does not block its pool.
function obstacle.reserve(waiting, found, lease)
  local rule = found.rule
  if not rule then
    return
  end
  local reservation = reservationFor(rule)
  found.ahead = reservation.requests + rule.meter.requests - waiting.taken
  found.linesAhead = reservation.lines
  found.lease = math.min(reservation.lease or math.huge, rule.meter.lease or math.huge)
  reservation.amount = reservation.amount + needOf(waiting, rule)
  reservation.lines = reservation.lines + 1
  reservation.requests = reservation.requests + 1
  reservation.lease = math.min(reservation.lease or lease, lease)
end

-- A request that goes during a long cooldown is its probe.
function obstacle.passed(waiting)
  for index, state in ipairs(waiting.route.states) do
    local period = state.cooldown
    if period and period.ends > now and period.probeAt <= now then
      probed[period] = true
      if waiting.own then
        period.probeAt = now + cooldown.PROBE_EVERY
        store.save(index == 1 and waiting.route.own.state or waiting.route.wide.state)
      end
    end
  end
end

return obstacle
