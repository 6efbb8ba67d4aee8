-- Forgets what responses have taught about routes. Their logs stay, because the
-- provider still counts those requests.
--
-- KEYS[1]  the account's `meta` key
-- ARGV[1]  {provider, model}; without a model, every route of the provider
-- reply    {routes: how many were forgotten}
local names = require('names')
local store = require('store')

local REMEMBERED_FOR = 7 * 86400000

local input, now = store.input, store.now
local index = store.prefix .. 'routes'
local provider = names.provider(input.provider)
local target = input.model and names.route(input.provider, input.model) or provider

store.open()

local scopes = { target.name }
if not input.model then
  scopes = {}
  for _, scope in ipairs(redis.call('ZRANGE', index, 0, -1)) do
    if string.sub(scope, 1, #provider.routes) == provider.routes then
      scopes[#scopes + 1] = scope
    end
  end
end

local forgotten = 0
for _, scope in ipairs(scopes) do
  forgotten = forgotten + redis.call('ZREM', index, scope)
  store.drop(scope)
  store.drop('state:' .. scope)
end

local pools = store.get(provider.state).pools or {}
for pattern in pairs(pools) do
  if not input.model or names.matches(pattern, input.model) then
    pools[pattern] = nil
    store.save(provider.state)
  end
end

-- A process with an older copy must not put it back after a restart.
local resets = store.get('resets')
resets.at = resets.at or {}
for scope, at in pairs(resets.at) do
  if at + REMEMBERED_FOR <= now then
    resets.at[scope] = nil
  end
end
resets.at[target.name] = now
store.save('resets', now + REMEMBERED_FOR)

store.commit()
redis.call('PUBLISH', store.prefix .. 'wake', cjson.encode({ reset = { provider = input.provider, model = input.model } }))
return cjson.encode({ routes = forgotten })
