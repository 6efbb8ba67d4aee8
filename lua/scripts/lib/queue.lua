-- Who waits in a scope. `tickets` are lines, `served` says when each member last
-- got a slot, and `paces` which policies are in use.
--
-- A ticket is a lease that needs no heartbeat: its process has been told to come
-- back at `due`, and loses its place if it does not.
local line = require('line')
local store = require('store')

local queue = { GRACE = 1500 }

local MAX_TICKETS = 1000
local MAX_SERVED = 256
-- Bounds the harm of a lost wake-up, and how long a dead waiter is shown.
local LONGEST_SLEEP = 65000

local now = store.now

function queue.open(scope)
  local self = store.get(scope.queue)
  self.tickets, self.served, self.paces = self.tickets or {}, self.served or {}, self.paces or {}
  for id, ticket in pairs(self.tickets) do
    if ticket.due + queue.GRACE <= now then
      self.tickets[id] = nil
    end
  end
  return self
end

function queue.ticketID(client, lineID)
  return client .. ':' .. lineID
end

-- Returns the time at which a line should ask again, given when it could go.
function queue.due(waiting, time)
  return math.min(time, (waiting.ticket.asked or now) + LONGEST_SLEEP)
end

-- Returns what is left of one of the caller's lines, in the form that is stored.
function queue.ticketFor(waiting)
  local ask, head = waiting.ticket, waiting.taken + 1
  return {
    client = store.input.client,
    line = ask.line,
    provider = ask.provider,
    model = ask.model,
    member = ask.member,
    pace = ask.pace,
    priority = ask.priority,
    patience = ask.patience,
    ignoresStated = ask.ignoresStated,
    gateIn = ask.gateIn,
    share = ask.share,
    count = ask.count - waiting.taken,
    more = ask.more,
    ages = { now - line.since(waiting, head) },
    tokens = ask.tokens and { ask.tokens[head] },
    maxTokens = ask.maxTokens and { ask.maxTokens[head] },
    tasks = ask.tasks and { ask.tasks[head] },
    asked = now,
    due = waiting.due,
  }
end

function queue.serve(self, member)
  self.clock = math.max(now, (self.clock or 0) + 1)
  self.served[member] = self.clock
end

local function forgetAbsentMembers(self)
  local count, waiting = 0, {}
  for _ in pairs(self.served) do
    count = count + 1
  end
  if count > MAX_SERVED then
    for _, ticket in pairs(self.tickets) do
      waiting[ticket.member] = self.served[ticket.member]
    end
    self.served = waiting
  end
end

-- Stores the queue with `joining` added, or drops it if nothing depends on it. A
-- line that does not fit still gets its answer, but holds no place.
function queue.save(scope, self, joining)
  local expires, count = 0, 0
  for _, ticket in pairs(self.tickets) do
    expires, count = math.max(expires, ticket.due + queue.GRACE), count + 1
  end
  for index = 1, math.min(#joining, MAX_TICKETS - count) do
    local ticket = joining[index]
    self.tickets[queue.ticketID(ticket.client, ticket.line)] = ticket
    expires = math.max(expires, ticket.due + queue.GRACE)
  end
  for id, record in pairs(self.paces) do
    if record.expires <= now then
      self.paces[id] = nil
    elseif record.passedOver then
      expires = math.max(expires, record.expires)
    end
  end
  if expires == 0 then
    return store.drop(scope.queue)
  end
  forgetAbsentMembers(self)
  store.save(scope.queue, expires)
end

return queue
