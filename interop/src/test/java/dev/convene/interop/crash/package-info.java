/** What Convene says of a rank that has crashed, or has run out of memory. */
package dev.convene.interop.crash;
