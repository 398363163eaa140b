package dev.convene.runtime.os;

import dev.convene.runtime.job.Failure;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.invoke.LambdaConversionException;
import java.util.concurrent.CompletionException;

/** An unexpected exception, and how it is reported to the user. */
public record Crash(Throwable cause) {
  public Failure failure() {
    if (isWrapper(cause) && cause.getCause() != null) {
      return new Crash(cause.getCause()).failure();
    } else if (cause instanceof Threads.Death && cause.getCause() != null) {
      String message = new Crash(cause.getCause()).failure().message();
      return new Failure.Unable(cause.getMessage() + ": " + message);
    }
    return new Failure.Unable(
        switch (cause) {
          case SystemException _ -> String.valueOf(cause.getMessage());
          case OutOfMemoryError _
              when String.valueOf(cause.getMessage()).contains("native thread") ->
              "cannot start a thread; the limit on processes and threads (ulimit -u) or on virtual memory (ulimit -v) may be too low";
          case OutOfMemoryError _ ->
              "ran out of memory (%s); it may use %d MiB"
                  .formatted(cause.getMessage(), Runtime.getRuntime().maxMemory() >> 20);
          default -> "internal error: " + cause + "; --verbose shows where";
        });
  }

  /** The JVM wraps what goes wrong as it links a lambda, such as a lack of memory. */
  private static boolean isWrapper(Throwable thrown) {
    return thrown instanceof CompletionException
        || thrown instanceof BootstrapMethodError
        || thrown instanceof LambdaConversionException;
  }

  public String trace() {
    StringWriter trace = new StringWriter();
    cause.printStackTrace(new PrintWriter(trace));
    return trace.toString().stripTrailing();
  }
}
