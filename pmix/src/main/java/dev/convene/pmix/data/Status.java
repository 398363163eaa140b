package dev.convene.pmix.data;

import static dev.convene.pmix.standard.Standard.*;

/**
 * How a request ended. Servers may answer with codes that have no constant here.
 *
 * @param code the standard's number: 0 for success, negative otherwise
 */
public record Status(int code) {
  public static final Status SUCCESS = new Status(PMIX_SUCCESS);
  public static final Status ERROR = new Status(PMIX_ERROR);
  public static final Status NO_PERMISSION = new Status(PMIX_ERR_NO_PERMISSIONS);
  public static final Status TIMEOUT = new Status(PMIX_ERR_TIMEOUT);
  public static final Status UNREACHABLE = new Status(PMIX_ERR_UNREACH);
  public static final Status BAD_PARAMETER = new Status(PMIX_ERR_BAD_PARAM);
  public static final Status OUT_OF_RESOURCE = new Status(PMIX_ERR_OUT_OF_RESOURCE);
  public static final Status NOT_FOUND = new Status(PMIX_ERR_NOT_FOUND);
  public static final Status NOT_SUPPORTED = new Status(PMIX_ERR_NOT_SUPPORTED);
  public static final Status DUPLICATE = new Status(PMIX_ERR_DUPLICATE_KEY);
  public static final Status FAILED_TO_LAUNCH = new Status(PMIX_ERR_JOB_FAILED_TO_LAUNCH);
  public static final Status LOST_CONNECTION = new Status(PMIX_ERR_LOST_CONNECTION);

  /** Whether the request did what it was asked. */
  public boolean isSuccess() {
    return code == PMIX_SUCCESS;
  }

  @Override
  public String toString() {
    return switch (code) {
      case PMIX_SUCCESS -> "success";
      case PMIX_ERROR -> "error";
      case PMIX_ERR_NO_PERMISSIONS -> "no permission";
      case PMIX_ERR_TIMEOUT -> "timed out";
      case PMIX_ERR_UNREACH -> "unreachable";
      case PMIX_ERR_BAD_PARAM -> "bad parameter";
      case PMIX_ERR_OUT_OF_RESOURCE -> "out of resources";
      case PMIX_ERR_NOT_FOUND -> "not found";
      case PMIX_ERR_NOT_SUPPORTED -> "not supported";
      case PMIX_ERR_DUPLICATE_KEY -> "exists already";
      case PMIX_ERR_JOB_FAILED_TO_LAUNCH -> "failed to launch";
      case PMIX_ERR_LOST_CONNECTION -> "lost connection";
      case PMIX_ERR_EXISTS_OUTSIDE_SCOPE -> "outside its scope";
      default -> "PMIx status " + code;
    };
  }
}
