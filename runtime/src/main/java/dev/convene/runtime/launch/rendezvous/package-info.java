/** Decides which hosts a Head takes at a rendezvous. */
package dev.convene.runtime.launch.rendezvous;
