-- A line is one process's requests for one route, member and policy, oldest first.
-- The caller's lines come from its asks; the others come from the queues.
local names = require('names')
local pace = require('pace')
local route = require('route')
local store = require('store')

local line = {}

local NONE = {}

-- `ticket` is an ask, or what a queue remembers of one.
function line.open(ticket, own)
  local on = route.load(ticket.route or route.open(ticket.provider, ticket.model))
  local self = {
    ticket = ticket, route = on, own = own, home = on.own,
    pace = false, rules = NONE, taken = 0, tokens = 0, receipt = false,
  }
  if ticket.pace then
    self.pace = pace.rule(on, ticket.pace, line.task(self, 1))
    self.rules = { self.pace, unpack(on.rules) }
    -- A line queues with everyone whom it competes with.
    if ticket.pace.scope == 'global' then
      self.home = names.account
    elseif ticket.pace.scope == 'provider' or on.pooled then
      self.home = on.wide
    end
  end
  if ticket.share then
    require('share').apply(self)
  end
  return self
end

-- A queue remembers only a line's first request, which stands in for the rest.
local function field(self, name, index)
  local values = self.ticket[name]
  return values and values[self.own and index or 1]
end

function line.task(self, index)
  return field(self, 'tasks', index)
end

function line.since(self, index)
  return (self.ticket.asked or store.now) - (field(self, 'ages', index) or 0)
end

function line.cost(self, index)
  local reserved = self.route.reservesMaxTokens and field(self, 'maxTokens', index) or 0
  return (field(self, 'tokens', index) or 0) + reserved
end

local function promise(meter, count, tokens, lease)
  meter.requests = meter.requests + count
  meter.tokens = meter.tokens + tokens
  if lease then
    meter.lease = math.min(meter.lease or lease, lease)
  end
end

-- Promises slots to the line's next requests. `lease` is when the promise lapses
-- if it is made to another process.
function line.take(self, count, tokens, lease)
  self.taken = self.taken + count
  self.tokens = self.tokens + tokens
  for meter in pairs(self.route.meters) do
    promise(meter, count, tokens, lease)
  end
  if self.pace and not self.route.meters[self.pace.meter] then
    promise(self.pace.meter, count, tokens, lease)
  end
  if self.allowance then
    promise(self.allowance, count, tokens, lease)
  end
end

-- Grants the whole line if nothing at all stands in its way.
function line.takeAll(self)
  local on, count = self.route, self.ticket.count
  for _, state in ipairs(on.states) do
    if (state.blockedUntil or 0) > store.now then
      return false
    end
  end
  if store.zones or self.ticket.share then
    return false
  end
  local tokens = 0
  if self.ticket.tokens or self.ticket.maxTokens then
    for index = 1, count do
      tokens = tokens + line.cost(self, index)
    end
  end
  for _, rule in ipairs(self.rules) do
    local meter = rule.meter
    local need = rule.unit == 'tokens' and math.max(tokens, 1) or count
    if meter.kind.used(meter, rule) + meter[rule.unit] + need > rule.limit then
      return false
    end
  end
  line.take(self, count, tokens)
  return true
end

return line
