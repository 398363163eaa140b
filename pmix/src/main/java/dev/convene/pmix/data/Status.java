package dev.convene.pmix.data;

/**
 * How a request ended. Servers may answer with codes that have no constant here.
 *
 * @param code the standard's number: 0 for success, negative otherwise
 */
public record Status(int code) {
  public static final Status SUCCESS = new Status(0);
  public static final Status ERROR = new Status(-1);
  public static final Status NO_PERMISSION = new Status(-23);
  public static final Status TIMEOUT = new Status(-24);
  public static final Status UNREACHABLE = new Status(-25);
  public static final Status BAD_PARAMETER = new Status(-27);
  public static final Status OUT_OF_RESOURCE = new Status(-29);
  public static final Status NOT_FOUND = new Status(-46);
  public static final Status NOT_SUPPORTED = new Status(-47);
  public static final Status DUPLICATE = new Status(-53);
  public static final Status FAILED_TO_LAUNCH = new Status(-181);
  public static final Status LOST_CONNECTION = new Status(-61);

  /** Whether the request did what it was asked. */
  public boolean isSuccess() {
    return code == 0;
  }

  @Override
  public String toString() {
    return switch (code) {
      case 0 -> "success";
      case -1 -> "error";
      case -23 -> "no permission";
      case -24 -> "timed out";
      case -25 -> "unreachable";
      case -27 -> "bad parameter";
      case -29 -> "out of resources";
      case -46 -> "not found";
      case -47 -> "not supported";
      case -53 -> "exists already";
      case -181 -> "failed to launch";
      case -61 -> "lost connection";
      case -62 -> "outside its scope";
      default -> "PMIx status " + code;
    };
  }
}
