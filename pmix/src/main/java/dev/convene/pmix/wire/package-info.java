/**
 * The bytes that OpenPMIx's libpmix puts on its socket: the handshake, frames, values, requests and
 * replies. Each is written once, with both directions side by side, for the server and the client.
 */
package dev.convene.pmix.wire;
