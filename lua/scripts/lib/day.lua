-- The count of one calendar day. Lua knows no time zones, so the caller names each
-- zone's next midnight, and is asked for it when it has not.
local store = require('store')

local day = {}

local LONGEST_DAY = 26 * 3600000

function day.open(meter)
  local count = store.get(meter.name)
  meter.count = count
  if count.expires or not meter.zone then
    return
  end
  local midnight = (store.input.midnights or {})[meter.zone] or 0
  if midnight > store.now and midnight <= store.now + LONGEST_DAY then
    count.expires, count.requests, count.tokens = midnight, 0, 0
  else
    meter.unknown = true
    store.zones = store.zones or {}
    store.zones[meter.zone] = true
  end
end

function day.used(meter, rule)
  return meter.count[rule.unit] or 0
end

function day.freesAt(meter)
  return meter.count.expires
end

-- Returns the day's end, which tells a later correction whether it is too late.
function day.charge(meter, batch)
  local count = meter.count
  if not count.expires then
    return 0
  end
  count.requests = count.requests + batch.requests
  count.tokens = count.tokens + batch.tokens
  store.save(meter.name)
  return count.expires
end

function day.settle(meter, ends, change)
  local count = meter.count
  if count.expires == ends then
    count.requests = math.max(count.requests - change.refunded, 0)
    count.tokens = math.max(count.tokens + change.tokens, 0)
    store.save(meter.name)
  end
end

return day
