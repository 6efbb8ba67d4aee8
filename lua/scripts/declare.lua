-- Replaces the declared limits.
--
-- KEYS[1]  the account's `meta` key
-- ARGV[1]  {list}; without a list, the limits are cleared
-- reply    {}
local limits = require('limits')
local store = require('store')

store.open()
limits.replace({ at = math.max(store.now, (store.get('limits').at or 0) + 1), list = store.input.list })
store.commit()
return '{}'
