-- The open requests of one scope. Each process states how many it holds, under a
-- lease of its own, so nobody else's traffic can keep a dead holder's slots alive.
local store = require('store')

local slots = {}

local LEASE = 12000

function slots.open(meter)
  local document = store.get(meter.name)
  document.holders = document.holders or {}
  for client, holder in pairs(document.holders) do
    if holder.expires <= store.now then
      document.holders[client] = nil
    end
  end
  meter.holders = document.holders
end

function slots.used(meter)
  local used = 0
  for _, holder in pairs(meter.holders) do
    used = used + holder.count
  end
  return used
end

-- A release wakes the waiters, so this is only the time to look for dead holders.
function slots.freesAt(meter)
  local first = store.now + LEASE
  for _, holder in pairs(meter.holders) do
    first = math.min(first, holder.expires)
  end
  return first
end

-- Sets the caller's count and renews its lease.
function slots.hold(meter, count)
  meter.holders[store.input.client] = count > 0 and { count = count, expires = store.now + LEASE } or nil
  store.save(meter.name, store.now + LEASE)
end

function slots.charge(meter, batch)
  local holder = meter.holders[store.input.client]
  slots.hold(meter, (holder and holder.count or 0) + batch.requests)
end

return slots
