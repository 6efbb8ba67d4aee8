-- Deals out the free slots in fair order, to the caller's lines and to everyone
-- else's, and tells each line that is left when to ask again.
--
-- Only the caller's share is granted. Another process's share is left for it to
-- collect, so that a slot is counted from the moment at which its request can leave.
local line = require('line')
local obstacle = require('obstacle')
local queue = require('queue')
local store = require('store')
local strict = require('strict')

local plan = {}

local FRAGILE, BACKGROUND = 1, 2
-- This many lines look again when the lease of one ahead of them runs out.
local WATCHERS = 8

local now = store.now

local function tierOf(waiting)
  local priority = waiting.ticket.priority
  if priority == BACKGROUND or (priority == FRAGILE and obstacle.gate(waiting)) then
    return priority
  end
  return 0
end

local function older(a, b)
  if a.since ~= b.since then
    return a.since < b.since
  end
  return a.id < b.id
end

local function servedEarlier(a, b)
  if a.served ~= b.served then
    return a.served < b.served
  end
  return older(a[1], b[1])
end

-- Groups one tier's lines by member: oldest line first, longest unserved member first.
local function turnsOf(lines, queues)
  local turns, byMember = {}, {}
  table.sort(lines, older)
  for _, waiting in ipairs(lines) do
    local member = waiting.ticket.member
    local key = waiting.home.name .. ' ' .. member
    if not byMember[key] then
      byMember[key] = { served = queues[waiting.home].served[member] or 0, head = 1 }
      turns[#turns + 1] = byMember[key]
    end
    table.insert(byMember[key], waiting)
  end
  table.sort(turns, servedEarlier)
  return turns
end

-- Once a ticket is due its lease runs, whatever later plans say.
local function dueAt(waiting, time)
  if not waiting.own and waiting.ticket.due <= now then
    return waiting.ticket.due
  end
  return queue.due(waiting, time)
end

local function block(waiting, found)
  obstacle.reserve(waiting, found, dueAt(waiting, found.at) + queue.GRACE)
  local time = math.min(found.at, found.rule and waiting.starvesAt or math.huge)
  if found.rule and found.linesAhead < WATCHERS then
    time = math.min(time, found.lease)
  end
  waiting.obstacle = found
  waiting.due = waiting.due or dueAt(waiting, time)
end

local function serve(waiting)
  obstacle.passed(waiting)
  if not waiting.own then
    waiting.due = dueAt(waiting, now)
  end
  line.take(waiting, 1, line.cost(waiting, waiting.taken + 1), waiting.due and waiting.due + queue.GRACE)
end

-- Serves the member's oldest request that can go. A blocked one costs no turn.
local function takeTurn(member, queues)
  while member[member.head] do
    local waiting = member[member.head]
    local found = obstacle.find(waiting)
    if found then
      block(waiting, found)
      member.head = member.head + 1
    else
      serve(waiting)
      queue.serve(queues[waiting.home], waiting.ticket.member)
      if waiting.taken == waiting.ticket.count then
        member.head = member.head + 1
      else
        waiting.since = line.since(waiting, waiting.taken + 1)
        local index = member.head
        while member[index + 1] and older(member[index + 1], waiting) do
          member[index] = member[index + 1]
          index = index + 1
        end
        member[index] = waiting
      end
      return true
    end
  end
  return false
end

-- Slots that an earlier plan dealt stay dealt, or the shares would depend on who
-- collects first.
local function keepPromises(waiting)
  local promised = obstacle.gate(waiting) and 0 or math.min(waiting.promised or 0, waiting.ticket.count)
  while waiting.taken < promised and not obstacle.find(waiting) do
    serve(waiting)
  end
end

local function deal(lines, queues)
  local tiers = { {}, {}, {} }
  for _, waiting in ipairs(lines) do
    strict.review(waiting, queues[waiting.home].paces)
    keepPromises(waiting)
    if waiting.taken < waiting.ticket.count then
      waiting.since = line.since(waiting, waiting.taken + 1)
      table.insert(tiers[tierOf(waiting) + 1], waiting)
    end
  end
  for _, tier in ipairs(tiers) do
    local turns, index = turnsOf(tier, queues), 1
    while turns[index] do
      if takeTurn(turns[index], queues) then
        turns[#turns + 1] = turns[index]
      end
      index = index + 1
    end
  end
end

local function wake(waiting, reply)
  local ticket = waiting.ticket
  ticket.due = waiting.due
  local message = { line = ticket.line, at = now, inMs = waiting.due - now }
  if ticket.client == store.input.client then
    store.append(reply, 'wakes', message)
  else
    redis.call('PUBLISH', store.prefix .. 'wake:' .. ticket.client, cjson.encode(message))
  end
end

-- Plans the queues of `scopes`. `own` are the caller's lines, which replace its tickets.
function plan.run(scopes, own, reply)
  local queues, joining, lines = {}, {}, {}
  for scope in pairs(scopes) do
    queues[scope], joining[scope] = queue.open(scope), {}
  end
  local replaced = {}
  for _, waiting in ipairs(own) do
    waiting.id = queue.ticketID(store.input.client, waiting.ticket.line)
    replaced[waiting.id] = waiting
    if waiting.ticket.count > 0 then
      lines[#lines + 1] = waiting
    end
  end
  for scope, waiters in pairs(queues) do
    for id, ticket in pairs(waiters.tickets) do
      if replaced[id] then
        waiters.tickets[id], replaced[id].promised = nil, ticket.promised
      else
        local waiting = line.open(ticket, false)
        waiting.id, waiting.home, waiting.promised = id, scope, ticket.promised
        waiting.route.waiting = true
        lines[#lines + 1] = waiting
      end
    end
  end

  deal(lines, queues)

  for _, waiting in ipairs(lines) do
    if not waiting.own then
      waiting.ticket.promised = waiting.taken > 0 and waiting.taken or nil
      if waiting.due ~= waiting.ticket.due then
        wake(waiting, reply)
      end
    elseif waiting.obstacle then
      waiting.route.waiting = true
      table.insert(joining[waiting.home], queue.ticketFor(waiting))
    end
    if waiting.own and waiting.taken > 0 then
      for _, scope in ipairs(waiting.route.scopes) do
        if queues[scope] then
          strict.record(waiting, queues[scope].paces)
        end
      end
    end
  end
  for scope, waiters in pairs(queues) do
    queue.save(scope, waiters, joining[scope])
  end
end

return plan
