/**
 * The only package that calls the C library. It gives the core its platform, through the foreign
 * function API on one epoll loop, and gives the command its signals, terminal and streams.
 */
package dev.convene.runtime.os;
