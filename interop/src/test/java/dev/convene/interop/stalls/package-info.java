/** Files, processes and threads that hang or die, and memory that runs short. */
package dev.convene.interop.stalls;
