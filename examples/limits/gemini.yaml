# The Gemini API's free tier. Each model has its own limits, per project.
# These numbers are a starting point: check them against your own account.
# "provider" must be the name that your Harness profile or gateway uses.
# Many projects get far less, down to 20 requests a day; AI Studio shows yours.
limits:
  - {provider: gemini, tokens: 250000, windowMs: 60000}
  - {provider: gemini, model: gemini-2.5-flash, requests: 10, windowMs: 60000}
  - {provider: gemini, model: gemini-2.5-flash, requests: 250, resetsDaily: America/Los_Angeles}
  - {provider: gemini, model: gemini-2.5-flash-lite, requests: 15, windowMs: 60000}
  - {provider: gemini, model: gemini-2.5-flash-lite, requests: 1000, resetsDaily: America/Los_Angeles}
