/**
 * The only package that calls the C library, through the JNI methods of {@code Libc} and {@code
 * Spawn}. It gives the core its platform, on one epoll loop, and gives the command its signals,
 * terminal and streams.
 */
package dev.convene.runtime.os;
