package dev.convene.runtime.text;

/** Checks host names, so that ssh never takes one for an option or a command. */
public final class HostNames {
  public static final int MAX_LENGTH = 255;

  private HostNames() {}

  /** Whether this can be the name or address of a host. */
  public static boolean isName(String text) {
    boolean fits =
        !text.isEmpty() && text.length() <= MAX_LENGTH && "-.".indexOf(text.charAt(0)) < 0;
    for (int i = 0; i < text.length() && fits; i++) {
      char c = text.charAt(i);
      fits =
          (c >= 'a' && c <= 'z')
              || (c >= '0' && c <= '9')
              || (c >= 'A' && c <= 'Z')
              || c == '.'
              || c == '-'
              || c == '_'
              || c == ':';
    }
    return fits;
  }
}
