-- Charges requests that a process let through while it was away from the store.
local line = require('line')
local log = require('log')
local store = require('store')

local backlog = {}

function backlog.charge(sent)
  local waiting = line.open(sent, true)
  local longest = 0
  for _, rule in ipairs(waiting.rules) do
    longest = math.max(longest, rule.span or 0)
  end
  -- Entries leave in order, so one that is already over would linger behind newer ones.
  local current = sent.ago < longest + log.MARGIN
  local batch = { requests = sent.count, tokens = sent.charged, ago = sent.ago, member = sent.member }
  for meter in pairs(waiting.route.meters) do
    local today = meter.count and meter.count.expires and store.now - sent.ago > meter.count.expires - 86400000
    if today or (meter.kind == log and current) then
      meter.kind.charge(meter, batch)
    end
  end
end

return backlog
