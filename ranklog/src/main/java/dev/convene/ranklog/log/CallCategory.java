package dev.convene.ranklog.log;

import java.util.List;

/** The family of a named call. A log holds the position in this list. */
public enum CallCategory {
  NONE,
  LIFECYCLE,
  POINT_TO_POINT,
  WAIT,
  COLLECTIVE,
  COMMUNICATOR,
  FILE,
  ONE_SIDED,
  REGION;

  private static final List<CallCategory> ALL = List.of(values());

  static CallCategory of(int code) {
    return code >= 0 && code < ALL.size() ? ALL.get(code) : NONE;
  }

  byte code() {
    return (byte) ALL.indexOf(this);
  }
}
