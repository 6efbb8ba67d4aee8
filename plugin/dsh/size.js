// Measures a prompt, so that the child can estimate its tokens without seeing it.

/** @import { Block, Message, ModelCall } from './types.js' */
/** @typedef {{textBytes: number, images: number}} Size */

/**
 * A conversation sends the same frozen messages again at every step.
 * @type {WeakMap<Message, Size>}
 */
const measured = new WeakMap()

const SAMPLE_LENGTH = 64

/**
 * The UTF-8 length, from samples if the text is long: counting megabytes takes milliseconds.
 * @param {string} text
 * @returns {number}
 */
function bytesIn(text) {
  const samples = Math.min(32, Math.floor(text.length / 1024))
  if (samples === 0) return Buffer.byteLength(text)
  const stride = text.length / samples
  let bytes = 0
  for (let at = stride / 2; at < text.length; at += stride) bytes += Buffer.byteLength(text.slice(at, at + SAMPLE_LENGTH))
  return Math.round((bytes * stride) / SAMPLE_LENGTH)
}

/**
 * @param {Size} size
 * @param {Block[]} blocks
 * @returns {Size}
 */
function addBlocks(size, blocks) {
  for (const block of blocks) {
    size.textBytes += bytesIn(block.text ?? block.arguments ?? '')
    if (block.type === 'image') size.images++
    if (block.content) addBlocks(size, block.content)
  }
  return size
}

/**
 * @param {ModelCall} call
 * @returns {Size} As much as could be measured: a shape that we do not know must not stop pacing.
 */
export function promptSize({ system = '', tools = [], messages }) {
  const total = { textBytes: 0, images: 0 }
  try {
    total.textBytes = bytesIn(system) + bytesIn(JSON.stringify(tools))
    for (const message of messages) {
      let size = measured.get(message)
      if (!size) {
        size = addBlocks({ textBytes: 0, images: 0 }, message.content)
        if (Object.isFrozen(message)) measured.set(message, size)
      }
      total.textBytes += size.textBytes
      total.images += size.images
    }
  } catch {
    // Reported usage settles the count.
  }
  return total
}
