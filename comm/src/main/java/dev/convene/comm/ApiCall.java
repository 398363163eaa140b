package dev.convene.comm;

import java.util.List;
import java.util.Locale;

/**
 * The public methods that take the progress engine's lock. The collectives come first, so that
 * their codes fit in 5 bits.
 */
enum ApiCall {
  BARRIER,
  BROADCAST,
  REDUCE,
  ALL_REDUCE,
  REDUCE_SCATTER,
  SCAN,
  EXCLUSIVE_SCAN,
  GATHER,
  GATHER_V,
  ALL_GATHER,
  ALL_GATHER_V,
  SCATTER,
  SCATTER_V,
  ALL_TO_ALL,
  ALL_TO_ALL_V,
  SPLIT,
  SPLIT_BY_HOST,
  CONNECT,
  SPAWN,
  MERGE,
  CENSUS,
  SEND,
  RECEIVE,
  SEND_RECEIVE,
  SEND_ASYNC,
  RECEIVE_ASYNC,
  PROBE,
  TRY_PROBE,
  SEND_SYNCHRONOUS,
  SEND_SYNCHRONOUS_ASYNC,
  SEND_PERSISTENT,
  SEND_SYNCHRONOUS_PERSISTENT,
  RECEIVE_PERSISTENT,
  START,
  START_ALL,
  MATCHED_PROBE,
  TRY_MATCHED_PROBE,
  RECEIVE_MATCHED,
  RECEIVE_MATCHED_ASYNC,
  AWAIT,
  AWAIT_ALL,
  AWAIT_ANY,
  IS_DONE,
  CANCEL,
  DUPLICATE,
  CREATE,
  NAME,
  CLOSE;

  private static final List<ApiCall> ALL = List.of(values());

  static ApiCall ofCode(int code) {
    return ALL.get(code);
  }

  @SuppressWarnings("EnumOrdinal")
  int code() {
    return ordinal();
  }

  /** The Java method's name, for error messages. */
  String method() {
    StringBuilder method = new StringBuilder();
    for (String word : name().split("_", -1)) {
      int kept = method.isEmpty() ? 0 : 1;
      method.append(word, 0, kept).append(word.substring(kept).toLowerCase(Locale.ROOT));
    }
    return method.toString();
  }
}
