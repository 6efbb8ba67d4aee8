# Groq's free tier. Each model has its own limits.
# These numbers are a starting point: check them against your own account.
# "provider" must be the name that your Harness profile or gateway uses.
limits:
  - {provider: groq, requests: 30, windowMs: 60000}
  # Tokens run out first, and a request's max_tokens is charged up front.
  - {provider: groq, model: llama-3.3-70b-versatile, tokens: 12000, windowMs: 60000, reserveMaxTokens: true}
  # Groq's day has no midnight: it refills all the time, so it is a 24-hour window.
  - {provider: groq, model: llama-3.3-70b-versatile, requests: 1000, windowMs: 86400000}
  - {provider: groq, model: llama-3.3-70b-versatile, tokens: 100000, windowMs: 86400000}
