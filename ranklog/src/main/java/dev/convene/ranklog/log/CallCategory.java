package dev.convene.ranklog.log;

import java.util.List;

/** The category of a call, or REGION. A log stores the ordinal, so the order must not change. */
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

  /** An unknown code gives NONE, and the report shows such calls as "unknown". */
  static CallCategory of(int code) {
    return code >= 0 && code < ALL.size() ? ALL.get(code) : NONE;
  }

  byte code() {
    return (byte) ALL.indexOf(this);
  }
}
