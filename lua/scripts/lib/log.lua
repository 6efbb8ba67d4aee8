-- The sliding log of one scope.
--
-- `entries:SCOPE` is a list with one entry per batch of grants, oldest first. An
-- entry counts until a window after `due`: the latest moment at which its requests
-- can have reached the provider. Entries leave in order.
--
-- `log:SCOPE` holds `first`, the position of the list's head, and one cursor per
-- window length in use. A cursor keeps the sums of the entries from `at` on, so
-- the cost of a check does not depend on the length of the log.
local store = require('store')

local log = { MARGIN = 1000 }

local MIN_KEEP = 60000
local UPKEEP_EVERY = 5000
local CHUNK = 32
local NONE = {}

local now = store.now

local function encode(granted, due, requests, unproven, tokens, member)
  return string.format('%d %d %d %d %d %s', granted, due, requests, unproven, tokens, member)
end

local function decode(text)
  local granted, due, requests, unproven, tokens, member = string.match(text, '^(%d+) (%d+) (%d+) (%d+) (%d+) (.*)$')
  return {
    granted = tonumber(granted),
    due = tonumber(due),
    requests = tonumber(requests),
    unproven = tonumber(unproven),
    tokens = tonumber(tokens),
    member = member,
  }
end

function log.open(meter)
  meter.list = store.prefix .. 'entries' .. string.sub(meter.name, #'log' + 1)
  meter.header = store.get(meter.name)
  meter.header.first = meter.header.first or 0
end

-- Returns the entry at a position, reading `count` entries if it is not at hand.
local function read(meter, position, count)
  local entries = meter.entries or {}
  meter.entries = entries
  local index = position - meter.header.first
  if entries[index] == nil and index >= 0 then
    entries[index] = false
    for offset, text in ipairs(redis.call('LRANGE', meter.list, index, index + count - 1)) do
      entries[index + offset - 1] = entries[index + offset - 1] or text
    end
  end
  if type(entries[index]) == 'string' then
    entries[index] = decode(entries[index])
  end
  return entries[index]
end

local function finish(meter)
  return meter.header.first + redis.call('LLEN', meter.list)
end

-- Finds by bisection the first position whose entry may still count in a window.
local function earliest(meter, span)
  local low, high = meter.header.first, finish(meter)
  while low < high do
    local middle = math.floor((low + high) / 2)
    if read(meter, middle, 1).granted + log.MARGIN + span <= now then
      low = middle + 1
    else
      high = middle
    end
  end
  return low
end

local function recount(meter, cursor)
  cursor.at = earliest(meter, cursor.span)
  cursor.requests, cursor.tokens = 0, 0
  local position = cursor.at
  local entry = read(meter, position, CHUNK)
  while entry do
    cursor.requests = cursor.requests + entry.requests
    cursor.tokens = cursor.tokens + entry.tokens
    position = position + 1
    entry = read(meter, position, CHUNK)
  end
end

local function advance(meter, cursor)
  if cursor.at and (not cursor.due or cursor.due + cursor.span > now) then
    return
  end
  -- After a long pause, counting what is left is quicker than passing what is gone.
  if not cursor.at or cursor.due + 2 * cursor.span < now then
    recount(meter, cursor)
  end
  local entry = read(meter, cursor.at, CHUNK)
  while entry and entry.due + cursor.span <= now do
    cursor.at = cursor.at + 1
    cursor.requests = cursor.requests - entry.requests
    cursor.tokens = cursor.tokens - entry.tokens
    entry = read(meter, cursor.at, CHUNK)
  end
  if entry then
    cursor.due = entry.due
  else
    cursor.due, cursor.requests, cursor.tokens = nil, 0, 0
  end
  store.save(meter.name)
end

-- Forgets windows that nobody asks about, trims what no other window needs, and
-- renews the lifetime of both keys.
local function upkeep(meter)
  local header = meter.header
  local cursors, keep = header.cursors or NONE, MIN_KEEP
  header.cursors = nil
  for _, cursor in ipairs(cursors) do
    if cursor.asked + 2 * math.max(cursor.span, MIN_KEEP) > now then
      advance(meter, cursor)
      store.append(header, 'cursors', cursor)
      keep = math.max(keep, cursor.span)
    end
  end
  local first = earliest(meter, keep)
  if first > header.first then
    redis.call('LTRIM', meter.list, first - header.first, -1)
    header.first, meter.entries = first, nil
  end
  header.upkeep = now + UPKEEP_EVERY
  store.save(meter.name, now + 2 * keep)
  redis.call('PEXPIRE', meter.list, header.expires - now)
end

local function cursorFor(meter, span)
  local header = meter.header
  local cursor
  for _, candidate in ipairs(header.cursors or NONE) do
    if candidate.span == span then
      cursor = candidate
    end
  end
  if not cursor then
    cursor = { span = span, asked = 0 }
    store.append(header, 'cursors', cursor)
  end
  if cursor.asked + UPKEEP_EVERY <= now and not store.input.readOnly then
    cursor.asked = now
    upkeep(meter)
  end
  advance(meter, cursor)
  return cursor
end

function log.used(meter, rule)
  return cursorFor(meter, rule.span)[rule.unit]
end

-- Returns when `excess` will have left the window.
function log.freesAt(meter, rule, excess)
  local position, due = cursorFor(meter, rule.span).at, 0
  while excess > 0 do
    local entry = read(meter, position, CHUNK)
    if not entry then
      -- The rest must come from requests that have yet to be granted.
      return math.max(due, now) + rule.span
    end
    excess = excess - entry[rule.unit]
    due = math.max(due, entry.due)
    position = position + 1
  end
  return due + rule.span
end

-- Appends a batch and returns its position.
function log.charge(meter, batch)
  local header = meter.header
  local due = now - batch.ago + log.MARGIN
  local length = redis.call('RPUSH', meter.list, encode(now, due, batch.requests, batch.requests, batch.tokens, batch.member))
  local position = header.first + length - 1
  meter.entries = nil
  for _, cursor in ipairs(header.cursors or NONE) do
    -- A list of one entry is new, even if the cursor remembers a deleted one.
    if length == 1 or not cursor.due then
      cursor.at, cursor.due, cursor.requests, cursor.tokens = position, due, 0, 0
    end
    cursor.requests = cursor.requests + batch.requests
    cursor.tokens = cursor.tokens + batch.tokens
    store.save(meter.name)
  end
  if length == 1 or (header.upkeep or 0) <= now then
    upkeep(meter)
  end
  return position
end

-- Corrects the batch at a position: refunds, real token counts, proof of arrival.
function log.settle(meter, position, change)
  local entry = read(meter, position, 1)
  if not entry or entry.granted ~= change.granted then
    return
  end
  local requests = -math.min(change.refunded, entry.requests)
  local tokens = math.max(change.tokens, -entry.tokens)
  entry.requests = entry.requests + requests
  entry.tokens = entry.tokens + tokens
  if change.proven > 0 then
    entry.unproven = math.max(entry.unproven - change.proven, 0)
    if entry.unproven == 0 then
      -- `now` is rounded down, and a slot must never come free early.
      entry.due = math.min(entry.due, math.max(now + 1 - change.ago, entry.granted))
    end
  end
  redis.call('LSET', meter.list, position - meter.header.first,
    encode(entry.granted, entry.due, entry.requests, entry.unproven, entry.tokens, entry.member))
  for _, cursor in ipairs(meter.header.cursors or NONE) do
    if position == cursor.at or (position > cursor.at and (requests ~= 0 or tokens ~= 0)) then
      cursor.requests = cursor.requests + requests
      cursor.tokens = cursor.tokens + tokens
      cursor.due = position == cursor.at and entry.due or cursor.due
      store.save(meter.name)
    end
  end
end

-- Counts each member's requests in a window, over its newest `most` entries.
function log.members(meter, span, most)
  local last = finish(meter) - 1
  local counts
  for position = math.max(cursorFor(meter, span).at, last - most + 1), last do
    local entry = read(meter, position, most)
    if entry.requests > 0 then
      counts = counts or {}
      counts[entry.member] = (counts[entry.member] or 0) + entry.requests
    end
  end
  return counts
end

return log
