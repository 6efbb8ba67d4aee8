-- Answers the caller's asks, and re-plans the queues that this call has affected.
local charge = require('charge')
local line = require('line')
local route = require('route')
local store = require('store')

local admit = {}

-- Adds the route's occupied queues to `scopes`. Returns true if there are any.
local function contended(on, scopes)
  local any = false
  for _, scope in ipairs(on.scopes) do
    if scopes[scope] or store.text(scope.queue) then
      scopes[scope], any = true, true
    end
  end
  return any
end

-- Learning, usage reports, releases and cancellations can all shorten a wait.
local function isFirm(asked, found)
  local rule = found.rule
  if not rule then
    return not found.gate
  end
  return rule.unit == 'requests' and not rule.learning and not rule.meter.holders
    and found.ahead == 0 and found.at <= (asked.starvesAt or found.at)
end

local function answerFor(asked)
  local answer = { granted = asked.taken, receipt = asked.receipt or nil, slots = asked.slots }
  if asked.taken > 0 and asked.route.reservesMaxTokens then
    answer.reserved = true
  end
  local found = asked.obstacle
  if found then
    local rule = found.rule
    answer.reason = found.reason
    answer.inMs = asked.due - store.now
    answer.readyMs = found.at - store.now
    answer.ahead = found.ahead
    answer.gateMs = found.gate and found.at == store.now and found.gate.spacing or nil
    answer.limit = rule and route.usage(rule)
    answer.firm = isFirm(asked, found)
  end
  if asked.ticket.snapshot then
    answer.snapshot = require('presence').snapshot(asked)
  end
  return answer
end

local function checkIn(ask)
  local presence = require('presence')
  presence.renewLearned(route.load(ask.route), ask.pace)
  return presence.list(ask.route, ask.pace)
end

-- `affected` are the routes on which something may have come free.
function admit.run(asks, affected, reply)
  local scopes, lines, queued, granted = {}, {}, {}, {}
  for index, ask in ipairs(asks) do
    if ask.snapshot and not checkIn(ask) then
      ask.count, ask.snapshot, ask.refused = 0, nil, true
    end
    local asked = line.open(ask, true)
    lines[index] = asked
    if contended(asked.route, scopes) or (ask.count > 0 and not line.takeAll(asked)) then
      scopes[asked.home] = true
      queued[#queued + 1] = asked
    end
  end
  for _, on in ipairs(affected) do
    contended(on, scopes)
  end
  if next(scopes) then
    require('plan').run(scopes, queued, reply)
  end

  for _, asked in ipairs(lines) do
    if asked.taken > 0 then
      granted[#granted + 1] = asked
    end
  end
  charge.grants(granted)
  for _, asked in ipairs(lines) do
    store.append(reply, 'answers', asked.ticket.refused and { tooManyRoutes = true } or answerFor(asked))
  end
end

return admit
