-- Cuts a line's limits down to one process's share. Only a process that has lost
-- its store asks for this, of the engine that it runs in memory.
--
-- A share is {rank, of, since, used, extra, busy, cold}: the process is number `rank`
-- of `of`, and `used` is the fleet's use at its last look before the time `since`.
local store = require('store')

local share = {}

-- Turns are a tenth further apart than the limit allows. Half of that is the length
-- of a turn, and half is for the request to arrive.
local TURN_SLACK = 0.1

local now = store.now

function share.key(rule)
  return table.concat({ rule.meter.name, rule.unit, rule.span or 0 }, ' ')
end

-- The parts of all ranks add up to the whole.
local function partOf(amount, terms)
  return math.floor((math.max(amount, 0) + terms.of - 1 - terms.rank) / terms.of)
end

local function usedBefore(rule, terms)
  if rule.span and terms.busy then
    return rule.limit
  end
  local used = (terms.used or {})[share.key(rule)] or 0
  return used + (rule.unit == 'requests' and terms.extra * terms.of or 0)
end

local function scale(rule, terms)
  local scaled = {}
  for field, value in pairs(rule) do
    scaled[field] = value
  end
  scaled.key = nil
  scaled.limit = math.max(partOf(rule.limit, terms), 1)
  if rule.meter.holders then
    return scaled
  end
  local left = rule.limit - usedBefore(rule, terms)
  scaled.share = { left = partOf(left, terms), opens = now }
  if rule.span then
    scaled.share.refills = terms.since + rule.span
  elseif rule.meter.count.expires and terms.since > rule.meter.count.expires - 86400000 then
    scaled.share.refills = rule.meter.count.expires
  end
  if terms.cold and rule.span and rule.unit == 'requests' then
    -- A loop of short-lived processes must not get a fresh share each time round.
    scaled.share.opens = terms.since + math.ceil(rule.span / rule.limit)
  end
  return scaled
end

function share.apply(waiting)
  local terms, rules = waiting.ticket.share, {}
  local slowest, spacing = nil, 0
  for index, rule in ipairs(waiting.rules) do
    rules[index] = rule.scope == 'task-route' and rule or scale(rule, terms)
    local turns = rules[index].share and rule.span and rule.limit < terms.of and not terms.cold
    if turns and rule.span / rule.limit > spacing then
      slowest, spacing = rules[index], rule.span / rule.limit
    end
  end
  -- With fewer slots than processes, they take turns by the store's last known clock.
  if slowest then
    spacing = math.ceil(spacing * (1 + TURN_SLACK))
    slowest.share.turn = {
      offset = terms.rank * spacing,
      cycle = terms.of * spacing,
      length = slowest.span * TURN_SLACK / 2,
    }
  end
  waiting.rules = rules
end

-- Takes the time at which a request fits the share, and allows for the rest.
function share.fitsAt(rule, wanted, at)
  local terms = rule.share
  at = math.max(at, terms.opens)
  if wanted > terms.left then
    at = math.max(at, terms.refills or 0)
  end
  local turn = terms.turn
  if turn then
    local phase = (at - turn.offset) % turn.cycle
    if phase > turn.length then
      at = at + turn.cycle - phase
    end
  end
  return at
end

return share
