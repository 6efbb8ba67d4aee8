-- The declared limits: {at, list}. `at` orders versions, and outlives a clear so that
-- no process puts older limits back.
local names = require('names')
local store = require('store')

local limits = {}

local CLEARED_LIFE = 30 * 86400000

function limits.replace(document)
  for _, version in ipairs({ store.get('limits'), document }) do
    for _, limit in ipairs(version.list or {}) do
      store.drop(names.provider(limit.provider).declared)
    end
  end
  if document.list then
    redis.call('SET', store.prefix .. 'limits', cjson.encode(document))
  else
    redis.call('SET', store.prefix .. 'limits', cjson.encode(document), 'PX', CLEARED_LIFE)
  end
  redis.call('PUBLISH', store.prefix .. 'wake', cjson.encode({ limits = true }))
end

return limits
