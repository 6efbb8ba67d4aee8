-- What a refusal does to a route, and what a success undoes.
--
-- `cooldown` is a wait that the provider named, on the route or on a pool. `rest`
-- is our own guess when it named none. `gate` spaces the attempts that follow.
local log = require('log')
local pace = require('pace')
local store = require('store')

local cooldown = { PROBE_EVERY = 15 * 60000 }

local UNKNOWN_RESET = 3600000
local GATE_LIFE_IN_WINDOWS = 4

local now = store.now

local function endOf(period)
  return period and period.ends or 0
end

-- `blockedUntil` spares the common admission from looking at each part.
function cooldown.refresh(state)
  local ends = math.max(endOf(state.cooldown), endOf(state.rest), endOf(state.gate), endOf(state.hold))
  state.blockedUntil = ends > now and ends or nil
  return ends
end

-- Returns the state of the route, or of one of its provider's pools, and the name
-- of the document that holds it.
function cooldown.stateOf(route, pool)
  if not pool then
    return store.get(route.own.state), route.own.state
  end
  local name = route.wide.state
  local provider = store.get(name)
  provider.pools = provider.pools or {}
  provider.pools[pool] = provider.pools[pool] or {}
  return provider.pools[pool], name
end

local function cool(route, outcome, wait)
  local state, name = cooldown.stateOf(route, outcome.pool)
  local old = state.cooldown
  local longer = now + wait > endOf(old)
  state.cooldown = {
    ends = longer and now + wait or old.ends,
    class = longer and outcome.class or old.class,
    since = now,
    probeAt = now + cooldown.PROBE_EVERY,
  }
  store.save(name, cooldown.refresh(state))
  return state.cooldown.ends
end

local function rest(route, outcome)
  local rule = pace.rule(route, outcome.pace, outcome.task)
  if rule.scope ~= 'task-route' and log.used(rule.meter, rule) >= rule.limit then
    route.state.rest = { ends = log.freesAt(rule.meter, rule, 1), since = now, class = outcome.class }
  end
end

local function narrowGate(state, outcome, from)
  local gate, window = state.gate, outcome.windowMs
  if endOf(gate) <= now then
    gate = { spacing = math.ceil(window / 60), since = now, window = window }
  elseif outcome.granted >= gate.since then
    -- Requests that left before the last refusal are the same overload.
    gate.spacing = math.min(2 * gate.spacing, math.ceil(gate.window / 4))
    gate.since = now
  end
  gate.ends = math.max(endOf(gate), from + GATE_LIFE_IN_WINDOWS * window)
  state.gate = gate
end

-- Call this before the refused request's slot is given back.
function cooldown.refused(route, outcome)
  local wait = outcome.waitMs or (outcome.class == 'daily' and UNKNOWN_RESET)
  local ends = now
  if wait then
    ends = math.max(now, cool(route, outcome, wait))
  elseif outcome.pace and outcome.class == 'rate' then
    rest(route, outcome)
  end
  narrowGate(route.state, outcome, ends)
  store.save(route.own.state, cooldown.refresh(route.state))
end

-- Only a request sent after a refusal says anything about it.
function cooldown.succeeded(route, outcome)
  for index, state in ipairs(route.states) do
    if state.blockedUntil then
      for _, part in ipairs({ 'cooldown', 'rest' }) do
        if state[part] and outcome.granted > state[part].since then
          state[part] = nil
        end
      end
      local gate = state.gate
      if gate and outcome.granted > gate.since then
        gate.spacing = math.floor(gate.spacing / 2 ^ math.min(outcome.count, 32))
        state.gate = gate.spacing > gate.window / 1000 and gate or nil
      end
      cooldown.refresh(state)
      store.save(index == 1 and route.own.state or route.wide.state)
    end
  end
end

return cooldown
