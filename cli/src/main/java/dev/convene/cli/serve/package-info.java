/**
 * {@code convene pool serve}: the JSON Lines protocol of docs/pool-protocol.md. A {@code
 * RequestReader} turns lines into requests, the {@code Session} answers them, each job is a {@code
 * ServedJob}, and {@code Responses} writes every message.
 */
package dev.convene.cli.serve;
