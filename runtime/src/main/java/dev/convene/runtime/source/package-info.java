/** What runs in a rank whose program is a {@code .java} file. No launcher loads these classes. */
package dev.convene.runtime.source;
