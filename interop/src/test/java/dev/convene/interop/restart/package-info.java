/** Jobs that notice their own hang, and start again. */
package dev.convene.interop.restart;
