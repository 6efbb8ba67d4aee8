# What a script may use: the part of Redis's Lua that miniredis has too.
base: lua51
globals:
  KEYS: {any: true}
  ARGV: {any: true}
  redis.call: {args: [{type: string}, {type: "...", required: false}]}
  redis.pcall: {args: [{type: string}, {type: "...", required: false}]}
  redis.error_reply: {args: [{type: string}]}
  redis.status_reply: {args: [{type: string}]}
  redis.sha1hex: {args: [{type: string}]}
  cjson.encode: {args: [{type: any}]}
  cjson.decode: {args: [{type: string}]}
  cjson.null: {property: read-only}
