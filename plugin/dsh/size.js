// Measures a prompt, so that the child can estimate its tokens without seeing it.

/** @import { Block, Message, ModelCall } from './types.js' */
/** @typedef {{textBytes: number, images: number}} Size */

/**
 * A conversation sends the same frozen messages again at every step.
 * @type {WeakMap<Message, Size>}
 */
const measured = new WeakMap()

/**
 * @param {Size} size
 * @param {Block[]} blocks
 * @returns {Size}
 */
function addBlocks(size, blocks) {
  for (const block of blocks) {
    size.textBytes += Buffer.byteLength(block.text ?? block.arguments ?? '')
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
    total.textBytes = Buffer.byteLength(system) + Buffer.byteLength(JSON.stringify(tools))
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
