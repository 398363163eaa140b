package dev.convene.buffer;

import static java.util.Objects.requireNonNull;

import dev.convene.buffer.bytes.RawText;

/**
 * A sample of one process: a value of {@link Types#PSTAT}. The C structure also has {@code
 * percent_cpu}, which the format does not carry.
 *
 * @param node the name of its host, in at most 31 bytes
 * @param rank its rank
 * @param pid its process id
 * @param command the name of its program, in at most 31 bytes
 * @param state its state as one byte, such as {@code 'R'} for running
 * @param time the processor time that it has used
 * @param priority its priority
 * @param threads how many threads it has
 * @param proportionalSetSize its share of resident memory, in megabytes
 * @param virtualSize its virtual memory, in megabytes
 * @param residentSetSize its resident memory, in megabytes
 * @param peakVirtualSize the most virtual memory that it has had, in megabytes
 * @param processor the processor that it last ran on
 * @param sampleTime when the sample was taken
 */
public record ProcessStats(
    String node,
    int rank,
    int pid,
    String command,
    char state,
    Timeval time,
    int priority,
    short threads,
    float proportionalSetSize,
    float virtualSize,
    float residentSetSize,
    float peakVirtualSize,
    short processor,
    Timeval sampleTime) {
  /** The C library reads both names into arrays of 32 bytes, and does not check that they fit. */
  static final int LONGEST_NAME = 31;

  /**
   * Checks that the C structure can hold the sample.
   *
   * @throws IllegalArgumentException if a name is too long, or the state is more than one byte
   */
  public ProcessStats {
    requireNonNull(time, "time");
    requireNonNull(sampleTime, "sampleTime");
    if (!fits(node) || !fits(command)) {
      throw new IllegalArgumentException(tooLong(fits(node) ? command : node));
    } else if (state > 0xff) {
      throw new IllegalArgumentException("the state '" + state + "' is not one byte");
    }
  }

  static boolean fits(String name) {
    return RawText.encode(name).length <= LONGEST_NAME;
  }

  static String tooLong(String name) {
    return "the name " + StringType.excerpt(name) + " is longer than " + LONGEST_NAME + " bytes";
  }
}
