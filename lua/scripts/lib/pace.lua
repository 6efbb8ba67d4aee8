-- A task's own limit: its throttle, or its view of the route's learned limit.
local meters = require('meters')
local names = require('names')
local store = require('store')

local pace = {}

function pace.learnedKey(settings)
  return settings.strategy .. ':' .. settings.windowMs
end

function pace.learned(route, settings)
  local learned = route.state.learned and route.state.learned[pace.learnedKey(settings)]
  return learned and learned.expires > store.now and learned or nil
end

-- Returns the tightest declared or stated request limit for a window.
function pace.known(route, span)
  local known
  for _, rule in ipairs(route.rules) do
    if rule.unit == 'requests' and rule.span == span and (not known or rule.limit < known.limit) then
      known = rule
    end
  end
  return known
end

local function adapt(rule, route, settings)
  local learned = pace.learned(route, settings)
  local known = settings.strategy == 'measured' and pace.known(route, rule.span)
  if known and (not learned or learned.known ~= known.limit or learned.limit >= known.limit) then
    rule.limit, rule.source = known.limit, known.source
  elseif learned then
    rule.limit, rule.source = learned.limit, 'learned'
  end
  rule.limit = math.max(settings.min, math.floor(math.min(rule.limit, settings.max) * settings.ratio))
  rule.learning = not known or rule.source == 'learned'
end

function pace.rule(route, settings, task)
  local rule = {
    source = 'configured',
    unit = 'requests',
    limit = settings.limit,
    span = settings.windowMs,
    scope = settings.scope,
    meter = route.log,
  }
  if settings.strategy then
    adapt(rule, route, settings)
  elseif settings.scope == 'global' then
    rule.meter = meters.open(names.account.log)
  elseif settings.scope == 'provider' then
    rule.meter = meters.open(route.wide.log)
  elseif settings.scope == 'task-route' then
    rule.meter = meters.open(names.taskLog(route, task or ''))
  end
  return rule
end

return pace
