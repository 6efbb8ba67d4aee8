-- Writes the call's grants into the meters, and corrects them later.
local line = require('line')
local meters = require('meters')
local names = require('names')

local charge = {}

local function batchIn(batches, meter, member)
  local byMember = batches[meter]
  if not byMember then
    byMember = {}
    batches[meter] = byMember
  end
  local batch = byMember[member]
  if not batch then
    batch = { requests = 0, tokens = 0, ago = 0, member = member }
    byMember[member] = batch
  end
  return batch
end

local function add(batches, granted, meter)
  -- Only a route's log tells members apart, so the wider ones take one entry a call.
  local batch = batchIn(batches, meter, meter == granted.route.log and granted.ticket.member or '')
  batch.requests = batch.requests + granted.taken
  batch.tokens = batch.tokens + granted.tokens
  granted.batches[meter] = batch
end

-- A task's log is kept even while no policy checks it, since its scope may change.
local function addTasks(batches, granted)
  for index = 1, granted.taken do
    local task = line.task(granted, index)
    if task ~= '' then
      local batch = batchIn(batches, meters.open('log:' .. names.task(granted.route, task)), '')
      batch.requests = batch.requests + 1
    end
  end
end

-- Charges what the lines took. Each gets a `receipt`, the position of its batch in
-- each meter, and `slots`, the concurrency meters that it now holds.
function charge.grants(lines)
  local batches = {}
  for _, granted in ipairs(lines) do
    granted.batches = {}
    for meter in pairs(granted.route.meters) do
      add(batches, granted, meter)
    end
    if granted.allowance then
      add(batches, granted, granted.allowance)
    end
    if granted.pace and not granted.batches[granted.pace.meter] then
      add(batches, granted, granted.pace.meter)
    elseif granted.ticket.tasks then
      addTasks(batches, granted)
    end
  end
  for meter, byMember in pairs(batches) do
    meter.requests, meter.tokens = 0, 0
    for _, batch in pairs(byMember) do
      batch.position = meter.kind.charge(meter, batch)
    end
  end
  for _, granted in ipairs(lines) do
    granted.receipt = {}
    for meter, batch in pairs(granted.batches) do
      granted.receipt[meter.name] = batch.position
      if meter.holders then
        granted.slots = granted.slots or {}
        granted.slots[#granted.slots + 1] = meter.name
      end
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
