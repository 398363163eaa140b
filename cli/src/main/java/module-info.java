import org.jspecify.annotations.NullMarked;

/** The {@code convene} command. */
@NullMarked
module dev.convene.cli {
  requires static org.jspecify;
  requires com.fasterxml.jackson.core;
  requires de.siegmar.fastcsv;
  requires dev.convene.buffer;
  requires dev.convene.pmix;
  requires dev.convene.runtime;
  requires dev.convene.trace;
  requires java.xml;
}
