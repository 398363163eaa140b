package dev.convene.runtime.job;

/** Linux's standard signals, in the order of their numbers. */
public enum Signal {
  HUP,
  INT,
  QUIT,
  ILL,
  TRAP,
  ABRT,
  BUS,
  FPE,
  KILL,
  USR1,
  SEGV,
  USR2,
  PIPE,
  ALRM,
  TERM,
  STKFLT,
  CHLD,
  CONT,
  STOP,
  TSTP,
  TTIN,
  TTOU,
  URG,
  XCPU,
  XFSZ,
  VTALRM,
  PROF,
  WINCH,
  IO,
  PWR,
  SYS;

  @SuppressWarnings("EnumOrdinal")
  public int number() {
    return ordinal() + 1;
  }

  /** A name for any signal's number, such as {@code SIGSEGV}. */
  static String nameOf(int number) {
    Signal[] all = values();
    return number >= 1 && number <= all.length ? all[number - 1].toString() : "signal " + number;
  }

  @Override
  public String toString() {
    return "SIG" + name();
  }
}
