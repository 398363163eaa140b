/** Looking into running jobs: ps, top, why, attach, kill, statistics and debuggers. */
package dev.convene.interop.watch;
