/**
 * What others may implement: a launch plugin, by which a fabric gets what it needs to be ready
 * before any rank starts.
 */
package dev.convene.runtime.spi;
