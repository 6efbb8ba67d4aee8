-- Takes in what providers answered, and feeds the learning rules, which are in Go.
local cooldown = require('cooldown')
local log = require('log')
local pace = require('pace')
local route = require('route')
local store = require('store')

local outcome = {}

local STATED_LIFE = 3600000
local MAX_STATED = 16
local HOST_LIFE = 86400000
local MAX_HOSTS = 4

local now = store.now

-- Returns true if the limit is news.
local function state(on, limit)
  local holder, name = cooldown.stateOf(on, limit.pool)
  local others, old = {}, nil
  for _, other in ipairs(holder.stated or {}) do
    if other.expires > now and other.unit == limit.unit and other.windowMs == limit.windowMs then
      old = other
    elseif other.expires > now and #others < MAX_STATED then
      others[#others + 1] = other
    end
  end
  local news = not old or old.limit ~= limit.limit
  limit.expires = now + limit.windowMs + STATED_LIFE
  if news or old.expires < limit.expires - STATED_LIFE / 2 then
    others[#others + 1] = limit
    holder.stated = others
    store.save(name, limit.expires)
  end
  return news
end

local function noteHost(on, host)
  local record = store.get(on.own.name)
  local hosts, count = record.hosts or {}, 0
  if not record.expires or (hosts[host] or 0) > now + HOST_LIFE / 2 then
    return
  end
  for other, expires in pairs(hosts) do
    count = count + 1
    if expires <= now or count >= MAX_HOSTS then
      hosts[other] = nil
    end
  end
  hosts[host] = now + HOST_LIFE
  record.hosts = hosts
  store.save(on.own.name)
end

-- Returns the indexes of the stated limits that are news.
function outcome.take(report)
  local on, answer = route.load(report.route), {}
  if report.class == 'ok' then
    cooldown.succeeded(on, report)
  elseif report.temporary then
    cooldown.refused(on, report)
  end
  for index, limit in ipairs(report.stated or {}) do
    if state(on, limit) then
      store.append(answer, 'news', index - 1)
    end
  end
  if report.host then
    noteHost(on, report.host)
  end
  if report.class ~= 'ok' or answer.news then
    -- The route's rules and pools may have changed.
    on.rules = false
  end
  return answer
end

local function describeLearned(on, settings, answer)
  local learned = pace.learned(on, settings)
  answer.version = learned and learned.version or 0
  answer.state = learned and learned.state
end

-- Adds what a learning rule needs to know about the route.
function outcome.observe(report, answer)
  local on = route.load(report.route)
  local rule = pace.rule(on, report.pace)
  local known = pace.known(on, rule.span)
  answer.inWindow = log.used(on.log, rule)
  answer.admitted = rule.limit
  answer.known = known and known.limit
  describeLearned(on, report.pace, answer)
end

-- Stores a learning rule's result if the state that it started from still stands.
function outcome.commit(commit)
  local on, settings = route.load(commit.route), commit.pace
  local old, answer = pace.learned(on, settings), {}
  if (old and old.version or 0) == commit.version then
    local expires = math.max(now + settings.ttlMs, old and old.expires or 0)
    on.state.learned = on.state.learned or {}
    on.state.learned[pace.learnedKey(settings)] = {
      strategy = settings.strategy,
      windowMs = settings.windowMs,
      -- A time, so that the newer of two copies can be told after a restart.
      version = math.max(now, commit.version + 1),
      limit = commit.limit,
      known = commit.known,
      state = commit.state,
      changed = old and old.limit == commit.limit and old.changed or now,
      expires = expires,
    }
    store.save(on.own.state, expires)
    answer.stored = true
  end
  describeLearned(on, settings, answer)
  return answer
end

return outcome
