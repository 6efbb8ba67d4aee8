-- One process's turn: everything that it has to say, then everything that it asks.
--
-- KEYS[1]  the account's `meta` key; every other key shares its prefix and hash tag
-- ARGV[1]  a Call, as JSON (call.go)
-- reply    a Reply, as JSON
local admit = require('admit')
local names = require('names')
local route = require('route')
local store = require('store')

local REPLY_LIFE = 120000
local MAX_EVENTS = 10000
local EVENTS_LIFE = 7 * 86400000
local NONE = {}

local input = store.input
local replyName = 'reply:' .. input.client

local wanted, affected = { 'meta', replyName, names.account.log, names.account.queue }, {}
for _, field in ipairs({ 'commits', 'outcomes', 'settlements', 'holds', 'backlog', 'asks' }) do
  for _, item in ipairs(input[field] or NONE) do
    item.route = route.open(item.provider, item.model, wanted)
    if field ~= 'asks' then
      affected[#affected + 1] = item.route
    end
  end
end
store.prefetch(wanted)

local reply = { now = store.now, born = store.open() }

-- A call that is sent again gets its first answer, and changes nothing.
local last = store.text(replyName) or ''
local lastSequence = tonumber(string.match(last, '^%d+') or '0')
if lastSequence >= input.sequence then
  return string.match(last, ' (.*)$')
end

-- The caller must first put back what it knows, and must not get a second window.
if input.born and input.born ~= reply.born then
  reply.emptied = true
  store.commit()
  return cjson.encode(reply)
end

for _, commit in ipairs(input.commits or NONE) do
  store.append(reply, 'commits', require('outcome').commit(commit))
end
for _, report in ipairs(input.outcomes or NONE) do
  store.append(reply, 'outcomes', require('outcome').take(report))
end
for _, change in ipairs(input.settlements or NONE) do
  require('charge').settle(change)
end
for index, report in ipairs(input.outcomes or NONE) do
  if report.learn then
    require('outcome').observe(report, reply.outcomes[index])
  end
end
for _, hold in ipairs(input.holds or NONE) do
  require('slots').hold(require('meters').open(hold.meter), hold.count)
end
for _, sent in ipairs(input.backlog or NONE) do
  require('backlog').charge(sent)
end

admit.run(input.asks or NONE, affected, reply)

for index, report in ipairs(input.outcomes or NONE) do
  reply.outcomes[index].waiting = report.route.waiting or false
end
for _, scope in ipairs(input.leave or NONE) do
  require('presence').leave(scope)
end
if input.limitsAt and store.get('limits').at ~= input.limitsAt then
  reply.limits = { at = store.get('limits').at or 0, document = store.text('limits') or nil }
end
if input.events then
  for _, event in ipairs(input.events) do
    redis.call('XADD', store.prefix .. 'events', 'MAXLEN', '~', MAX_EVENTS, '*', 'event', event)
  end
  redis.call('PEXPIRE', store.prefix .. 'events', EVENTS_LIFE)
end
reply.zones = store.zones

store.commit()
local text = cjson.encode(reply)
redis.call('SET', store.prefix .. replyName, input.sequence .. ' ' .. text, 'PX', REPLY_LIFE)
return text
