/**
 * What a release promises: an archive that runs anywhere, libraries that other projects build on,
 * and a surface that later releases keep.
 */
package dev.convene.interop.release;
