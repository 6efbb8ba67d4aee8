-- Names of scopes, which key names are made of, and model patterns.
local names = {}

local function hex(character)
  return string.format('%%%02X', string.byte(character))
end

-- Keeps `a:b` + `c` apart from `a` + `b:c`.
local function escape(text)
  if string.find(text, '^[%w%._/%-]*$') then
    return text
  end
  return (string.gsub(text, '[^%w%._/%-]', hex))
end

-- A scope is a set of requests, with the names of the documents that it has.
local function scopeNamed(name)
  return { name = name, log = 'log:' .. name, queue = 'queue:' .. name, state = 'state:' .. name }
end

names.account = scopeNamed('account')

local providers = {}

-- Returns a provider's scope, and whether this is the call's first use of it.
function names.provider(provider)
  local scope = providers[provider]
  if scope then
    return scope, false
  end
  local escaped = escape(provider)
  scope = scopeNamed('provider:' .. escaped)
  scope.declared, scope.routes = 'declared:' .. scope.name, 'route:' .. escaped .. ':'
  providers[provider] = scope
  return scope, true
end

function names.route(provider, model)
  return scopeNamed(names.provider(provider).routes .. escape(model))
end

function names.taskLog(route, task)
  return route.own.log .. ':task:' .. escape(task)
end

function names.pool(route, pattern)
  if pattern == '*' then
    return route.wide.name
  end
  return route.wide.name .. ':pool:' .. escape(pattern)
end

function names.day(scope, zone)
  return 'day:' .. scope .. ':' .. escape(zone)
end

-- Matches a pattern in which only `*` is special. Taking each literal part at its
-- first occurrence is enough, so the time is linear however many stars there are.
function names.matches(pattern, model)
  local from, at = 1, 1
  while true do
    local star = string.find(pattern, '*', from, true)
    local part = string.sub(pattern, from, (star or 0) - 1)
    if not star then
      local tail = #model - #part + 1
      return (tail == at or (from > 1 and tail > at)) and string.sub(model, tail) == part
    end
    if part ~= '' then
      local found = string.find(model, part, at, true)
      if not found or (from == 1 and found > 1) then
        return false
      end
      at = found + #part
    end
    from = star + 1
  end
end

return names
