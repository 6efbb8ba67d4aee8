-- A (provider, model) pair, with the declared and stated limits that cover it.
--
-- A rule is one limit on one meter: {meter, unit, limit, span, source, pool}.
local meters = require('meters')
local names = require('names')
local store = require('store')

local route = { LONGEST_ENFORCED = 3600000 }

local DECLARED_LIFE = 3600000
local NONE = {}

local opened = {}

-- Returns the route without reading anything: `own` is its scope and `wide` its
-- provider's. If `wanted` is given, the documents that an admission will read are
-- added to it, for one prefetch.
function route.open(provider, model, wanted)
  local wide, first = names.provider(provider)
  opened[wide] = opened[wide] or {}
  local self = opened[wide][model]
  if self then
    return self
  end
  local own = names.route(provider, model)
  -- Naming the fields that load fills in spares the table from growing.
  self = {
    provider = provider, model = model, own = own, wide = wide, scopes = { own, wide, names.account },
    rules = false, meters = false, log = false, state = false, states = false,
  }
  opened[wide][model] = self
  if wanted then
    local n = #wanted
    wanted[n + 1], wanted[n + 2], wanted[n + 3] = own.state, own.queue, own.log
    if first then
      wanted[n + 4], wanted[n + 5], wanted[n + 6], wanted[n + 7] = wide.state, wide.queue, wide.log, wide.declared
    end
  end
  return self
end

-- Returns what responses have taught about the route, then about each pool that it
-- is in. Each holds a `cooldown` and `stated` limits.
local function statesOf(self)
  local states = { store.get(self.own.state) }
  local pools = store.get(self.wide.state).pools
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
  local name = self.wide.declared
  local part = store.get(name)
  if not part.expires then
    for _, limit in ipairs(store.get('limits').list or {}) do
      if limit.provider == self.provider then
        store.append(part, 'list', limit)
      end
    end
    store.save(name, store.now + DECLARED_LIFE)
  end
  return part.list or NONE
end

local function addRule(self, rule, zone)
  local scope = rule.pool and names.pool(self, rule.pool) or self.own.name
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
  self.log = meters.open(self.own.log)
  self.rules = {}
  self.meters = {
    [self.log] = true,
    [meters.open(self.wide.log)] = true,
    [meters.open(names.account.log)] = true,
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
  self.states = statesOf(self)
  self.state = self.states[1]
  for _, state in ipairs(self.states) do
    for _, limit in ipairs(state.stated or NONE) do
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
