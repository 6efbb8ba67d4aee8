-- The call's input, its clock, and the account's JSON documents. A document is
-- read at most once per call and written once, by commit.
local store = {}

local FORMAT = 1
local META_LIFE = 7 * 86400000
local MGET_CHUNK = 1000
-- A document's own `expires` decides. Its key lives longer, since the embedded store
-- can expire keys a little early.
local KEY_SLACK = 10000

store.input = cjson.decode(ARGV[1])
store.prefix = string.sub(KEYS[1], 1, -#'meta' - 1)

local now = store.input.now
if not now then
  local time = redis.call('TIME')
  now = tonumber(time[1]) * 1000 + math.floor(tonumber(time[2]) / 1000)
end
store.now = now

local prefix = store.prefix
local texts, documents, changed = {}, {}, {}

-- Reads many keys in few commands.
function store.prefetch(names)
  for first = 1, #names, MGET_CHUNK do
    local keys = {}
    for i = first, math.min(first + MGET_CHUNK - 1, #names) do
      keys[i - first + 1] = prefix .. names[i]
    end
    local values = redis.call('MGET', unpack(keys))
    for i = 1, #keys do
      texts[names[first + i - 1]] = values[i]
    end
  end
end

-- Returns a key's text, or false.
function store.text(name)
  if texts[name] == nil then
    store.prefetch({ name })
  end
  return texts[name]
end

-- Returns a document. A missing, expired or unreadable one starts empty.
function store.get(name)
  local document = documents[name]
  if document then
    return document
  end
  local text = store.text(name)
  if text then
    local ok, value = pcall(cjson.decode, text)
    if ok and type(value) == 'table' and (value.expires or math.huge) > now then
      document = value
    end
  end
  document = document or {}
  documents[name] = document
  return document
end

-- Marks a document as changed, and keeps it until `expires` at least.
function store.save(name, expires)
  local document = store.get(name)
  if expires and expires > (document.expires or 0) then
    document.expires = expires
  end
  changed[name] = true
end

function store.drop(name)
  documents[name] = {}
  if store.text(name) then
    store.save(name)
  end
end

function store.commit()
  for name in pairs(changed) do
    local document = documents[name]
    if (document.expires or 0) > now then
      redis.call('SET', prefix .. name, cjson.encode(document), 'PX', document.expires - now + KEY_SLACK)
    else
      redis.call('DEL', prefix .. name)
    end
  end
end

-- Refuses a newer format, and returns the time at which this store's data began.
-- A client that sees that time change knows that the store came back empty.
function store.open()
  local meta = store.get('meta')
  if (meta.format or FORMAT) > FORMAT then
    error('CAMEL_FORMAT ' .. meta.format)
  end
  if not meta.born or meta.expires < now + META_LIFE / 2 then
    meta.format = FORMAT
    meta.born = meta.born or now
    store.save('meta', now + META_LIFE)
  end
  return meta.born
end

-- Appends to a list that exists only once it has an item, because cjson cannot
-- tell an empty list from an empty object.
function store.append(parent, field, item)
  local list = parent[field]
  if list then
    list[#list + 1] = item
  else
    parent[field] = { item }
  end
end

return store
