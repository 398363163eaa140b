/**
 * The messages between the Head and the Nodes. These share nothing else, so it makes no difference
 * to them whether a message crosses a queue or a network. Start with {@link
 * dev.convene.runtime.core.message.Message}.
 */
package dev.convene.runtime.core.message;
