// A Harness plugin that prints session events, so that tests can wait on them.

export const name = 'observer'

export function apply(ctx) {
  ctx.on('session/event', (session, { type, time, data }) => {
    if (/^(command|llm|turn|compaction)\/|^session\/title$/.test(type)) {
      process.stdout.write(`@event ${JSON.stringify({ session: session.id, type, time, data })}\n`)
    }
  })
}
