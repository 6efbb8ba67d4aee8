-- A (provider, model) pair, with the declared and stated limits that cover it.
--
-- A rule is one limit on one meter: {meter, unit, limit, span, source, pool}.
local meters = require('meters')
local names = require('names')
local store = require('store')

local route = { LONGEST_ENFORCED = 3600000 }

local DECLARED_LIFE = 3600000

local opened, providers = {}, {}

-- Returns the route without reading anything. If `wanted` is given, the documents
-- that an admission will read are added to it, for one prefetch.
function route.open(provider, model, wanted)
  local scope = names.route(provider, model)
  local self = opened[scope]
  if self then
    return self
  end
  local providerScope = providers[provider]
  if not providerScope then
    providerScope = names.provider(provider)
    providers[provider] = providerScope
    if wanted then
      wanted[#wanted + 1] = 'declared:' .. providerScope
      wanted[#wanted + 1] = 'state:' .. providerScope
      wanted[#wanted + 1] = 'queue:' .. providerScope
      wanted[#wanted + 1] = 'log:' .. providerScope
    end
  end
  self = { provider = provider, model = model, scope = scope, providerScope = providerScope }
  opened[scope] = self
  if wanted then
    wanted[#wanted + 1] = 'state:' .. scope
    wanted[#wanted + 1] = 'queue:' .. scope
    wanted[#wanted + 1] = 'log:' .. scope
  end
  return self
end

-- Returns what responses have taught about the route, then about each pool that it
-- is in. Each holds a `cooldown` and `stated` limits.
function route.states(self)
  local states = { store.get('state:' .. self.scope) }
  local pools = store.get('state:' .. self.providerScope).pools
  if pools then
    for pattern, pool in pairs(pools) do
      if names.matches(pattern, self.model) then
        states[#states + 1] = pool
      end
    end
  end
  return states
end

-- One provider's part of the declared limits is kept apart, so that a call never
-- decodes the whole list.
local function declared(self)
  local name = 'declared:' .. self.providerScope
  local part = store.get(name)
  if not part.expires then
    for _, limit in ipairs(store.get('limits').list or {}) do
      if limit.provider == self.provider then
        store.append(part, 'list', limit)
      end
    end
    store.save(name, store.now + DECLARED_LIFE)
  end
  return part.list or {}
end

local function addRule(self, rule, zone)
  local scope = rule.pool and names.pool(self, rule.pool) or self.scope
  if zone then
    rule.meter = meters.open(names.day(scope, zone), zone)
  else
    rule.meter = meters.open((rule.span and 'log:' or 'slots:') .. scope)
  end
  self.rules[#self.rules + 1] = rule
  self.meters[rule.meter] = true
  self.pooled = self.pooled or rule.pool ~= nil
end

-- Fills in `rules`, and `meters`: the set that every grant on the route counts in.
function route.load(self)
  if self.rules then
    return self
  end
  self.log = meters.open('log:' .. self.scope)
  self.rules = {}
  self.meters = {
    [self.log] = true,
    [meters.open('log:' .. self.providerScope)] = true,
    [meters.open('log:' .. names.account)] = true,
  }
  for _, limit in ipairs(declared(self)) do
    local pattern = limit.model or '*'
    if names.matches(pattern, self.model) then
      addRule(self, {
        source = 'declared',
        unit = limit.tokens and 'tokens' or 'requests',
        limit = limit.tokens or limit.requests or limit.concurrent,
        span = limit.windowMs,
        pool = limit.pooled and pattern or nil,
      }, limit.resetsDaily)
      self.reservesMaxTokens = self.reservesMaxTokens or limit.reserveMaxTokens
    end
  end
  self.states = route.states(self)
  self.state = self.states[1]
  for _, state in ipairs(self.states) do
    for _, limit in ipairs(state.stated or {}) do
      if limit.expires > store.now and limit.windowMs <= route.LONGEST_ENFORCED then
        addRule(self, {
          source = 'stated',
          unit = limit.unit,
          limit = limit.limit,
          span = limit.windowMs,
          pool = limit.pool,
        })
      end
    end
  end
  return self
end

-- Describes a rule for people.
function route.usage(rule)
  local meter = rule.meter
  return {
    source = rule.source,
    unit = meter.holders and 'concurrent' or rule.unit,
    limit = rule.limit,
    used = meter.kind.used(meter, rule),
    windowMs = rule.span,
    resetsDaily = meter.zone,
    resetsAt = meter.count and meter.count.expires,
    scope = rule.scope,
    pool = rule.pool,
  }
end

return route
