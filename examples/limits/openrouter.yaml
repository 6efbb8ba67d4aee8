# OpenRouter's free models.
# These numbers are a starting point: check them against your own account.
# "provider" must be the name that your Harness profile or gateway uses.
limits:
  # All :free models share both limits.
  - {provider: openrouter, model: "*:free", pooled: true, requests: 20, windowMs: 60000}
  # An account that has bought credit gets more a day, such as 1000.
  - {provider: openrouter, model: "*:free", pooled: true, requests: 50, resetsDaily: UTC}
