-- Puts a process's copies into a store that lacks them. Newer data always wins, so
-- any number of processes may do this in any order.
--
-- KEYS[1]  the account's `meta` key
-- ARGV[1]  a Restoration, as JSON (admin.go)
-- reply    {now, born}
local cooldown = require('cooldown')
local limits = require('limits')
local presence = require('presence')
local route = require('route')
local store = require('store')

local input, now = store.input, store.now
local born = store.open()

local function merge(state, copy)
  for _, part in ipairs({ 'cooldown', 'rest', 'gate' }) do
    if copy[part] and (not state[part] or state[part].ends < copy[part].ends) then
      state[part] = copy[part]
    end
  end
  state.stated = state.stated or copy.stated
  for key, learned in pairs(copy.learned or {}) do
    state.learned = state.learned or {}
    if not state.learned[key] or state.learned[key].version < learned.version then
      state.learned[key] = learned
    end
  end
  cooldown.refresh(state)
end

local function restoreStates(on, copy)
  if copy.state then
    local state, name = cooldown.stateOf(on)
    local document = cjson.decode(copy.state)
    merge(state, document)
    store.save(name, document.expires)
  end
  local provider = cjson.decode(copy.providerState or '{}')
  for pattern, pool in pairs(provider.pools or {}) do
    local state, name = cooldown.stateOf(on, pattern)
    merge(state, pool)
    store.save(name, provider.expires)
  end
end

local function restoreDay(name, copy)
  local count = store.get(name)
  if copy.expires > now and (count.expires or copy.expires) == copy.expires then
    count.requests = math.max(count.requests or 0, copy.requests)
    count.tokens = math.max(count.tokens or 0, copy.tokens)
    store.save(name, copy.expires)
  end
end

if input.limits then
  local document = cjson.decode(input.limits)
  if document.at > (store.get('limits').at or 0) then
    limits.replace(document)
  end
end

local resets = store.get('resets').at or {}
for _, copy in ipairs(input.routes or {}) do
  local on = route.open(copy.provider, copy.model)
  if copy.at > math.max(resets[on.own.name] or 0, resets[on.wide.name] or 0) then
    restoreStates(on, copy)
    presence.list(on)
  end
  for name, day in pairs(copy.days or {}) do
    restoreDay(name, cjson.decode(day))
  end
  -- The provider still counts requests that this store has never heard of.
  if copy.holdMs and born + copy.holdMs > now then
    local state, name = cooldown.stateOf(on)
    state.hold = { ends = math.max(born + copy.holdMs, state.hold and state.hold.ends or 0) }
    store.save(name, cooldown.refresh(state))
  end
end

store.commit()
return cjson.encode({ now = now, born = born })
