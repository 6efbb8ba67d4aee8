// Measures a prompt, so that the child can estimate its tokens without seeing it.

/** @import { Block, ModelCall } from './types.js' */
/** @typedef {{textBytes: number, images: number}} Size */

const SAMPLE_LENGTH = 64

/**
 * The UTF-8 length, from samples if the text is long: counting megabytes takes milliseconds.
 * @param {string} text
 * @returns {number}
 */
function bytesIn(text) {
  if (text.length < 4 * SAMPLE_LENGTH) return Buffer.byteLength(text)
  const stride = text.length / Math.min(32, Math.ceil(text.length / 4096))
  let bytes = 0
  for (let at = stride / 2; at < text.length; at += stride) bytes += Buffer.byteLength(text.slice(at, at + SAMPLE_LENGTH))
  return Math.round((bytes * stride) / SAMPLE_LENGTH)
}

/**
 * @param {Size} size
 * @param {Block[]} blocks
 */
function addBlocks(size, blocks) {
  for (const block of blocks) {
    size.textBytes += bytesIn(block.text ?? block.arguments ?? '')
    if (block.type === 'image') size.images++
    if (block.content) addBlocks(size, block.content)
  }
}

/**
 * @param {ModelCall} call
 * @returns {Size} As much as could be measured: a shape that we do not know must not stop pacing.
 */
export function promptSize({ system = '', tools = [], messages }) {
  const total = { textBytes: 0, images: 0 }
  try {
    total.textBytes = bytesIn(system) + bytesIn(JSON.stringify(tools))
    for (const message of messages) addBlocks(total, message.content)
  } catch {
    // Reported usage settles the count.
  }
  return total
}
