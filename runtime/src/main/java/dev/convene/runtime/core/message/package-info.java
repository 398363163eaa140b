/**
 * All that the Head and a Node say to each other. They share nothing else, so it makes no
 * difference to them whether a message crosses a queue or a network.
 */
package dev.convene.runtime.core.message;
