# Cerebras's free tier. Each model has its own limits.
# These numbers are a starting point: check them against your own account.
# "provider" must be the name that your Harness profile or gateway uses.
limits:
  - {provider: cerebras, requests: 30, windowMs: 60000}
  # A minute's allowance may be enforced in slices, so avoid bursts.
  - {provider: cerebras, requests: 1, windowMs: 1000}
  - {provider: cerebras, requests: 900, windowMs: 3600000}
  - {provider: cerebras, requests: 14400, windowMs: 86400000}
  # A request's max_tokens is charged up front.
  - {provider: cerebras, tokens: 60000, windowMs: 60000, reserveMaxTokens: true}
  - {provider: cerebras, tokens: 1000000, windowMs: 86400000}
