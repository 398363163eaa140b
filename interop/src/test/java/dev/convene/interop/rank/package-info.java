/**
 * Java programs that the tests run as ranks. Each uses only the public client, checks what it gets,
 * and fails with an exception, so that a test needs to look only at its status and at the one line
 * that it prints.
 */
package dev.convene.interop.rank;
