-- A meter counts use. Its name starts with its kind: `log`, `day` or `slots`.
-- `requests` and `tokens` are what this call has promised but not yet charged.
local meters = {}

local kinds = {
  log = function() return require('log') end,
  day = function() return require('day') end,
  slots = function() return require('slots') end,
}

local opened = {}

function meters.open(name, zone)
  local meter = opened[name]
  -- A correction opens a day without knowing its zone.
  if not meter or (zone and not meter.zone) then
    meter = { name = name, zone = zone, kind = kinds[string.match(name, '^%l+')](), requests = 0, tokens = 0 }
    meter.kind.open(meter)
    opened[name] = meter
  end
  return meter
end

return meters
