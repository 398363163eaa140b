package dev.convene.runtime.os;

/** The system refused something that Convene cannot work without. The message is fit for users. */
public final class SystemException extends RuntimeException {
  SystemException(String message) {
    super(message);
  }
}
