-- Keeps a task that is stricter than its teammates from starving.
--
-- While looser tasks keep the log above its limit it is passed over, and its policy's
-- grants go into a second log, the allowance. After a window of that, only the
-- allowance counts against its limit, and it takes its turn under the loosest limit
-- in use.
local log = require('log')
local meters = require('meters')
local store = require('store')

local strict = {}

local now = store.now

-- Names a policy by its settings, since a learned limit keeps changing.
local function policyID(waiting)
  local settings = waiting.ticket.pace
  return table.concat({
    waiting.pace.meter.name,
    settings.strategy or 'throttle',
    settings.max or settings.limit,
    math.floor((settings.ratio or 1) * 1000),
    settings.windowMs,
  }, ':')
end

local function competes(waiting)
  return waiting.pace and waiting.pace.scope ~= 'task-route' and not waiting.ticket.share
end

-- Notes that a line's policy is in use, and returns its record.
function strict.record(waiting, paces)
  if not competes(waiting) then
    return nil
  end
  local rule, id = waiting.pace, policyID(waiting)
  local record = paces[id] and paces[id].expires > now and paces[id] or {}
  record.log, record.limit, record.span, record.source = rule.meter.name, rule.limit, rule.span, rule.source
  record.expires = now + 2 * (rule.span + log.MARGIN)
  if record.passedOver and record.lastPassedOver + 2 * (rule.span + log.MARGIN) <= now then
    record.passedOver, record.lastPassedOver = nil, nil
  end
  paces[id] = record
  return record
end

local function loosest(waiting, paces)
  local best = waiting.pace
  for _, record in pairs(paces) do
    if record.expires > now and record.limit / record.span > best.limit / best.span then
      local meter = meters.open(record.log)
      if waiting.route.meters[meter] then
        best = { meter = meter, unit = 'requests', limit = record.limit, span = record.span, source = record.source }
      end
    end
  end
  return best ~= waiting.pace and best or nil
end

-- Changes the rules of a line that has been passed over for long enough. Until then,
-- `starvesAt` says when that will be.
function strict.review(waiting, paces)
  local record = strict.record(waiting, paces)
  if not record then
    return
  end
  local rule = waiting.pace
  local used = log.used(rule.meter, rule)
  if used > rule.limit then
    record.passedOver, record.lastPassedOver = record.passedOver or now, now
  end
  if not record.passedOver then
    return
  end
  waiting.allowance = meters.open(policyID(waiting))
  local own = { meter = waiting.allowance, unit = 'requests', limit = rule.limit, span = rule.span, source = rule.source }
  local byOthers = used - log.used(own.meter, own)
  local starvesAt = record.passedOver + rule.span + log.MARGIN
  if starvesAt > now then
    waiting.starvesAt = starvesAt
  elseif byOthers >= rule.limit then
    waiting.rules[1] = own
    waiting.rules[#waiting.rules + 1] = loosest(waiting, paces)
  end
end

return strict
