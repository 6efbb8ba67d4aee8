-- The slow half of an admission, run about once a second per process and route. It
-- lists the route, keeps its learned state alive, and hands the process what it
-- would need to go on alone.
local pace = require('pace')
local share = require('share')
local store = require('store')

local presence = {}

local MAX_ROUTES = 50000
local MAX_PEERS = 256
local LISTED_FOR = 3600000
local MIN_PEER_LIFE = 10000

local now = store.now
local index = store.prefix .. 'routes'

local function hasRoom()
  local meta = store.get('meta')
  if (meta.pruned or 0) + 60000 <= now then
    meta.pruned = now
    store.save('meta')
    redis.call('ZREMRANGEBYSCORE', index, '-inf', now)
  end
  return redis.call('ZCARD', index) < MAX_ROUTES
end

-- Lists a route, unless the account has too many.
function presence.list(route, settings)
  local record = store.get(route.own.name)
  if not record.expires and not hasRoom() then
    return false
  end
  record.provider, record.model, record.seen = route.provider, route.model, now
  record.pace = settings or record.pace
  store.save(route.own.name, math.max(now + LISTED_FOR, store.get(route.own.state).expires or 0))
  redis.call('ZADD', index, record.expires, route.own.name)
  if redis.call('PTTL', index) < record.expires - now then
    redis.call('PEXPIRE', index, record.expires - now)
  end
  return true
end

function presence.renewLearned(route, settings)
  local learned = settings and settings.strategy and pace.learned(route, settings)
  if learned then
    learned.expires = math.max(learned.expires, now + settings.ttlMs)
    store.save(route.own.state, learned.expires)
  end
end

-- A process that is asleep in line must still know how many it would share with.
local function announce(scope, joined)
  local message = { peer = { home = scope, client = store.input.client, joined = joined } }
  redis.call('PUBLISH', store.prefix .. 'wake', cjson.encode(message))
end

-- Adds the caller to a scope's active processes, and returns the others, if any.
local function joinPeers(scope, life)
  local document, client = store.get('peers:' .. scope), store.input.client
  local before, peers, others = document.peers or {}, { [client] = now + life }, {}
  for other, expires in pairs(before) do
    if other ~= client and expires > now and #others + 1 < MAX_PEERS then
      peers[other], others[#others + 1] = expires, other
    end
  end
  document.peers = peers
  store.save('peers:' .. scope, now + life)
  if #others > 0 and (before[client] or 0) <= now then
    announce(scope, true)
  end
  return others[1] and others
end

function presence.leave(scope)
  local peers = store.get('peers:' .. scope).peers
  if peers and peers[store.input.client] then
    peers[store.input.client] = nil
    store.save('peers:' .. scope)
    announce(scope, false)
  end
end

local function copyOf(name)
  local document = store.get(name)
  return document.expires and cjson.encode(document)
end

function presence.snapshot(waiting)
  local route = waiting.route
  local snapshot = {
    home = waiting.home.name,
    state = copyOf(route.own.state),
    providerState = copyOf(route.wide.state),
  }
  local span = waiting.pace and waiting.pace.span or 0
  snapshot.peers = joinPeers(waiting.home.name, math.max(2 * span, MIN_PEER_LIFE))
  for _, rule in ipairs(waiting.rules) do
    snapshot.used = snapshot.used or {}
    snapshot.used[share.key(rule)] = rule.meter.kind.used(rule.meter, rule)
    if rule.meter.zone and not rule.meter.unknown then
      snapshot.days = snapshot.days or {}
      snapshot.days[rule.meter.name] = copyOf(rule.meter.name)
    end
  end
  return snapshot
end

return presence
