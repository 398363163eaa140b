/** {@code convene doctor}, which looks for what makes first runs fail. */
@NullMarked
package dev.convene.cli.doctor;

import org.jspecify.annotations.NullMarked;
