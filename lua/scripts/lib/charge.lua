-- Writes the call's grants into the meters, and corrects them later.
local line = require('line')
local meters = require('meters')
local names = require('names')
local store = require('store')

local charge = {}

-- Returns the meter's batch for a member. A meter's batches are chained by `other`.
local function batchIn(batches, meter, member)
  local batch = batches[meter]
  while batch and batch.member ~= member do
    batch = batch.other
  end
  if not batch then
    batch = { requests = 0, tokens = 0, ago = 0, member = member, other = batches[meter], position = false }
    batches[meter] = batch
  end
  return batch
end

local function add(batches, granted, meter)
  -- Only a route's log tells members apart, so the wider ones take one entry a call.
  local batch = batchIn(batches, meter, meter == granted.route.log and granted.ticket.member or '')
  batch.requests = batch.requests + granted.taken
  batch.tokens = batch.tokens + granted.tokens
  if meter.holders then
    store.append(granted, 'slots', meter.name)
  else
    granted.receipt[meter.name] = batch
  end
end

-- A task's log is kept even while no policy checks it, since its scope may change.
local function addTasks(batches, granted)
  for index = 1, granted.taken do
    local task = line.task(granted, index)
    if task ~= '' then
      local batch = batchIn(batches, meters.open(names.taskLog(granted.route, task)), '')
      batch.requests = batch.requests + 1
    end
  end
end

-- Charges what the lines took. Each gets a `receipt`, the position of its batch in
-- each meter, and `slots`, the concurrency meters that it now holds.
function charge.grants(lines)
  local batches = {}
  for _, granted in ipairs(lines) do
    granted.receipt = {}
    for meter in pairs(granted.route.meters) do
      add(batches, granted, meter)
    end
    if granted.allowance then
      add(batches, granted, granted.allowance)
    end
    if granted.pace and granted.pace.scope == 'task-route' then
      add(batches, granted, granted.pace.meter)
    elseif granted.ticket.tasks then
      addTasks(batches, granted)
    end
  end
  for meter, batch in pairs(batches) do
    while batch do
      batch.position = meter.kind.charge(meter, batch)
      batch = batch.other
    end
  end
  for _, granted in ipairs(lines) do
    for name, batch in pairs(granted.receipt) do
      granted.receipt[name] = batch.position
    end
  end
end

function charge.settle(change)
  for name, position in pairs(change.receipt) do
    local meter = meters.open(name)
    meter.kind.settle(meter, position, change)
  end
end

return charge
